import com.github.luben.zstd.*;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.Arrays;

public class Squeeze {
    public static void main(String[] args) throws Exception {
        StringBuilder text = new StringBuilder();
        for (int line = 0; line < 100_000; line++) {
            text.append("line ").append(line * 7919 % 1000).append('\n');
        }
        byte[] plain = text.toString().getBytes();
        byte[] packed = Zstd.compress(plain, 9);
        System.out.println(packed.length + " " + Arrays.equals(plain, Zstd.decompress(packed, plain.length)));

        try (OutputStream out = new ZstdOutputStream(new FileOutputStream("out/lines.zst"))) {
            for (int start = 0; start < plain.length; start += 50) {
                out.write(plain, start, Math.min(50, plain.length - start));
            }
        }
        try (InputStream in = new ZstdInputStream(new FileInputStream("out/lines.zst"))) {
            System.out.println(Arrays.equals(plain, in.readAllBytes()));
        }

        ByteBuffer direct = ByteBuffer.allocateDirect(plain.length).put(plain).flip();
        System.out.println(Zstd.decompress(Zstd.compress(direct, 3), plain.length).equals(ByteBuffer.wrap(plain)));
        try {
            Zstd.decompress(Arrays.copyOf(packed, 100), plain.length);
        } catch (ZstdException truncated) {
            System.out.println(truncated.getMessage());
        }
    }
}
