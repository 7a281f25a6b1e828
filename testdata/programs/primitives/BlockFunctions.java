import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Digests and AES at lengths around their block sizes, from odd offsets, in place and in direct buffers. */
public class BlockFunctions {
    static final Random random = new Random(11);

    public static void main(String[] args) throws Exception {
        for (String algorithm : new String[] {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            byte[] chained = {};
            for (int length : new int[] {0, 1, 55, 56, 63, 64, 65, 111, 112, 128, 129, 1000}) {
                digest.update(bytes(length + 3), 3, length);
                chained = ((MessageDigest) digest.clone()).digest(chained);
                digest.reset();
            }
            System.out.println(algorithm + " " + HexFormat.of().formatHex(chained));
        }
        for (int keyLength : new int[] {16, 24, 32}) {
            SecretKeySpec key = new SecretKeySpec(bytes(keyLength), "AES");
            Cipher plain = Cipher.getInstance("AES/ECB/NoPadding");
            plain.init(Cipher.ENCRYPT_MODE, key);
            byte[] blocks = bytes(35);
            plain.doFinal(blocks, 3, 32, blocks, 3);
            System.out.println("AES " + HexFormat.of().formatHex(blocks));
            for (int length : new int[] {0, 15, 16, 17, 1500}) {
                sealAndOpen(key, bytes(length));
            }
        }
    }

    static void sealAndOpen(SecretKeySpec key, byte[] message) throws Exception {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        GCMParameterSpec nonce = new GCMParameterSpec(128, bytes(12));
        byte[] header = bytes(21);
        cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
        cipher.updateAAD(header);
        byte[] sealed = cipher.doFinal(message);

        cipher.init(Cipher.DECRYPT_MODE, key, nonce);
        cipher.updateAAD(header);
        ByteBuffer opened = ByteBuffer.allocateDirect(message.length);
        cipher.doFinal(ByteBuffer.allocateDirect(sealed.length).put(sealed).flip(), opened);
        System.out.print("GCM " + Arrays.hashCode(sealed) + " " + opened.flip().equals(ByteBuffer.wrap(message)));

        cipher.init(Cipher.DECRYPT_MODE, key, nonce);
        try {
            cipher.doFinal(sealed);
        } catch (AEADBadTagException withoutHeader) {
            System.out.println(", refused without its header");
        }
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
