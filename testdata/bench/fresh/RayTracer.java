/** Short-lived records and floating point: rays cast at a few spheres. */
public class RayTracer {
    static final int ROUNDS = 300 * Integer.getInteger("scale", 1);

    record Vector(double x, double y, double z) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y, z + other.z); }
        Vector minus(Vector other) { return new Vector(x - other.x, y - other.y, z - other.z); }
        Vector times(double factor) { return new Vector(x * factor, y * factor, z * factor); }
        double dot(Vector other) { return x * other.x + y * other.y + z * other.z; }
        Vector unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    record Sphere(Vector centre, double radius) {
        double hit(Vector origin, Vector direction) {
            Vector offset = centre.minus(origin);
            double along = offset.dot(direction), gap = radius * radius - offset.dot(offset) + along * along;
            return gap < 0 || along < 0 ? Double.POSITIVE_INFINITY : along - Math.sqrt(gap);
        }
    }

    static double trace(Sphere[] scene, Vector origin, Vector direction, int bounces) {
        Sphere nearest = null;
        double distance = Double.POSITIVE_INFINITY;
        for (Sphere sphere : scene) {
            double candidate = sphere.hit(origin, direction);
            if (candidate > 1e-6 && candidate < distance) {
                nearest = sphere;
                distance = candidate;
            }
        }
        if (nearest == null || bounces == 0) return Math.max(0, direction.y());
        Vector point = origin.plus(direction.times(distance)), normal = point.minus(nearest.centre()).unit();
        return 0.1 + 0.8 * trace(scene, point, direction.minus(normal.times(2 * direction.dot(normal))), bounces - 1);
    }

    public static void main(String[] args) {
        Sphere[] scene = new Sphere[6];
        for (int i = 0; i < scene.length; i++) scene[i] = new Sphere(new Vector(i - 2.5, i % 2 - 0.5, 4 + i % 3), 0.8);
        double light = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Vector eye = new Vector(round % 5 * 0.1, 0, 0);
            for (int x = -50; x < 50; x++) for (int y = -50; y < 50; y++) light += trace(scene, eye, new Vector(x, y, 70).unit(), 4);
        }
        System.out.println(light);
    }
}
