// Checksums, Base64, the modes of AES, modular powers and sorting, at the lengths and overlaps where their intrinsics change course.
import java.math.BigInteger;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class BulkFunctions {
    static final int[] LENGTHS = {0, 1, 2, 3, 15, 16, 63, 64, 65, 1024, 1536, 1537, 5000};
    static final Random RANDOM = new Random(7);

    static byte[] bytes(int length) { byte[] bytes = new byte[length]; RANDOM.nextBytes(bytes); return bytes; }

    public static void main(String[] args) throws Exception {
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            for (int length : LENGTHS) { sum.update(bytes(length + 3), 1, length); sum.update(length - 7); }
            System.out.println(sum.getClass().getSimpleName() + " " + sum.getValue());
        }

        int hash = 0;
        for (int length : LENGTHS) {
            byte[] plain = bytes(length);
            String text = Base64.getEncoder().encodeToString(plain), url = Base64.getUrlEncoder().withoutPadding().encodeToString(plain), lines = Base64.getMimeEncoder().encodeToString(plain);
            for (byte[] back : List.of(Base64.getDecoder().decode(text), Base64.getUrlDecoder().decode(url), Base64.getMimeDecoder().decode(lines))) hash += Arrays.equals(back, plain) ? 1 : 0;
            hash = hash * 31 + (text + url + lines).hashCode();
            for (String bad : List.of("QQ==" + text, text + "*AAA", url)) {
                try { hash += Base64.getDecoder().decode(bad).length; } catch (IllegalArgumentException e) { hash -= 1; }
            }
        }
        System.out.println("Base64 " + hash);

        for (String mode : List.of("CTR/NoPadding", "CBC/PKCS5Padding", "GCM/NoPadding")) {
            for (int keyLength : new int[] {16, 24, 32}) {
                byte[] start = new byte[16], plain = bytes(9000), text = Arrays.copyOf(plain, 9100);
                Arrays.fill(start, (byte) -1);
                SecretKeySpec key = new SecretKeySpec(bytes(keyLength), "AES");
                var parameters = mode.startsWith("GCM") ? new GCMParameterSpec(128, start) : new IvParameterSpec(start);
                Cipher cipher = Cipher.getInstance("AES/" + mode);
                cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
                int read = 0, written = 0;
                for (int length : new int[] {64, 1030, 70, 4, 2048}) { written += cipher.update(plain, read, length, text, written); read += length; }
                written += cipher.doFinal(plain, read, plain.length - read, text, written);
                hash = Arrays.hashCode(text);
                cipher.init(Cipher.DECRYPT_MODE, key, parameters);
                System.out.println(mode + " " + hash + " " + Arrays.equals(plain, Arrays.copyOf(text, cipher.doFinal(text, 0, written, text, 0))));
            }
        }

        for (int bits : new int[] {33, 64, 65, 96, 128, 521, 1024}) {
            BigInteger full = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE), other = new BigInteger(bits, RANDOM).setBit(0);
            System.out.println("power " + other.modPow(full, full).hashCode() + " " + full.modPow(other, other).hashCode());
        }

        for (int length : LENGTHS) {
            long[] longs = RANDOM.longs(length + 2).toArray();
            int[] ints = Arrays.stream(longs).mapToInt(it -> (int) it).toArray();
            double[] doubles = Arrays.stream(ints).mapToDouble(it -> it % 5 / (double) (it % 3)).toArray();
            float[] floats = new float[doubles.length];
            for (int i = 0; i < floats.length; i++) floats[i] = (float) doubles[i];
            Arrays.sort(longs); Arrays.sort(ints, 1, length + 1); Arrays.sort(doubles); Arrays.sort(floats);
            hash = hash * 31 + Arrays.deepHashCode(new Object[] {longs, ints, doubles, floats});
        }
        System.out.println("sorted " + hash);
    }
}
// @stress 2000
