/* Multiplies matrices with BLAS until it is stopped. */
#include <stddef.h>

#define SIDE 1000

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
	    const int *k, const double *alpha, const double *a, const int *a_stride,
	    const double *b, const int *b_stride, const double *beta, double *c,
	    const int *c_stride);

int main(void)
{
	static double a[SIDE * SIDE];
	static double b[SIDE * SIDE];
	static double c[SIDE * SIDE];
	const int side = SIDE;
	for (size_t i = 0; i < sizeof(a) / sizeof(*a); i++) {
		a[i] = (double)(i % 7);
		b[i] = (double)(i % 11);
	}
	for (;;)
		dgemm_("N", "N", &side, &side, &side, &(double){ 1 }, a, &side, b, &side,
		       &(double){ 0 }, c, &side);
}
