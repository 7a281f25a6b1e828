// Sockets of this process on the loopback interface: streams, datagrams, selectors, and ways out of a blocked call.
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.util.concurrent.*;

public class Sockets {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    static String outcome(Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (Exception e) {
            return e.getClass().getName();
        }
    }

    /** Runs a call that blocks in C, and collects garbage before `release` ends it. */
    static void unblock(Callable<?> call, java.util.function.Function<Thread, AutoCloseable> release) throws Exception {
        var task = new FutureTask<>(() -> outcome(call));
        var thread = new Thread(task);
        thread.start();
        while (java.util.Arrays.stream(thread.getStackTrace()).limit(1)
                .noneMatch(top -> top.isNativeMethod() && top.getMethodName().matches("accept|read0|wait"))) {
            Thread.sleep(5);
        }
        System.gc();
        release.apply(thread).close();
        System.out.println(task.get());
    }

    public static void main(String[] args) throws Exception {
        try (var server = new ServerSocket(0, 1, ANY_PORT.getAddress());
                var client = new Socket(server.getInetAddress(), server.getLocalPort());
                var peer = server.accept()) {
            client.setTcpNoDelay(true);
            peer.setSoTimeout(20);
            System.out.println(outcome(() -> peer.getInputStream().read()) + " " + client.getTcpNoDelay());
            peer.setSoTimeout(0);
            client.getOutputStream().write("over TCP".getBytes());
            client.shutdownOutput();
            System.out.println(new String(peer.getInputStream().readAllBytes()) + " " + peer.getInetAddress().isLoopbackAddress());
            System.out.println(outcome(() -> new ServerSocket(server.getLocalPort(), 1, server.getInetAddress())));
        }

        try (var socket = new DatagramSocket(ANY_PORT)) {
            socket.send(new DatagramPacket("over UDP".getBytes(), 8, socket.getLocalSocketAddress()));
            var packet = new DatagramPacket(new byte[20], 20);
            socket.receive(packet);
            System.out.println(new String(packet.getData(), 0, packet.getLength()));
        }

        for (SocketAddress address : new SocketAddress[] {ANY_PORT, UnixDomainSocketAddress.of("socket")}) {
            var family = address == ANY_PORT ? StandardProtocolFamily.INET : StandardProtocolFamily.UNIX;
            try (var selector = Selector.open(); var server = ServerSocketChannel.open(family).bind(address)) {
                server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
                System.out.print(selector.selectNow() + " ");
                try (var client = SocketChannel.open(server.getLocalAddress())) {
                    System.out.print(selector.select(key -> {}) + " ");
                    server.accept().configureBlocking(false).register(selector, SelectionKey.OP_READ);
                    client.write(ByteBuffer.allocate(5));
                    selector.select(key -> System.out.println(outcome(() -> ((SocketChannel) key.channel()).read(ByteBuffer.allocate(9)))));
                }
            }
        }

        try (var server = AsynchronousServerSocketChannel.open().bind(ANY_PORT); var client = AsynchronousSocketChannel.open()) {
            var accepted = server.accept();
            client.connect(server.getLocalAddress()).get();
            client.write(ByteBuffer.allocate(3)).get();
            System.out.println(accepted.get().read(ByteBuffer.allocate(3)).get());
        }

        var server = ServerSocketChannel.open().bind(ANY_PORT);
        unblock(server::accept, thread -> server);
        Pipe pipe = Pipe.open();
        unblock(() -> pipe.source().read(ByteBuffer.allocate(1)), thread -> thread::interrupt);
        Selector selector = Selector.open();
        unblock(selector::select, thread -> selector::wakeup);

        Pipe broken = Pipe.open();
        broken.source().close();
        System.out.println(outcome(() -> broken.sink().write(ByteBuffer.allocate(1))));
        System.out.println(NetworkInterface.getByInetAddress(ANY_PORT.getAddress()).isLoopback());
    }
}
