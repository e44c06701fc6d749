/* unit-tests [GROUP]: runs that group, or lists them all. */
#include <stdio.h>
#include <string.h>

#include "tests/unit/unit.h"

int main(int argc, char **argv)
{
	static const struct group *const groups[] = { &base_tests, &store_tests,  &file_tests,
						      &perf_tests, &screen_tests, &unwind_tests };
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (argc < 2)
			puts(groups[i]->name);
		else if (strcmp(argv[1], groups[i]->name) == 0)
			return _cmocka_run_group_tests(groups[i]->name, groups[i]->tests,
						       groups[i]->count, NULL, NULL) != 0;
	return argc >= 2;
}
