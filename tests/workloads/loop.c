/* On arm64, runs 20 million instructions more with an argument than without. */
int main(int argc, char **argv)
{
	(void)argv;
#ifdef __aarch64__
	long turns = argc > 1 ? 10000001 : 1;
	__asm__ volatile("0: subs %0, %0, 1; b.ne 0b" : "+r"(turns) : : "cc");
#endif
	return argc < 1;
}
