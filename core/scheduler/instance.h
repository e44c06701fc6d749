/* Opens, calls and closes one plugin of a run. [holds the scheduler's lock] */
#pragma once

#include "scheduler/run.h"

/* Returns NULL if the plugin has never been turned on in this run. */
struct instance *instance_find(const struct scheduler *scheduler, const struct plugin *plugin);
int instance_open(struct scheduler *scheduler, const struct plugin *plugin,
		  const char *const *values, struct error *error);
/* A closed instance stays in the scheduler's list, and can be opened again. */
void instance_close(struct instance *instance, int64_t time_ns);

/* These call the plugin, and do nothing to a plugin that is closed. */
void instance_control(struct instance *instance, uint32_t command, int64_t time_ns);
void instance_resume(struct instance *instance, int64_t time_ns);
void instance_pause(struct instance *instance, int64_t time_ns);
void instance_collect(struct instance *instance, int64_t now_ns);
