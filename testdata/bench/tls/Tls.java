import java.io.*;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.*;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.*;
import java.util.concurrent.FutureTask;
import javax.net.ssl.*;

/**
 * A TLS 1.3 client and server on loopback, with a key and a certificate made for the run. The arguments are
 * `bulk SUITE MEGABYTES`, or `handshakes KEY_ALGORITHM GROUP COUNT`.
 */
public class Tls {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final int CHUNK = 64 * 1024;

    public static void main(String[] args) throws Exception {
        if (args[0].equals("bulk")) {
            run(context("EC"), args[1], 1, Long.parseLong(args[2]) << 20);
        } else {
            System.setProperty("jdk.tls.namedGroups", args[2]);
            run(context(args[1]), "TLS_AES_128_GCM_SHA256", Integer.parseInt(args[3]), 1);
        }
    }

    /** On each connection the client sends `bytes`, and the server answers with a checksum. */
    static void run(SSLContext context, String suite, int connections, long bytes) throws Exception {
        try (var listener = (SSLServerSocket) context.getServerSocketFactory().createServerSocket(0, 1, LOOPBACK)) {
            var server = new FutureTask<Void>(() -> serve(listener, connections, bytes), null);
            var thread = new Thread(server);
            thread.setDaemon(true);
            thread.start();
            byte[] chunk = new byte[CHUNK];
            new Random(1).nextBytes(chunk);
            long sum = 0;
            for (int i = 0; i < connections; i++) {
                try (var socket = (SSLSocket) context.getSocketFactory().createSocket(LOOPBACK, listener.getLocalPort())) {
                    socket.setTcpNoDelay(true);
                    socket.setEnabledProtocols(new String[] {"TLSv1.3"});
                    socket.setEnabledCipherSuites(new String[] {suite});
                    for (long left = bytes; left > 0; left -= CHUNK) {
                        socket.getOutputStream().write(chunk, 0, (int) Math.min(left, CHUNK));
                    }
                    sum += new DataInputStream(socket.getInputStream()).readLong();
                    // This also drops the tickets that came before the answer, so the next handshake is a full one.
                    socket.getSession().invalidate();
                }
            }
            server.get();
            System.out.println(sum);
        }
    }

    static void serve(SSLServerSocket listener, int connections, long bytes) {
        byte[] chunk = new byte[CHUNK];
        for (int i = 0; i < connections; i++) {
            try (var socket = listener.accept()) {
                socket.setTcpNoDelay(true);
                var input = new DataInputStream(socket.getInputStream());
                long sum = 0;
                for (long left = bytes; left > 0; left -= CHUNK) {
                    int count = (int) Math.min(left, CHUNK);
                    input.readFully(chunk, 0, count);
                    sum = 31 * sum + chunk[(int) (left / CHUNK % count)];
                }
                socket.getOutputStream().write(ByteBuffer.allocate(8).putLong(sum).array());
                input.read();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    static SSLContext context(String algorithm) throws Exception {
        boolean isRsa = algorithm.equals("RSA");
        var generator = KeyPairGenerator.getInstance(algorithm);
        // The search for primes takes the same work in each run. The key protects nothing.
        var random = SecureRandom.getInstance("SHA1PRNG");
        random.setSeed(1);
        generator.initialize(isRsa ? 2048 : 256, random);
        KeyPair pair = generator.generateKeyPair();
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        char[] password = "unused".toCharArray();
        store.setKeyEntry("server", pair.getPrivate(), password, new Certificate[] {selfSigned(pair, isRsa)});
        var keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, password);
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        var context = SSLContext.getInstance("TLSv1.3");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    /** The library has no public way to make a certificate, so this encodes one of version 1 (RFC 5280). */
    static Certificate selfSigned(KeyPair pair, boolean isRsa) throws Exception {
        byte[] algorithm = HexFormat.of().parseHex(isRsa ? "300d06092a864886f70d01010b0500" : "300a06082a8648ce3d040302");
        byte[] name = new javax.security.auth.x500.X500Principal("CN=localhost").getEncoded();
        byte[] validity = der(0x30, der(0x17, ascii("200101000000Z")), der(0x18, ascii("99991231235959Z")));
        byte[] body = der(0x30, der(0x02, new byte[] {1}), algorithm, name, validity, name, pair.getPublic().getEncoded());
        var signature = Signature.getInstance(isRsa ? "SHA256withRSA" : "SHA256withECDSA");
        signature.initSign(pair.getPrivate());
        signature.update(body);
        byte[] encoded = der(0x30, body, algorithm, der(0x03, new byte[1], signature.sign()));
        return CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(encoded));
    }

    static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        var out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 255) {
            out.write(0x82);
            out.write(length >> 8);
        } else if (length > 127) {
            out.write(0x81);
        }
        out.write(length);
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }

    static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
