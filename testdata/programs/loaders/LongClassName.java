/** A name that no class file has room for is refused before the bytes are read. */
public class LongClassName extends ClassLoader {
    public static void main(String[] args) {
        for (int length : new int[] {65535, 65536}) {
            try {
                new LongClassName().defineClass("z".repeat(length), new byte[16], 0, 16);
            } catch (LinkageError refused) {
                System.out.println(length + ": " + refused.toString().replaceAll("z{2,}", "z"));
            }
        }
    }
}
// @min-jdk 25
