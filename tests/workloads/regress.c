/* regress SECONDS: spends 0.3 s of its CPU time in parse, and the rest in validate. */
#include "work.h"

static KEEP void parse(void)
{
	burn(0.3);
}

static KEEP void validate(double seconds)
{
	burn(seconds);
}

int main(int argc, char **argv)
{
	parse();
	validate(argument(argc, argv, 1, 0.4) - 0.3);
	return 0;
}
