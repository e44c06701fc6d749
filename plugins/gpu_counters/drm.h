/* The DRM back end: drm.c reads a card's files, and drm_clients.c its use by the target. */
#ifndef GPU_COUNTERS_DRM_H
#define GPU_COUNTERS_DRM_H

#include "fdinfo.h"
#include "gpu.h"

#define MOST_CLIENTS 512

struct card {
	struct device device;
	char driver[32], pdev[32];
	bool has_busy_file;
};

struct client {
	uint32_t task; /* of the oldest process that has it */
	int32_t pid, fd;
	struct fdinfo highest;
	int64_t read_ns;
};

struct clients {
	struct card card;
	int64_t scanned_ns, affordable_ns; /* the last search for clients, and the earliest next */
	size_t scanned_processes;
	size_t count;
	struct client list[MOST_CLIENTS];
};

bool card_sleeps(const struct card *card);
void clients_read(struct poller *poller, void *clients);

#endif
