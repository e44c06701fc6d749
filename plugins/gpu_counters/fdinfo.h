/* What a DRM descriptor's fdinfo says of its client. */
#ifndef GPU_COUNTERS_FDINFO_H
#define GPU_COUNTERS_FDINFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_ENGINES 12

/* What is missing is NaN. */
struct engine {
	char name[24];
	double ns, cycles, total_cycles;
	double capacity;
	/* For its reader. */
	int64_t read_ns, advanced_ns;
	double owed_ns;
};

struct fdinfo {
	char driver[32], pdev[16];
	double client, resident_bytes;
	size_t engine_count;
	struct engine engines[MOST_ENGINES];
};

/* False if it is no DRM client's. */
bool fdinfo_parse(const char *text, struct fdinfo *info);

#endif
