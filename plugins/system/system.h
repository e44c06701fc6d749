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

struct ticks {
	double all, busy, share;
};

struct machine {
	struct ticks ticks[MOST_CPUS + 1]; /* the whole machine's first */
	char text[128 * 1024];
};

/* The folders of the target's tightest limits; empty for none. */
struct cgroup {
	int64_t found_ns, findings;
	char cpu[PATH_MAX], memory[PATH_MAX];
};

struct sensors {
	double joules[MOST_ZONES];
	int64_t read_ns;
};

void machine_read(struct probe *probe, struct machine *machine);
void processes_read(struct probe *probe, void *unused);
void cgroup_read(struct probe *probe, struct cgroup *cgroup);
void frequencies_read(struct probe *probe);
void sensors_read(struct probe *probe, void *sensors);

#endif
