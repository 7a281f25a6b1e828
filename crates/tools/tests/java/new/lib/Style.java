package lib;

public interface Style {
    default void apply() {}
}
