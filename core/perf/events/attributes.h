/* The basic attributes of lanetop's events, and the system call that opens one. [any thread] */
#pragma once

#include "perf/decode/record.h"

/* Returns the attributes that all events with a ring share. */
struct perf_event_attr attr_common(void);
/* Returns an event that counts nothing, and so is permitted wherever any event is. */
struct perf_event_attr attr_dummy(void);
/* These return a descriptor, or a negative errno. The arguments are those of perf_event_open. */
int attr_open(const struct perf_event_attr *attr, pid_t tid, int cpu);
/* Opens an event that is never enabled: on the CPU if that is permitted, or else on lanetop. */
int attr_open_idle(const struct perf_event_attr *attr, int cpu);
int attr_open_in(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd,
		 unsigned long flags);
/* Starts or stops an event. Does nothing if `fd` is negative. */
void event_fd_enable(int fd, bool enable);
/* Opens an event and closes it again. Returns 0, or the reason why it does not open. */
int attr_try(const struct perf_event_attr *attr, pid_t tid, int cpu);
/* Whether events may be opened on whole CPUs. */
bool attr_may_watch_cpus(void);
