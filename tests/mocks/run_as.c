/*
 * A mock of Android's run-as, for the guest. It is set-user-ID, prints the same messages as the
 * real one, and knows three apps.
 */
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEBUGGABLE "com.example.game"
#define DEBUGGABLE_ID 10001

int main(int argc, char **argv)
{
	if (argc < 3 || strcmp(argv[1], DEBUGGABLE) != 0) {
		fprintf(stderr, "run-as: %s: %s\n",
			argc > 1 && (strcmp(argv[1], "com.example.store") == 0 ||
				     strcmp(argv[1], "com.example.shop") == 0)
				? "package not debuggable"
				: "unknown package",
			argc > 1 ? argv[1] : "");
		return 1;
	}
	if (!setgroups(0, NULL) && !setgid(DEBUGGABLE_ID) && !setuid(DEBUGGABLE_ID) &&
	    !chdir("/data/data/" DEBUGGABLE))
		execvp(argv[2], argv + 2);
	perror("run-as: exec failed");
	return 1;
}
