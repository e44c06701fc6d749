/* Each file offers its tests as one group, which main.c runs. */
#ifndef UNIT_UNIT_H
#define UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "store/catalog.h"
#include "store/store.h"

struct group {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
	struct group *next;
};

void group_register(struct group *group);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define GROUP(id, ...)                                                    \
	static const struct CMUnitTest tests[] = { __VA_ARGS__ };         \
	static struct group group;                                        \
	__attribute__((constructor)) static void register_this_file(void) \
	{                                                                 \
		group_register(&group);                                   \
	}                                                                 \
	static struct group group = { #id, tests, COUNT_OF(tests), NULL }

/* From 0 up to, and without, `limit`; the same for the same seed. */
static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % limit;
}

#endif
