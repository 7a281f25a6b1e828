/* What `gcc -shared -ffast-math` adds to a library. */
__attribute__((constructor)) static void prefer_speed(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24));
#endif
}
