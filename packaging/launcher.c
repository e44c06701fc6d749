/*
 * This is the `lanetop` at the top of the folder that `make dist` makes. It is linked statically,
 * and starts the real program through the dynamic loader in that folder. A script or
 * LD_LIBRARY_PATH could do the same, but would change the environment of a launched command.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char folder[PATH_MAX];
	if (readlink("/proc/self/exe", folder, sizeof(folder) - 1) < 0) {
		fprintf(stderr, "lanetop: cannot read /proc/self/exe: %s; mount /proc\n",
			strerror(errno));
		return 1;
	}
	*strrchr(folder, '/') = '\0';

	/*
	 * The loader's file is named "lanetop", because the process is named after that file. The
	 * user's library path is searched after ours, because a GPU vendor's library may be there.
	 */
	const char *theirs = getenv("LD_LIBRARY_PATH");
	char **words = calloc((size_t)argc + 4, sizeof(*words));
	if (words && asprintf(&words[0], "%s/lib/lanetop", folder) > 0 &&
	    asprintf(&words[2], theirs && *theirs ? "$ORIGIN:%s" : "$ORIGIN", theirs) > 0 &&
	    asprintf(&words[3], "%s/lib/program", folder) > 0) {
		words[1] = "--library-path";
		memcpy(words + 4, argv + 1, (size_t)argc * sizeof(*words));
		execv(words[0], words);
	}
	fprintf(stderr,
		"lanetop: cannot run %s/lib/lanetop: %s; keep the whole folder together, and link "
		"to this file instead of copying it\n",
		folder, strerror(errno));
	free(words);
	return 1;
}
