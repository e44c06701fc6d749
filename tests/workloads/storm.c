/* storm MODE COUNT: system calls, or tiny processes. Prints the CPU time that getrusage reports. */
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "work.h"

static long long used_ns(int who)
{
	struct rusage usage;
	getrusage(who, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000LL +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL;
}

int main(int argc, char **argv)
{
	bool forks = argc > 1 && strcmp(argv[1], "processes") == 0;
	for (long i = (long)argument(argc, argv, 2, 1); i > 0; i--) {
		if (!forks)
			close(open("/dev/null", O_RDONLY));
		else if (fork() == 0)
			_exit(execl("/bin/true", "true", NULL));
		else
			wait(NULL);
	}
	printf("used %lld\n", used_ns(RUSAGE_SELF) + used_ns(RUSAGE_CHILDREN));
	return 0;
}
