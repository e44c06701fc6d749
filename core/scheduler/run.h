/*
 * The state of a run, which is private to this folder. The scheduler's lock guards all of it.
 * Calls run one way: from scheduler.c to collector.c, instance.c, host.c and extensions.c.
 */
#pragma once

#include <stdatomic.h>

#include "ingest/tracks.h"
#include "perf/perf.h"
#include "scheduler/options.h"
#include "scheduler/registry.h"
#include "symbols/names.h"
#include "unwind/stacks.h"

/* A descriptor that the event loop watches for a plugin. */
struct watch {
	struct instance *instance;
	int fd;
	void (*ready)(void *user, int32_t fd);
	void *user;
};

/* A plugin that is turned on in this run, or that was turned on earlier. */
struct instance {
	struct lanetop_host host; /* comes first, so that a host pointer is an instance pointer */
	struct scheduler *scheduler;
	const struct plugin *plugin;
	uint32_t source;    /* the string id of the plugin's name */
	VEC(char *) values; /* one for each of the plugin's options */
	bool open;
	bool chosen; /* the plugin is open, or was open until the run ended */
	void *state;
	int64_t period_ns, due_ns;
	unsigned failures; /* how many calls of `collect` in a row have failed */
	struct gap gap;    /* is open while the plugin is off or failing */
	struct error reason, perf_message;
	void (*task_callback)(void *user, const struct lanetop_task_event *event);
	void *task_user;
	struct map task_data;
	struct buffer site_function, site_calls; /* the texts that `site` last returned */
};

struct scheduler {
	pthread_mutex_t lock;
	pthread_t thread;
	bool started, has_thread;
	_Atomic enum run_state state;
	int exit_status;
	int epoll_fd, wake_fd, finished_fd, command_fd;

	struct scheduler_options options;
	struct target *target;
	struct stacks *stacks;
	struct names *names; /* the symbol tables that the extensions use */
	struct trace_service *trace_service;
	struct buffer dump; /* the trace service's last answer to a plugin */
	struct perf *perf;  /* NULL if the kernel refuses perf events */
	struct error perf_refusal;
	struct journal *journal;
	struct tracks *tracks;
	VEC(struct instance *) instances;
	struct map watches; /* by descriptor */

	struct gap pause;
	int64_t resume_ns, end_ns;   /* when --delay and --duration run out, or FOREVER */
	int64_t tick_ns, refresh_ns; /* when the journal is next flushed, and /proc next searched */
	uint32_t own_source, own_track; /* for the counter of lanetop's own CPU time */
	int64_t own_read_ns;
};

static inline struct instance *instance_of(const struct lanetop_host *host)
{
	return (struct instance *)host;
}

static inline struct tracks *host_tracks(const struct lanetop_host *host)
{
	return instance_of(host)->scheduler->tracks;
}

static inline struct scheduler *scheduler_of(const struct lanetop_host *host)
{
	return instance_of(host)->scheduler;
}
