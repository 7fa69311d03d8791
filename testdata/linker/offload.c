// An OpenMP target region that needs libgomp, libm, libc and libgcc on the GPU.
#include <math.h>
#include <stdio.h>

int main(void) {
    double values[100];
#pragma omp target teams distribute parallel for map(from : values)
    for (int i = 0; i < 100; i++) {
        values[i] = sin(i);
        if (i == 3)
            printf("sin(%d) = %f\n", i, values[i]);
    }
    return values[3] > 1;
}
