class Tiers {
    /**
     * Takes its caller to the optimizing tier, which a method with nothing to count never reaches. That tier unrolls the
     * loop, and so leaves nothing of it.
     */
    static void optimize() {
        for (int i = 0; i < 1; i++) {}
    }
}
