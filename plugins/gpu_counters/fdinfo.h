/* Parses what the fdinfo file of a DRM descriptor reports about its client. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_ENGINES 12

/* The running totals of one engine. A total that the driver does not report is NaN. */
struct engine {
	char name[24];
	double ns, cycles, total_cycles;
	double capacity;
	/* The parser leaves these members zero. drm_clients.c keeps its own state in them. */
	int64_t read_ns, advanced_ns;
	double unshown_ns;
};

struct fdinfo {
	char driver[32], pdev[16];
	double client, resident_bytes;
	size_t engine_count;
	struct engine engines[MOST_ENGINES];
};

/* Returns false if the text does not describe a DRM client. */
bool fdinfo_parse(const char *text, struct fdinfo *info);
