import java.lang.reflect.*;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.*;
import java.security.spec.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;
import javax.crypto.*;
import javax.crypto.spec.*;

/**
 * Ciphers, digests, checksums, Base64 and big numbers on seeded inputs. Private methods are called directly, with ranges
 * that are out of bounds or overlap. A line is a hash of the results, the exceptions and the arrays afterwards.
 */
public class BulkIntrinsics {
    static final String PROVIDER = "com.sun.crypto.provider.";
    static final Random random = new Random(5);
    static int hash, thrown;

    public static void main(String[] args) throws Exception {
        aes();
        ghash();
        authenticated("AES/GCM/NoPadding", "AES");
        authenticated("ChaCha20-Poly1305", "ChaCha20");
        chaCha20();
        digests();
        checksums();
        base64();
        bigIntegers();
        curves();
        longInputs();
    }

    static void aes() throws Exception {
        String[][] modes = {
            {"ElectronicCodeBook", "implECBEncrypt"}, {"ElectronicCodeBook", "implECBDecrypt"}, {"CounterMode", "implCrypt"},
            {"CipherBlockChaining", "implEncrypt"}, {"CipherBlockChaining", "implDecrypt"},
        };
        for (String[] names : modes) {
            boolean decrypts = names[1].endsWith("Decrypt");
            for (int keyLength : new int[] {16, 24, 32}) {
                Object cipher = make(PROVIDER + "AESCrypt"), mode = make(PROVIDER + names[0], cipher);
                // The counter soon carries out of its low half, or wraps around.
                byte[] start = bytes(16);
                Arrays.fill(start, keyLength == 16 ? 0 : 8, 15, (byte) -1);
                method(mode.getClass(), "init", 4).invoke(mode, decrypts, "AES", bytes(keyLength), names[0].startsWith("E") ? null : start);
                Method convert = method(mode.getClass(), names[1], 5);
                Method block = method(cipher.getClass(), decrypts ? "implDecryptBlock" : "implEncryptBlock", 4);
                for (int i = 0; i < 40; i++) {
                    int length = names[1].equals("implCrypt") || i % 10 == 0 ? length() : length() & -16;
                    byte[] in = bytes(length + 40), out = i % 2 == 0 ? in : bytes(length + 40);
                    call(convert, mode, in, offset(), length, out, offset());
                    call(block, cipher, in, offset(), out, offset());
                }
            }
            report(String.join(".", names));
        }
    }

    static void ghash() throws Exception {
        Method blocks = method(Class.forName(PROVIDER + "GHASH"), "processBlocks", 5);
        for (int i = 0; i < 100; i++) {
            int count = length() / 16;
            call(blocks, null, bytes(16 * count + 40), offset(), count, random.longs(2).toArray(), random.longs(18).toArray());
        }
        report("GHASH");
    }

    static void authenticated(String transformation, String algorithm) throws Exception {
        for (int i = 0; i < 60; i++) {
            var key = new SecretKeySpec(bytes(32), algorithm);
            var nonce = algorithm.equals("AES") ? new GCMParameterSpec(128, bytes(12)) : new IvParameterSpec(bytes(12));
            byte[] header = bytes(length()), plain = bytes(length() + length()), text = new byte[plain.length + 16];
            Cipher sealer = Cipher.getInstance(transformation), opener = Cipher.getInstance(transformation);
            sealer.init(Cipher.ENCRYPT_MODE, key, nonce);
            sealer.updateAAD(header);
            int first = random.nextInt(plain.length + 1);
            sealer.doFinal(plain, first, plain.length - first, text, sealer.update(plain, 0, first, text));
            note(text);
            text[random.nextInt(text.length)] ^= i % 5 == 0 ? 1 : 0;
            opener.init(Cipher.DECRYPT_MODE, key, nonce);
            opener.updateAAD(header);
            attempt(() -> Arrays.equals(plain, Arrays.copyOf(text, opener.doFinal(text, 0, text.length, text))));
        }
        report(transformation);
    }

    static void chaCha20() throws Exception {
        Method xor = method(Class.forName(PROVIDER + "ChaCha20Cipher"), "xor", 7);
        for (int i = 0; i < 60; i++) {
            Cipher cipher = Cipher.getInstance("ChaCha20");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(32), "ChaCha20"), new ChaCha20ParameterSpec(bytes(12), 20 - i));
            note(cipher.update(bytes(length() + 1)), cipher.doFinal(bytes(length())));
            int length = length();
            byte[][] arrays = {bytes(length + 40), bytes(length + 40), bytes(length + 40)};
            call(xor, null, arrays[0], offset(), arrays[1], offset(), arrays[i % 3], offset(), length);
        }
        report("ChaCha20");
    }

    static void digests() throws Exception {
        String[][] digests = {
            {"MD5", "MD5"}, {"SHA-1", "SHA"}, {"SHA-224", "SHA2$SHA224"}, {"SHA-256", "SHA2$SHA256"}, {"SHA-384", "SHA5$SHA384"},
            {"SHA-512/256", "SHA5$SHA512_256"}, {"SHA3-224", "SHA3$SHA224"}, {"SHA3-256", "SHA3$SHA256"}, {"SHA3-512", "SHA3$SHA512"},
        };
        for (String[] names : digests) {
            MessageDigest digest = MessageDigest.getInstance(names[0]);
            Object engine = make("sun.security.provider." + names[1]);
            for (int i = 0; i < 15; i++) {
                int length = length();
                digest.update(bytes(length()));
                digest.update(bytes(length + 3), 3, length);
                note(digest.digest());
                call(method(engine.getClass(), "implCompressMultiBlock0", 3), engine, bytes(length + 130), offset(), length);
                call(method(engine.getClass(), "implCompress0", 2), engine, bytes(170), 2 * offset());
                call(method(engine.getClass(), "engineDigest", 0), engine);
            }
            report(names[0]);
        }
    }

    static void checksums() {
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            for (int i = 0; i < 100; i++) {
                byte[] data = bytes((i % 10 == 0 ? 9 : 1) * length() + 40);
                attempt(() -> {
                    sum.update(data, offset(), data.length - 40);
                    return sum.getValue();
                });
                sum.update(random.nextInt());
                sum.update(ByteBuffer.allocateDirect(data.length).put(data).position(random.nextInt(41)));
                note(sum.getValue());
            }
            report(sum.getClass().getSimpleName());
        }
    }

    static void base64() throws Exception {
        var encoders = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder(), Base64.getMimeEncoder(8, new byte[] {'!'}));
        var decoders = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder(), Base64.getMimeDecoder());
        Method encode = method(Base64.Encoder.class, "encodeBlock", 6);
        for (int i = 0; i < 160; i++) {
            byte[] text = encoders.get(i % 4).encode(bytes(3 * length() + i % 3 + 1));
            note(text);
            if (i % 5 < 2) {
                text[random.nextInt(text.length)] = (byte) "=\n*-/\u00e9".charAt(random.nextInt(6));
            }
            Base64.Decoder decoder = decoders.get(i % 4);
            byte[] out = bytes(text.length);
            attempt(() -> decoder.decode(text, out));
            note(out);
            attempt(() -> decoder.decode(text, text));
            note(text);
            int from = offset(), length = length() / 3;
            byte[] in = bytes(4 * length + 40);
            call(encode, encoders.get(0), in, from, from + 3 * length, i % 2 == 0 ? in : bytes(in.length), offset(), i % 3 == 0);
        }
        report("Base64");
    }

    static void bigIntegers() throws Exception {
        Class<?> type = BigInteger.class;
        for (int i = 0; i < 120; i++) {
            int n = 1 + random.nextInt(i % 10 == 0 ? 150 : 20), m = 1 + random.nextInt(20), excess = i % 13 == 0 ? 1 : 0;
            int[] x = words(n), y = words(m), target = words(n + m + 2);
            call(method(type, "implMultiplyToLen", 5), null, x, n + excess, y, m, target);
            call(method(type, "implMultiplyToLen", 5), null, x, n, x, n - i % 2 * (n / 2), new int[2 * n]);
            call(method(type, "implSquareToLen", 4), null, x, n + excess, new int[2 * (n + excess)], 2 * (n + excess));
            call(method(type, "implMulAdd", 5), null, target, x, random.nextInt(m + 5) - 1, n, random.nextInt());
            for (String name : List.of("shiftLeftImplWorker", "shiftRightImplWorker")) {
                call(method(type, name, 5), null, i % 2 == 0 ? target : words(n + m), target, random.nextInt(2), 1 + random.nextInt(31), n + m - 1 + 3 * excess);
            }
            BigInteger a = number(n), b = number(m), modulus = number(n).setBit(0);
            note(a.multiply(b), a.pow(2), a.add(b), a.subtract(b), a.divideAndRemainder(b.setBit(0)), a.modPow(number(2), modulus));

            // Only the start of a Montgomery product's array is defined. The factors need not be less than the modulus.
            int length = 2 * n;
            int[] odd = words(length), p = words(length - excess), q = words(length);
            odd[0] |= 1 << 30;
            odd[length - 1] |= 1;
            long low = (long) odd[length - 2] << 32 | odd[length - 1] & 0xffffffffL;
            long inverse = -BigInteger.valueOf(low).modInverse(BigInteger.ONE.shiftLeft(64)).longValue();
            attempt(() -> Arrays.copyOf((int[]) method(type, "implMontgomeryMultiply", 6).invoke(null, p, q, odd, length, inverse, new int[2 * length]), length));
            attempt(() -> Arrays.copyOf((int[]) method(type, "implMontgomerySquare", 5).invoke(null, p, odd, length, inverse, new int[2 * length]), length));
        }
        report("BigInteger");
    }

    static void curves() throws Exception {
        var parameters = AlgorithmParameters.getInstance("EC");
        parameters.init(new ECGenParameterSpec("secp256r1"));
        ECParameterSpec p256 = parameters.getParameterSpec(ECParameterSpec.class);
        for (int i = 0; i < 4; i++) {
            BigInteger u = i == 0 ? BigInteger.ONE.shiftLeft(255).subtract(BigInteger.valueOf(21)) : new BigInteger(255, random);
            agree("XDH", "XDH", new XECPrivateKeySpec(NamedParameterSpec.X25519, bytes(32)), new XECPublicKeySpec(NamedParameterSpec.X25519, u));
            agree("EC", "ECDH", new ECPrivateKeySpec(new BigInteger(255, random), p256), new ECPublicKeySpec(p256.getGenerator(), p256));
            Signature signer = Signature.getInstance("Ed25519");
            signer.initSign(KeyFactory.getInstance("Ed25519").generatePrivate(new EdECPrivateKeySpec(NamedParameterSpec.ED25519, bytes(32))));
            note(signer.sign());
        }
        report("curves");
    }

    static void agree(String keys, String algorithm, KeySpec own, KeySpec other) throws Exception {
        KeyAgreement agreement = KeyAgreement.getInstance(algorithm);
        agreement.init(KeyFactory.getInstance(keys).generatePrivate(own));
        agreement.doPhase(KeyFactory.getInstance(keys).generatePublic(other), true);
        note(agreement.generateSecret());
    }

    /** The results are the same whether or not a collection interrupts an intrinsic. */
    static void longInputs() throws Exception {
        byte[] data = new byte[(16 << 20) + 160], text = new byte[data.length];
        System.arraycopy(bytes(1000), 0, data, 0, 1000);
        Thread collector = new Thread(() -> {
            while (!Thread.interrupted()) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(500_000);
            }
        });
        collector.start();
        for (String mode : List.of("CTR", "CBC")) {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(16), "AES"), new IvParameterSpec(bytes(16)));
            cipher.doFinal(data, 5, (mode.equals("CTR") ? data.length : 3 << 20) - 5, text, cipher.update(data, 0, 5, text));
            CRC32C sum = new CRC32C();
            sum.update(text);
            note(sum.getValue());
        }
        for (String algorithm : List.of("SHA-256", "SHA3-256")) {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            digest.update(text, 0, 3 << 20);
            note(digest.digest());
        }
        collector.interrupt();
        report("long inputs");
    }

    static int length() {
        return random.nextInt(random.nextBoolean() ? 100 : 1400);
    }

    /** Arrays have 40 spare elements, so now and then this is out of bounds. */
    static int offset() {
        return random.nextInt(46) - 2;
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Words of all ones make long carries. */
    static int[] words(int length) {
        int ones = random.nextInt(4);
        return random.ints(length).map(word -> (word >>> 8) % 3 < ones ? -1 : word).toArray();
    }

    static BigInteger number(int length) {
        ByteBuffer buffer = ByteBuffer.allocate(4 * length);
        buffer.asIntBuffer().put(words(length));
        return new BigInteger(1, buffer.array());
    }

    static Object make(String name, Object... arguments) throws Exception {
        Constructor<?> constructor = Arrays.stream(Class.forName(name).getDeclaredConstructors()).filter(it -> it.getParameterCount() == arguments.length).findAny().get();
        constructor.setAccessible(true);
        return constructor.newInstance(arguments);
    }

    static Method method(Class<?> type, String name, int parameters) {
        for (Method method : type.getDeclaredMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == parameters) {
                method.setAccessible(true);
                return method;
            }
        }
        return method(type.getSuperclass(), name, parameters);
    }

    static void call(Method method, Object receiver, Object... arguments) {
        attempt(() -> method.invoke(receiver, arguments));
        note(arguments);
    }

    static void attempt(Callable<?> work) {
        try {
            note(work.call());
        } catch (Exception failure) {
            thrown++;
            note((failure instanceof InvocationTargetException ? failure.getCause() : failure).getClass().getName());
        }
    }

    static void note(Object... values) {
        hash = 31 * hash + Arrays.deepHashCode(values);
    }

    static void report(String name) {
        System.out.printf("%s: %08x, %d thrown%n", name, hash, thrown);
        hash = thrown = 0;
    }
}
// HotSpot's own intrinsics for AES check no bounds, so it is told to run the bytecode.
// @flags -XX:-UseAES --add-opens java.base/com.sun.crypto.provider=ALL-UNNAMED --add-opens java.base/sun.security.provider=ALL-UNNAMED --add-opens java.base/java.math=ALL-UNNAMED --add-opens java.base/java.util=ALL-UNNAMED
// @stress 5000
