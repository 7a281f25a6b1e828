import java.io.IOException;
import java.io.InputStream;

/** Shows when classes are loaded (JVMS §5.3) and when they are initialized (JVMS §5.5). */
public class Lifecycle {
    public static void main(String[] args) throws Exception {
        Class<?> tour = new ReportingLoader().loadClass("Lifecycle$Tour");
        ((Runnable) tour.getConstructor().newInstance()).run();
    }

    /** Defines this file's classes itself, and says so. All others come from its parent. */
    static class ReportingLoader extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Lifecycle$")) {
                return super.loadClass(name, resolve);
            }
            Class<?> known = findLoadedClass(name);
            if (known != null) {
                return known;
            }
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                Class<?> defined = defineClass(name, bytes, 0, bytes.length);
                System.out.println("    loaded       " + name.substring(name.indexOf('$') + 1));
                return defined;
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static class Tour implements Runnable {
        @Override
        public void run() {
            System.out.println("Planet.KIND: javac copies a constant, so its class is not needed");
            System.out.println("    = " + Planet.KIND);
            System.out.println("new Planet[8]: an array loads its element class, superclass first, but initializes neither");
            Planet[] planets = new Planet[8];
            System.out.println("Planet.count: a static field initializes only the class that declares it");
            System.out.println("    = " + Planet.count);
            System.out.println("new Planet(): the first instance initializes its class");
            planets[0] = new Planet();
            System.out.println("new Planet(): the second does not");
            planets[1] = new Planet();
            System.out.println("new Comet(): an initializer that fails is never run again");
            for (int attempt = 0; attempt < 2; attempt++) {
                try {
                    new Comet();
                } catch (LinkageError e) {
                    System.out.println("    threw        " + e.getClass().getSimpleName());
                }
            }
        }
    }

    static class Body {
        static int count;

        static {
            System.out.println("    initialized  Body");
        }

        Body() {
            count++;
        }
    }

    static class Planet extends Body {
        static final String KIND = "planet";

        static {
            System.out.println("    initialized  Planet");
        }
    }

    static class Comet extends Body {
        static final int PERIOD = Integer.parseInt("unknown");
    }
}
