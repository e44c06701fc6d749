/* The program of the first recipe. Its time goes on one division. */
#include <stdio.h>

static unsigned char data[1 << 20];

static inline unsigned long mix(unsigned long sum, unsigned char byte, unsigned long modulus)
{
	return (sum * 257 + byte) % modulus;
}

__attribute__((noinline)) static unsigned long checksum(unsigned long modulus)
{
	unsigned long sum = 1;
	for (size_t i = 0; i < sizeof(data); i++)
		sum = mix(sum, data[i], modulus);
	return sum;
}

int main(int argc, char **argv)
{
	data[0] = (unsigned char)argv[0][0];
	for (int round = 0; round < 60; round++)
		printf("%lu\n", checksum(1000003UL + (unsigned long)(argc + round)));
	return 0;
}
