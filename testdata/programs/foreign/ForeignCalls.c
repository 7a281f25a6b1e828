#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct { long a, b; } Longs;
typedef struct { double a, b; } Doubles;
typedef struct { double a; long b; } Mixed;
typedef struct { long a, b, c; } Large;

double many(signed char a, short b, int c, long d, float e, double f, int g, int h, int i, signed char j, double k,
            double l, double m, double n, double o, double p, float q, long r) {
    return a + 2.0 * b + 3.0 * c + 4.0 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + 13 * m
        + 14 * n + 15 * o + 16 * p + 17 * q + 18.0 * r;
}
signed char low_byte(int value) { return value; }
bool is_odd(int value) { return value & 1; }
float halve(float value) { return value / 2; }
Longs swap_longs(Longs it) { return (Longs){it.b, it.a}; }
Doubles swap_doubles(Doubles it) { return (Doubles){it.b, it.a}; }
Mixed swap_mixed(Mixed it) { return (Mixed){it.b, it.a}; }
Large rotate(Large it) { return (Large){it.b, it.c, it.a}; }
int fail_with(int code) { errno = code; return -1; }
void square_all(int *numbers, int count) { while (count--) numbers[count] *= numbers[count]; }

double call_many(__typeof__(many) *f) { return f(-1, -2, 3, 4, 5, 6, 7, 8, 9, -10, 11, 12, 13, 14, 15, 16, 17, 18); }
long call_longs(Longs (*f)(Longs)) { Longs it = f((Longs){1, 2}); return 10 * it.a + it.b; }
long call_doubles(Doubles (*f)(Doubles)) { Doubles it = f((Doubles){1, 2}); return 10 * it.a + it.b; }
long call_mixed(Mixed (*f)(Mixed)) { Mixed it = f((Mixed){1, 2}); return 10 * it.a + it.b; }
long call_large(Large (*f)(Large)) { Large it = f((Large){1, 2, 3}); return 100 * it.a + 10 * it.b + it.c; }

static void *twice(void *f) { ((void (*)(void))f)(); ((void (*)(void))f)(); return 0; }
void call_on_new_thread(void (*f)(void)) {
    pthread_t thread;
    pthread_create(&thread, 0, twice, f);
    pthread_join(thread, 0);
}
