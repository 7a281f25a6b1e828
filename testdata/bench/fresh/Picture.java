/** Packed pixels: blurs a picture, finds its edges, and evens out its histogram. */
public class Picture {
    static final int ROUNDS = 24 * Integer.getInteger("scale", 1);
    static final int WIDTH = 480, HEIGHT = 320;
    static final int[][] BLUR = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};

    static int[] blur(int[] pixels) {
        int[] result = pixels.clone();
        for (int y = 1; y < HEIGHT - 1; y++) {
            for (int x = 1; x < WIDTH - 1; x++) {
                int red = 0, green = 0, blue = 0;
                for (int row = 0; row < BLUR.length; row++) {
                    for (int column = 0; column < BLUR[row].length; column++) {
                        int pixel = pixels[(y + row - 1) * WIDTH + x + column - 1], weight = BLUR[row][column];
                        red += (pixel >> 16 & 255) * weight;
                        green += (pixel >> 8 & 255) * weight;
                        blue += (pixel & 255) * weight;
                    }
                }
                result[y * WIDTH + x] = red / 16 << 16 | green / 16 << 8 | blue / 16;
            }
        }
        return result;
    }

    static byte[] edges(int[] pixels) {
        byte[] grey = new byte[pixels.length], result = new byte[pixels.length];
        for (int i = 0; i < pixels.length; i++) {
            grey[i] = (byte) (0.299 * (pixels[i] >> 16 & 255) + 0.587 * (pixels[i] >> 8 & 255) + 0.114 * (pixels[i] & 255));
        }
        for (int i = WIDTH; i < grey.length - WIDTH; i++) {
            int across = (grey[i + 1] & 255) - (grey[i - 1] & 255), down = (grey[i + WIDTH] & 255) - (grey[i - WIDTH] & 255);
            result[i] = (byte) Math.min(255, (int) Math.sqrt(across * across + down * down));
        }
        return result;
    }

    static void equalize(byte[] grey) {
        int[] counts = new int[256];
        for (byte level : grey) counts[level & 255]++;
        for (int level = 1; level < counts.length; level++) counts[level] += counts[level - 1];
        for (int i = 0; i < grey.length; i++) grey[i] = (byte) (255L * counts[grey[i] & 255] / grey.length);
    }

    public static void main(String[] args) {
        int[] pixels = new int[WIDTH * HEIGHT];
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < pixels.length; i++) pixels[i] = (i % WIDTH ^ i / WIDTH) * (0x030507 + round) & 0xffffff;
            byte[] grey = edges(blur(pixels));
            equalize(grey);
            checksum = checksum * 31 + java.util.Arrays.hashCode(grey);
        }
        System.out.println(checksum);
    }
}
