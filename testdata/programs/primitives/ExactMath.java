import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.util.*;

/** `Math` keeps its error bounds and is monotonic, and gives one result however it is called. */
public class ExactMath {
    /** A function, its arguments, and its value to 26 digits, as mpmath computes it with 2,400 bits. */
    static final String EXACT = """
        sin 0x1.6ac5b262ca1ffp+849 1.0
        sin 0x1.921fb54442d18p+0 1.0
        sin 0x1.921fb54442d18p+1 1.2246467991473531772260659e-16
        sin 0x1.0f0cf064dd592p+73 -8.5220084976718880177270589e-1
        sin 0x1.fffffffffffffp+1023 4.9619547891840617905026712e-3
        sin 0x1.0000000000000p-30 9.3132257461547851549036774e-10
        sin 0x1.6c6cbc45dc8dep+5 1.0
        sin 0x1.52e6b43e54e9cp+174 7.0385041659019103147823244e-1
        sin 0x1.65132714d4748p+69 6.7982925310414874606805405e-1
        sin 0x1.128b2f3a47e10p+568 -6.6730149451481209757163064e-1
        sin 0x1.1818e80bb3b94p+616 5.7353767728226877017785088e-1
        sin 0x1.0ed9047d1c4bbp+539 -8.1025711345015037065195852e-1
        sin -0x1.6d2fb33a002d8p+2 5.4563689400527904656193242e-1
        sin -0x1.08fe67bd4eefcp+3 -9.1018174833702282270330631e-1
        sin -0x1.a2f565d34ae30p+0 -9.9783854782767595493174393e-1
        sin -0x1.4bf38c517c652p+2 8.8958933916995527136281622e-1
        cos 0x1.6ac5b262ca1ffp+849 -4.6871659242546276111225828e-19
        cos 0x1.921fb54442d18p+0 6.1232339957367658861303297e-17
        cos 0x1.921fb54442d18p+1 -1.0
        cos 0x1.0f0cf064dd592p+73 5.2321478539513894549759447e-1
        cos 0x1.fffffffffffffp+1023 -9.9998768942655993746487007e-1
        cos 0x1.0000000000000p-30 9.9999999999999999956631913e-1
        cos 0x1.6c6cbc45dc8dep+5 -6.1898063658835770001506715e-19
        cos 0x1.52e6b43e54e9cp+174 7.1034821817599749477365018e-1
        cos 0x1.65132714d4748p+69 7.3337042933558158464818214e-1
        cos 0x1.128b2f3a47e10p+568 -7.4478769821896105217985136e-1
        cos 0x1.1818e80bb3b94p+616 8.1917918231462652413109758e-1
        cos 0x1.0ed9047d1c4bbp+539 5.8607457725397895927857971e-1
        cos -0x1.6d2fb33a002d8p+2 8.3802170610329174149734648e-1
        cos -0x1.08fe67bd4eefcp+3 -4.142091078116950968675682e-1
        cos -0x1.a2f565d34ae30p+0 -6.5713259462264126859137268e-2
        cos -0x1.4bf38c517c652p+2 4.5676121511700430709183416e-1
        tan 0x1.6ac5b262ca1ffp+849 -2.1334853857537038436748527e+18
        tan 0x1.921fb54442d18p+0 1.6331239353195369755967737e+16
        tan 0x1.921fb54442d18p+1 -1.2246467991473531772260659e-16
        tan 0x1.0f0cf064dd592p+73 -1.6287782256068988785493759
        tan 0x1.fffffffffffffp+1023 -4.9620158744448949005008843e-3
        tan 0x1.0000000000000p-30 9.3132257461547851589426452e-10
        tan 0x1.6c6cbc45dc8dep+5 -1.6155594228467482684486076e+18
        tan 0x1.52e6b43e54e9cp+174 9.908526530797933906358643e-1
        tan 0x1.65132714d4748p+69 9.2699299823154850270591085e-1
        tan 0x1.128b2f3a47e10p+568 8.9596202530003564827777839e-1
        tan 0x1.1818e80bb3b94p+616 7.0013702699537973727317465e-1
        tan 0x1.0ed9047d1c4bbp+539 -1.3825153741466942264918358
        tan -0x1.6d2fb33a002d8p+2 6.5110114694096679543940151e-1
        tan -0x1.08fe67bd4eefcp+3 2.1973967524412896428035174
        tan -0x1.a2f565d34ae30p+0 1.5184736779046628416038929e+1
        tan -0x1.4bf38c517c652p+2 1.9476026197672614920833566
        exp 0x1.62e3d70a3d70ap+9 1.7928227943945156209084125e+308
        exp -0x1.7480000000000p+9 2.8223507304719370763534401e-324
        exp -0x1.6240000000000p+9 2.0061323053313058203806369e-308
        exp 0x1.0000000000000p-54 1.0000000000000000555111512
        exp -0x1.0000000000000p-53 9.9999999999999988897769754e-1
        exp -0x1.214b6f8ea4cc4p+7 1.5151665542495909318250848e-63
        exp 0x1.4d60ea38583bap+9 3.7063810962540758069889588e+289
        exp -0x1.3d646235cab4ep+9 2.0735011000151072066833988e-276
        exp 0x1.f5db18814e3b4p+8 8.9789009703000239405973087e+217
        exp -0x1.268c0822a6922p+8 1.2018869349469053114096216e-128
        log 0x1.4907d5fb618cep+0 2.5097333799332879816981011e-1
        log 0x1.0000000000001p+0 2.2204460492503128343282305e-16
        log 0x1.fffffffffffffp-1 -1.1102230246251566020533899e-16
        log 0x0.0000000000001p-1022 -7.444400719213812623141073e+2
        log 0x1.fffffffffffffp+1023 7.0978271289338399673222339e+2
        log 0x1.539a2634607dep+0 2.8259732753452934442691851e-1
        log 0x1.2d65992f60b7bp-1 -5.2989672818885985429887297e-1
        log 0x1.59225c25f1474p+0 2.9875593622936384496076908e-1
        log 0x1.ebd2186ab7291p+0 6.5293674434417490453219298e-1
        log 0x1.72290cce1de64p+0 3.687588500889786539398733e-1
        log 0x1.5fdeed7d7d728p+0 3.1808665043674491610646209e-1
        log 0x1.0fd630f277a0ap+619 4.2911812878299985096041359e+2
        log10 0x1.4907d5fb618cep+0 1.0899633579534243809769018e-1
        log10 0x1.0000000000001p+0 9.6432746655328700365829151e-17
        log10 0x1.fffffffffffffp-1 -4.821637332766435821255375e-17
        log10 0x0.0000000000001p-1022 -3.2330621534311580365955557e+2
        log10 0x1.fffffffffffffp+1023 3.0825471555991674385065225e+2
        log10 0x1.539a2634607dep+0 1.2273045994885198380204715e-1
        log10 0x1.2d65992f60b7bp-1 -2.301312250310091486074058e-1
        log10 0x1.59225c25f1474p+0 1.2974805454025251342819869e-1
        log10 0x1.ebd2186ab7291p+0 2.8356682510054943320648719e-1
        log10 0x1.72290cce1de64p+0 1.6014993374663189363829451e-1
        log10 0x1.5fdeed7d7d728p+0 1.381432770517669050282601e-1
        log10 0x1.0fd630f277a0ap+619 1.863636354151058159974073e+2
        pow 0x1.0000000000001p+0 0x1.0000000000000p+61 2.2844135865396267865004005e+222
        pow 0x1.fffffffffffffp-1 -0x1.0000000000000p+62 2.284413586539821567317927e+222
        pow -0x1.8000000000000p+1 0x1.0800000000000p+5 -5.559060566555523e+15
        pow 0x1.4000000000000p+3 0x1.3400000000000p+8 1.0e+308
        pow 0x1.4000000000000p+3 -0x1.4000000000000p+8 1.0e-320
        pow 0x0.0000000000001p-1022 -0x1.0000000000000p-2 6.7073942738914613344297944e+80
        pow 0x1.cd9dc3a8463bep+3 -0x1.31c4264ee89c1p+6 2.4786619910287040693816725e-89
        pow 0x1.ed9227b80d2c2p+4 0x1.f9cd5b506689cp+5 1.435307723099954916994843e+94
        pow 0x1.212986749c73bp+4 0x1.051edaa47b540p+4 3.2706406681544477617268434e+20
        pow 0x1.ff217a7ac97f9p+5 -0x1.9853eed9071c0p+4 8.3990807076612232569683978e-47
        pow 0x1.b632110b36091p+5 -0x1.5dc4d163902bfp+6 9.4385712869747815632218371e-153
        pow 0x1.7d728e8f3529bp+2 -0x1.d6774facb7942p+5 2.5622235920684938486241226e-46
        pow 0x1.1028f50e9604ep+6 -0x1.cf68c432378c0p+3 2.8757606277635593886735055e-27
        pow 0x1.f6a2ae551ed0cp+4 0x1.11cc47516065cp+4 4.1639018599982123004858729e+25
        """;

    static double call(String name, double x, double y) {
        return switch (name) {
            case "sin" -> Math.sin(x);
            case "cos" -> Math.cos(x);
            case "tan" -> Math.tan(x);
            case "exp" -> Math.exp(x);
            case "log" -> Math.log(x);
            case "log10" -> Math.log10(x);
            default -> Math.pow(x, y);
        };
    }

    public static void main(String[] args) throws Exception {
        int rows = 0;
        for (String line : EXACT.lines().toList()) {
            String[] words = line.split(" ");
            String name = words[0];
            double x = Double.parseDouble(words[1]), y = words.length > 3 ? Double.parseDouble(words[2]) : 0, first = call(name, x, y);
            BigDecimal exact = new BigDecimal(words[words.length - 1]), error = new BigDecimal(first).subtract(exact).abs();
            if (error.compareTo(new BigDecimal(Math.ulp(exact.doubleValue()))) > 0) System.out.println("over one ulp: " + line);
            Object reflected = words.length > 3 ? Math.class.getMethod(name, double.class, double.class).invoke(null, x, y)
                : Math.class.getMethod(name, double.class).invoke(null, x);
            boolean isSame = reflected.equals(first);
            for (int i = 0; i < 2_000; i++) isSame &= call(name, x, y) == first;
            if (!isSame) System.out.println("several results: " + line);
            rows++;
        }
        System.out.println(rows + " values");

        Random random = new Random(1);
        for (String name : List.of("sin", "tan", "exp", "log", "log10", "pow")) {
            int falls = 0;
            for (int i = 0; i < 20_000; i++) {
                double x = 1.5 * random.nextDouble();
                if (call(name, Math.nextUp(x), 0.3) < call(name, x, 0.3)) falls++;
            }
            System.out.println(name + " falls " + falls + " times");
        }

        double[] special = {Double.NaN, Double.NEGATIVE_INFINITY, -3, -1, -0.5, -0.0, 0, 0.5, 1, 3, Double.MAX_VALUE, Double.POSITIVE_INFINITY};
        for (String name : List.of("sin", "cos", "tan", "exp", "log", "log10", "pow")) {
            Method strict = name.equals("pow") ? StrictMath.class.getMethod(name, double.class, double.class) : StrictMath.class.getMethod(name, double.class);
            for (double x : special) {
                for (double y : special) {
                    double wanted = (double) (name.equals("pow") ? strict.invoke(null, x, y) : strict.invoke(null, x)), got = call(name, x, y);
                    boolean isExact = wanted == Math.rint(wanted) || wanted != wanted;
                    if (isExact && Double.compare(wanted, got) != 0) System.out.println(name + " " + x + " " + y + " is " + got);
                }
            }
        }
        for (int n = 0; n <= 22; n++) {
            double power = Double.parseDouble("1e" + n);
            if (Math.log10(power) != n || Math.pow(10, n) != power) System.out.println("10 to the " + n + " is not exact");
        }
    }
}
