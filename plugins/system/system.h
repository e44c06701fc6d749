/* The parts of the system plugin. Each reads one round. [a probe's thread] */
#ifndef SYSTEM_SYSTEM_H
#define SYSTEM_SYSTEM_H

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/sysfs.h"

#define MOST_CPUS 1024
#define MOST_ZONES 32
#define MOST_LIMITS 32

struct ticks {
	double all, busy, share;
};

struct machine {
	struct ticks ticks[MOST_CPUS + 1]; /* the whole machine's first */
	char text[128 * 1024];
};

/* The folder with a process's tightest limit of one kind. */
struct limit {
	bool is_cpu;
	int64_t turn; /* in which it was last found */
	char folder[PATH_MAX];
};

struct cgroups {
	int64_t searched_ns, turn;
	size_t next; /* of the processes */
	size_t count;
	struct limit limits[MOST_LIMITS];
};

struct sensors {
	double joules[MOST_ZONES];
	int64_t read_ns;
};

void machine_read(struct poller *poller, struct machine *machine);
void processes_read(struct poller *poller, void *unused);
void cgroups_read(struct poller *poller, struct cgroups *cgroups);
void frequencies_read(struct poller *poller);
void sensors_read(struct poller *poller, void *sensors);

#endif
