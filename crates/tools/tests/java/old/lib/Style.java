package lib;

public interface Style {
    void apply();
}
