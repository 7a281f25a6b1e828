import org.apache.commons.codec.binary.Base32;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.codec.language.DoubleMetaphone;

public class Encode {
    public static void main(String[] args) {
        for (String name : new String[] {"Schmidt", "Gallagher", "Xavier"}) {
            byte[] bytes = name.getBytes();
            String sound = new DoubleMetaphone().encode(name);
            System.out.println(new Base32().encodeToString(bytes) + " " + MurmurHash3.hash32x86(bytes) + " " + sound);
        }
    }
}
