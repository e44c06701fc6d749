/*
 * A library that needs no relocation, so that packed.c can run it. With -DJAVA it has the symbols
 * of an OAT file.
 */
#ifdef JAVA
#define NAMED(name) __asm__("com.example.Game." name)
#else
#define NAMED(name)
#endif
#define KEEP __attribute__((noinline, noipa, visibility("hidden")))

KEEP unsigned collide(unsigned rounds) NAMED("collide");
KEEP unsigned update(unsigned rounds) NAMED("update");

unsigned collide(unsigned rounds)
{
	unsigned value = rounds;
	for (unsigned i = 0; i < rounds; i++)
		value = value * 31 + (i ^ value >> 7);
	return value;
}

unsigned update(unsigned rounds)
{
	volatile unsigned scratch[40];
	scratch[0] = scratch[1] = rounds;
	return collide(scratch[0]) + scratch[1];
}
