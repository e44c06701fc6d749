/*
 * A plugin that is turned on in a run, or that was turned on earlier. [holds the scheduler's lock]
 */
#pragma once

#include "scheduler/registry.h"
#include "scheduler/run.h"

struct instance;

/* The instance starts closed. Free it with free(), once it is closed. NULL if memory ran out. */
struct instance *instance_new(struct run *run, const struct plugin *plugin);
const struct plugin *instance_plugin(const struct instance *instance);
/* Returns whether the plugin is open, or was open until the run ended. */
bool instance_is_chosen(const struct instance *instance);
int instance_open(struct instance *instance, const char *const *values, struct error *error);

/* Whether the plugin is open, and can take new values of its options without being closed. */
bool instance_can_change(const struct instance *instance);
int instance_change(struct instance *instance, const char *const *values, struct error *error);

/* The remaining functions do nothing to a plugin that is closed. */
void instance_close(struct instance *instance, int64_t time_ns);
/* Closes the plugin before the end of the run. The time until it is opened again is a gap. */
void instance_turn_off(struct instance *instance, int64_t time_ns);
void instance_control(struct instance *instance, uint32_t command, int64_t time_ns);
void instance_resume(struct instance *instance, int64_t time_ns);
void instance_pause(struct instance *instance, int64_t time_ns);
void instance_on_task(struct instance *instance, const struct target_event *event);
/* Lets a plugin that polls do so ahead of its time, unless its last poll has failed. */
void instance_collect_early(struct instance *instance, int64_t now_ns);
/* Returns when the plugin is due next. */
int64_t instance_collect_if_due(struct instance *instance, int64_t now_ns);
