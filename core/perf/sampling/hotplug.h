/*
 * Notices CPUs that have been offline. An event on a whole CPU dies when that CPU goes offline,
 * which also happens in a suspend, and the kernel does not report it. Events on threads are not
 * affected. [collector]
 */
#pragma once

#include "base/procfs.h"

struct hotplug;

/* The list of CPUs must outlive the result. Returns NULL if memory ran out. */
struct hotplug *hotplug_new(const id_list *cpus);
void hotplug_free(struct hotplug *hotplug);
/*
 * If the CPU has come online since the last call, returns the time since which its events have been
 * dead. Otherwise returns 0. Each CPU is checked at most four times a second.
 */
int64_t hotplug_check(struct hotplug *hotplug, size_t cpu_index, int64_t now_ns);
