/* Takes one plugin through its life in a run, and retries it when `collect` fails. */
#include "scheduler/instance.h"

#include "base/system.h"
#include "scheduler/host.h"
#include "scheduler/task_events.h"

#define DEFAULT_PERIOD_NS (100 * MS)
#define LONGEST_RETRY_NS (5 * SECOND)

struct instance *instance_find(const struct scheduler *scheduler, const struct plugin *plugin)
{
	VEC_EACH(instance, &scheduler->instances)
		if ((*instance)->plugin == plugin)
			return *instance;
	return NULL;
}

static struct instance *add_instance(struct scheduler *scheduler, const struct plugin *plugin)
{
	struct instance *instance = calloc(1, sizeof(*instance));
	if (!instance || !VEC_PUSH(&scheduler->instances, instance)) {
		free(instance);
		return NULL;
	}
	instance->host = host_table;
	instance->scheduler = scheduler;
	instance->plugin = plugin;
	instance->source = journal_string(scheduler->journal, plugin->name);
	if (scheduler->started)
		journal_begin_gap(scheduler->journal, &instance->gap, instance->source, 0);
	return instance;
}

static void release(struct instance *instance)
{
	host_drop_watches(instance);
	if (instance->scheduler->perf)
		perf_close(instance->scheduler->perf, instance, 0);
	VEC_EACH(value, &instance->values)
		free(*value);
	VEC_FREE(&instance->values);
	map_free(&instance->task_data);
	buffer_free(&instance->site_function);
	buffer_free(&instance->site_calls);
	stack_ids_release_all(journal_stack_ids(instance->scheduler->journal), instance->source);
	instance->task_callback = NULL;
	instance->open = false;
}

static int copy_values(struct instance *instance, const char *const *values)
{
	for (size_t i = 0; i < instance->plugin->options.count; i++) {
		char *value = strdup(values[i]);
		if (!value || !VEC_PUSH(&instance->values, value)) {
			free(value);
			return -ENOMEM;
		}
	}
	return 0;
}

static const char *reason_for(const struct instance *instance, int err)
{
	return instance->reason.text[0] ? instance->reason.text : strerror(err < 0 ? -err : EINVAL);
}

/* A recording says which plugins were on, and with which options. */
static void record_options(const struct instance *instance)
{
	SCOPED(buffer_free) struct buffer key = { 0 };
	SCOPED(buffer_free) struct buffer options = { 0 };
	buffer_printf(&key, "plugin.%s", instance->plugin->name);
	for (size_t i = 0; i < instance->values.count; i++)
		buffer_printf(&options, "%s%s=%s", i ? " " : "",
			      instance->plugin->options.items[i].name, instance->values.items[i]);
	journal_fact(instance->scheduler->journal, buffer_text(&key), "%s", buffer_text(&options));
}

int instance_open(struct scheduler *scheduler, const struct plugin *plugin,
		  const char *const *values, struct error *error)
{
	struct instance *instance = instance_find(scheduler, plugin);
	if (!instance && !(instance = add_instance(scheduler, plugin)))
		return error_no_memory(error);
	instance->state = NULL;
	instance->period_ns = DEFAULT_PERIOD_NS;
	instance->failures = 0;
	instance->reason.text[0] = '\0';
	int err = copy_values(instance, values);
	if (!err)
		err = plugin->abi.open(&instance->host, &instance->state);
	if (err) {
		error_format(error, err == -EUSAGE ? "%s: %s" : "%s is off: %s", plugin->name,
			     reason_for(instance, err));
		release(instance);
		return err < 0 ? err : -EINVAL;
	}
	instance->open = instance->chosen = true;
	record_options(instance);
	int64_t now_ns = clock_now_ns();
	journal_end_gap(scheduler->journal, &instance->gap, now_ns);
	task_events_announce_existing(instance, now_ns);
	if (scheduler->state == RUN_COLLECTING)
		instance_resume(instance, now_ns);
	return 0;
}

void instance_close(struct instance *instance, int64_t time_ns)
{
	if (!instance->open)
		return;
	if (instance->scheduler->state == RUN_COLLECTING)
		instance_pause(instance, time_ns);
	if (instance->plugin->abi.close)
		instance->plugin->abi.close(instance->state);
	release(instance);
}

void instance_control(struct instance *instance, uint32_t command, int64_t time_ns)
{
	if (instance->open && instance->plugin->abi.control)
		instance->plugin->abi.control(instance->state, command, time_ns);
}

void instance_resume(struct instance *instance, int64_t time_ns)
{
	instance_control(instance, LANETOP_CONTROL_RESUME, time_ns);
	if (instance->period_ns)
		instance_collect(instance, time_ns);
	else
		instance->due_ns = FOREVER;
}

void instance_pause(struct instance *instance, int64_t time_ns)
{
	if (instance->period_ns && !instance->failures)
		instance_collect(instance, time_ns);
	instance_control(instance, LANETOP_CONTROL_PAUSE, time_ns);
	tracks_suspend(instance->scheduler->tracks, instance->source, time_ns);
}

static void note_failure(struct instance *instance, int err, int64_t now_ns)
{
	struct scheduler *scheduler = instance->scheduler;
	if (!instance->failures++) {
		struct error note;
		error_format(&note,
			     "%s failed to collect (%s); it is retried, and the time until it "
			     "succeeds is a gap.",
			     instance->plugin->name, reason_for(instance, err));
		journal_note(scheduler->journal, NULL, note.text);
		journal_begin_gap(scheduler->journal, &instance->gap, instance->source, now_ns);
		tracks_suspend(scheduler->tracks, instance->source, now_ns);
	}
	int64_t wait_ns =
		MIN(instance->period_ns << MIN(instance->failures, 12U), LONGEST_RETRY_NS);
	if (instance->period_ns)
		instance->due_ns = now_ns + MAX(wait_ns, instance->period_ns);
}

void instance_collect(struct instance *instance, int64_t now_ns)
{
	instance->due_ns = FOREVER;
	if (!instance->open || !instance->plugin->abi.collect)
		return;
	instance->reason.text[0] = '\0';
	int err = instance->plugin->abi.collect(instance->state, now_ns);
	if (err) {
		note_failure(instance, err, now_ns);
		return;
	}
	instance->failures = 0;
	journal_end_gap(instance->scheduler->journal, &instance->gap, now_ns);
	/*
	 * Round to a multiple of the period, so that plugins with similar periods wake us together.
	 */
	if (instance->period_ns)
		instance->due_ns = ((now_ns + instance->period_ns / 4) / instance->period_ns + 1) *
				   instance->period_ns;
}
