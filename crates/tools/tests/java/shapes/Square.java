interface Named {
    default String name() { return "shape"; }
}

abstract class Shape implements Named {
    int id;

    abstract long area();
}

@Deprecated(since = "2")
class Square extends Shape {
    long side;
    String label;

    long area() { return side * side; }
}
