import java.lang.reflect.*;
import java.security.*;
import java.util.*;
import javax.crypto.KEM;

/** The polynomials of ML-KEM and ML-DSA and the fields of P-256, Curve25519 and Poly1305, on seeded arrays that may be too short, or the same. */
public class LatticeIntrinsics {
    static final String KEM_CLASS = "com.sun.crypto.provider.ML_KEM", DSA_CLASS = "sun.security.provider.ML_DSA";
    static final Random random = new Random(3);

    interface Arguments {
        Object[] make(int round);
    }

    public static void main(String[] args) throws Exception {
        for (String name : List.of("implKyberNtt", "implKyberInverseNtt")) {
            check(KEM_CLASS, null, name, round -> new Object[] {shorts(), null});
        }
        check(KEM_CLASS, null, "implKyberNttMult", round -> shared(round, shorts(), shorts(), shorts(), null));
        check(KEM_CLASS, null, "implKyberAddPoly", round -> shared(round, shorts(), shorts(), shorts()));
        check(KEM_CLASS, null, "implKyberAddPoly", round -> shared(round, shorts(), shorts(), shorts(), shorts()));
        check(KEM_CLASS, null, "implKyberBarrettReduce", round -> new Object[] {shorts()});
        check(KEM_CLASS, null, "implKyber12To16", round -> new Object[] {bytes(400), round - 1, shorts(), round % 2 == 0 ? 256 : 112 + round % 3});
        for (String name : List.of("implDilithiumAlmostNtt", "implDilithiumAlmostInverseNtt")) {
            check(DSA_CLASS, null, name, round -> new Object[] {ints(), null});
        }
        check(DSA_CLASS, null, "implDilithiumNttMult", round -> shared(round, ints(), ints(), ints()));
        check(DSA_CLASS, null, "implDilithiumMontMulByConstant", round -> new Object[] {ints(), random.nextInt()});
        check(DSA_CLASS, null, "implDilithiumDecomposePoly", round -> shared(round, ints(), ints(), ints(), round % 2 == 0 ? 190464 : 523776, round % 2 == 0 ? 22 : 8));
        check("sun.security.provider.SHA3Parallel", null, "doubleKeccak", round -> shared(round, longs(25, 63), longs(25, 63)));
        String field = "sun.security.util.math.intpoly.MontgomeryIntegerPolynomialP256";
        check(field, Class.forName(field).getField("ONE").get(null), "mult", round -> shared(round, longs(5, 52), longs(5, 52), longs(5, 52)));

        SecureRandom seeded = SecureRandom.getInstance("SHA1PRNG");
        seeded.setSeed(1);
        KeyPairGenerator generator = KeyPairGenerator.getInstance("ML-KEM");
        generator.initialize(java.security.spec.NamedParameterSpec.ML_KEM_768, seeded);
        KeyPair pair = generator.generateKeyPair();
        KEM.Encapsulated sent = KEM.getInstance("ML-KEM").newEncapsulator(pair.getPublic(), seeded).encapsulate();
        Key received = KEM.getInstance("ML-KEM").newDecapsulator(pair.getPrivate()).decapsulate(sent.encapsulation());
        System.out.println("ML-KEM " + HexFormat.of().formatHex(received.getEncoded()) + " " + received.equals(sent.key()));

        generator = KeyPairGenerator.getInstance("ML-DSA");
        generator.initialize(java.security.spec.NamedParameterSpec.ML_DSA_44, seeded);
        pair = generator.generateKeyPair();
        Signature signer = Signature.getInstance("ML-DSA");
        signer.initSign(pair.getPrivate(), seeded);
        byte[] signature = signer.sign();
        signer.initVerify(pair.getPublic());
        System.out.println("ML-DSA " + Arrays.hashCode(signature) + " " + signer.verify(signature));

        field = "sun.security.util.math.intpoly.IntegerPolynomial25519";
        Object curve = Class.forName(field).getField("ONE").get(null);
        check(field, curve, "mult", round -> shared(round, longs(10, 26), longs(10, 26), longs(10, 26)));
        check(field, curve, "square", round -> shared(round, longs(10, 26), longs(10, 26)));

        String poly = "com.sun.crypto.provider.Poly1305";
        Constructor<?> constructor = Class.forName(poly).getDeclaredConstructor();
        constructor.setAccessible(true);
        Object mac = constructor.newInstance();
        Method init = mac.getClass().getDeclaredMethod("engineInit", Key.class, java.security.spec.AlgorithmParameterSpec.class);
        init.setAccessible(true);
        init.invoke(mac, new javax.crypto.spec.SecretKeySpec(bytes(32), "Poly1305"), null);
        check(poly, mac, "engineUpdate", round -> new Object[] {bytes(1500), random.nextInt(200) - 20, random.nextInt(1600)});
        Method finish = mac.getClass().getDeclaredMethod("engineDoFinal");
        finish.setAccessible(true);
        System.out.println("Poly1305 " + HexFormat.of().formatHex((byte[]) finish.invoke(mac)));
    }

    static void check(String type, Object receiver, String name, Arguments maker) throws Exception {
        int hash = 0, thrown = 0;
        for (int round = 0; round < 30; round++) {
            Object[] arguments = maker.make(round);
            Method method = Arrays.stream(Class.forName(type).getDeclaredMethods())
                    .filter(it -> it.getName().equals(name) && it.getParameterCount() == arguments.length).findAny().get();
            method.setAccessible(true);
            try {
                hash += Objects.hashCode(method.invoke(receiver, arguments));
            } catch (InvocationTargetException failure) {
                thrown++;
            }
            hash = 31 * hash + Arrays.deepHashCode(arguments);
        }
        System.out.printf("%s: %08x, %d thrown%n", name, hash, thrown);
    }

    /** In some rounds, the first argument is also the second or the third. */
    static Object[] shared(int round, Object... arguments) {
        arguments[round % 3 % arguments.length] = arguments[0];
        return arguments;
    }

    static int length(int usual) {
        return random.nextInt(15) == 0 ? usual - 1 : usual;
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static short[] shorts() {
        short[] values = new short[length(256)];
        for (int i = 0; i < values.length; i++) {
            values[i] = (short) random.nextInt(-3329, 3330);
        }
        return values;
    }

    /** Half of the values are next to a point where a high part steps. */
    static int[] ints() {
        int step = random.nextBoolean() ? 95232 : 261888;
        return random.ints(length(256), -8380416, 8380417).map(it -> it % 2 == 0 ? it : it / step * step + it % 3).toArray();
    }

    static long[] longs(int length, int bits) {
        return random.longs(length(length)).map(it -> (it % 5 == 0 ? -1 : it) >>> (64 - bits)).toArray();
    }
}
// @flags --add-opens java.base/com.sun.crypto.provider=ALL-UNNAMED --add-opens java.base/sun.security.provider=ALL-UNNAMED --add-opens java.base/sun.security.util.math.intpoly=ALL-UNNAMED
// @min-jdk 25
// @stress 2000
