/* unit-tests [GROUP]: runs that group, or lists them all. */
#include <stdio.h>
#include <string.h>

#include "tests/unit/unit.h"

static struct group *groups;

void group_register(struct group *group)
{
	group->next = groups;
	groups = group;
}

int main(int argc, char **argv)
{
	for (const struct group *group = groups; group; group = group->next)
		if (argc < 2)
			puts(group->name);
		else if (strcmp(argv[1], group->name) == 0)
			return _cmocka_run_group_tests(group->name, group->tests, group->count,
						       NULL, NULL) != 0;
	return argc >= 2;
}
