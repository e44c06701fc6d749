/* A library whose work is done in a function named by -DNAME. */
#include "work.h"

#ifndef NAME
#define NAME unnamed
#endif

void enter(double seconds);

static KEEP void NAME(double seconds)
{
	burn(seconds);
}

void enter(double seconds)
{
	NAME(seconds);
	sink++;
}
