/* What the files behind scheduler.h share. All of it is under the scheduler's lock. */
#ifndef SCHEDULER_RUN_H
#define SCHEDULER_RUN_H

#include <stdatomic.h>

#include "ingest/tracks.h"
#include "perf/perf.h"
#include "scheduler/scheduler.h"

struct watch {
	struct instance *instance;
	void (*ready)(void *user, int32_t fd);
	void *user;
};

/* A plugin that is on, or has been. */
struct instance {
	struct lanetop_host host; /* first, so that a host pointer leads here */
	struct scheduler *scheduler;
	const struct plugin *plugin;
	uint32_t source;
	VEC(char *) values;
	bool open;
	bool chosen; /* it is open, or was until the run ended */
	void *state;
	int64_t period_ns, due_ns;
	unsigned failures; /* of `collect`, in a row */
	struct gap gap;    /* open while it is off or failing */
	struct error reason, perf_message;
	void (*task_callback)(void *user, const struct lanetop_task_event *event);
	void *task_user;
	struct map task_data;
	struct buffer site_function, site_calls;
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
	struct trace_service *trace_service;
	struct buffer dump; /* its last answer to a plugin */
	struct perf *perf;  /* NULL where perf events are refused */
	struct error perf_refusal;
	struct journal journal;
	struct tracks tracks;
	VEC(struct instance *) instances;
	struct map watches; /* by descriptor */

	struct gap pause;
	int64_t resume_ns, end_ns; /* when --delay and --duration are up, or FOREVER */
	int64_t tick_ns, refresh_ns;
	uint32_t own_source, own_track;
	int64_t own_read_ns;
};

static inline struct instance *instance_of(const struct lanetop_host *host)
{
	return (struct instance *)host;
}

/* host.c */
extern const struct lanetop_host host_table;
void host_drop_watches(struct instance *instance);

/* extensions.c */
const void *extension_find(const struct lanetop_host *host, const char *id);

/* instance.c */
struct instance *instance_find(const struct scheduler *scheduler, const struct plugin *plugin);
int instance_open(struct scheduler *scheduler, const struct plugin *plugin,
		  const char *const *values, struct error *error);
void instance_close(struct instance *instance, int64_t time_ns);
void instance_free(struct instance *instance);
void instance_control(struct instance *instance, uint32_t command, int64_t time_ns);
void instance_resume(struct instance *instance, int64_t time_ns);
void instance_pause(struct instance *instance, int64_t time_ns);
void instance_collect(struct instance *instance, int64_t now_ns);

/* facts.c */
void facts_describe_run(struct scheduler *scheduler, int64_t start_ns);
void facts_describe_plugin(const struct instance *instance);

/* task_events.c: passes the target's events to the store, the address spaces and the plugins. */
void task_events_dispatch(void *user, const struct target_event *event);
void task_events_announce_existing(struct instance *instance, int64_t time_ns);

/* collector.c */
void *collector_run(void *argument);
bool collector_polls_tasks(const struct scheduler *scheduler);
int64_t collector_resume(struct scheduler *scheduler);
int64_t collector_pause(struct scheduler *scheduler);
int64_t collector_sync(struct scheduler *scheduler);
void collector_finish(struct scheduler *scheduler);
void collector_count_own_cpu(struct scheduler *scheduler, int64_t time_ns, int64_t used_ns);

#endif
