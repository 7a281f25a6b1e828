module modular {
    requires text.lib;
}
