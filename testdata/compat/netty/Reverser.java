import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.*;
import io.netty.buffer.*;
import io.netty.channel.*;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.*;
import io.netty.handler.codec.http.*;
import io.netty.handler.ssl.*;
import java.io.File;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.concurrent.*;
import java.util.function.*;
import javax.net.ssl.KeyManagerFactory;

public class Reverser {
    public static void main(String[] args) throws Exception {
        KeyStore store = KeyStore.getInstance(new File(args[0]), args[1].toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, args[1].toCharArray());
        SslContext serverTls = SslContextBuilder.forServer(keys).build();
        SslContext clientTls =
                SslContextBuilder.forClient().trustManager((X509Certificate) store.getCertificate("mykey")).build();

        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
        try {
            Channel server = new ServerBootstrap().group(loops).channel(NioServerSocketChannel.class)
                    .childHandler(pipeline(Reverser::answer, channel -> new ChannelHandler[] {
                        patient(serverTls.newHandler(channel.alloc())), new HttpServerCodec(), new HttpContentCompressor()}))
                    .bind("127.0.0.1", 0).sync().channel();
            BlockingQueue<String> answers = new LinkedBlockingQueue<>();
            Channel client = new Bootstrap().group(loops).channel(NioSocketChannel.class)
                    .handler(pipeline((channel, text) -> answers.add(text), channel -> new ChannelHandler[] {
                        patient(clientTls.newHandler(channel.alloc(), "localhost", 443)), new HttpClientCodec(),
                        new HttpContentDecompressor()}))
                    .connect(server.localAddress()).sync().channel();
            for (int round = 1; round <= 300; round++) {
                ByteBuf body = ByteBufUtil.writeUtf8(client.alloc(), ("request " + round + ";").repeat(round));
                var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/", body);
                request.headers().set("Host", "localhost").set("Accept-Encoding", "gzip");
                send(client, request);
                String answer = answers.poll(5, TimeUnit.MINUTES);
                System.out.println(answer.length() + " " + answer.hashCode());
            }
        } finally {
            loops.shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();
        }
    }

    /** On a busy machine, an interpreted handshake can outlast the default ten seconds. */
    static SslHandler patient(SslHandler handler) {
        handler.setHandshakeTimeout(5, TimeUnit.MINUTES);
        return handler;
    }

    static void answer(Channel channel, String text) {
        ByteBuf body = ByteBufUtil.writeUtf8(channel.alloc(), new StringBuilder(text).reverse());
        send(channel, new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body));
    }

    static void send(Channel channel, FullHttpMessage message) {
        HttpUtil.setContentLength(message, message.content().readableBytes());
        channel.writeAndFlush(message);
    }

    static ChannelHandler pipeline(BiConsumer<Channel, String> receiver, Function<Channel, ChannelHandler[]> codecs) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(codecs.apply(channel)).addLast(new HttpObjectAggregator(1 << 20));
                channel.pipeline().addLast(new SimpleChannelInboundHandler<FullHttpMessage>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, FullHttpMessage message) {
                        receiver.accept(channel, message.content().toString(UTF_8));
                    }
                });
            }
        };
    }
}
