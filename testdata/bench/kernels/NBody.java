/** Floating point in the fields of objects: bodies that orbit a star and attract each other. */
public class NBody {
    static final int ROUNDS = 260 * Integer.getInteger("scale", 1);
    static final double TIME_STEP = 0.001;

    static final class Body {
        final double mass;
        double x, y, z;
        double vx, vy, vz;

        Body(double mass) {
            this.mass = mass;
        }

        void accelerateToward(Body other) {
            double dx = other.x - x;
            double dy = other.y - y;
            double dz = other.z - z;
            double squared = dx * dx + dy * dy + dz * dz + 1e-6;
            double pull = TIME_STEP * other.mass / (squared * Math.sqrt(squared));
            vx += dx * pull;
            vy += dy * pull;
            vz += dz * pull;
        }

        void move() {
            x += vx * TIME_STEP;
            y += vy * TIME_STEP;
            z += vz * TIME_STEP;
        }

        double kineticEnergy() {
            return 0.5 * mass * (vx * vx + vy * vy + vz * vz);
        }
    }

    static void step(Body[] bodies) {
        for (Body body : bodies) {
            for (Body other : bodies) {
                if (other != body) {
                    body.accelerateToward(other);
                }
            }
        }
        for (Body body : bodies) {
            body.move();
        }
    }

    public static void main(String[] args) {
        Body[] bodies = new Body[8];
        bodies[0] = new Body(100);
        for (int i = 1; i < bodies.length; i++) {
            Body planet = new Body(0.01 * i);
            planet.x = 2.0 * i;
            planet.z = 0.1 * i;
            planet.vy = Math.sqrt(bodies[0].mass / planet.x);
            bodies[i] = planet;
        }
        double checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < 1000; i++) {
                step(bodies);
            }
            for (Body body : bodies) {
                checksum += body.kineticEnergy();
            }
        }
        System.out.println(checksum);
    }
}
