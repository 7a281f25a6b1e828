#include <stdarg.h>
#include <stdbool.h>

long integers(signed char a, short b, int c, long d, unsigned short e, bool f) { return a + 3 * b + 5L * c + 7 * d + 11 * e + f; }
double mixed(float a, int b, double c, long d, double e) { return a + 3.0 * b + 5 * c + 7.0 * d + 11 * e; }
float eight(double a, double b, double c, double d, double e, double f, double g, float h) { return a - b + 2 * c - d + 3 * e - f + 4 * g - h; }
long seven(long a, long b, long c, long d, long e, long f, long g) { return a + b + c + d + e + f - g; }
long same(long x) { return x; }
void store(int *address, int x) { *address = x; }
int twice(int (*function)(int), int x) { return function(function(x)); }

double variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count-- > 0) sum = 2 * sum + va_arg(list, double);
    va_end(list);
    return sum;
}
