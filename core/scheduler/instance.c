/*
 * Carries the calls between lanetop and one plugin: first the functions of struct lanetop_host,
 * which lanetop/plugin.h describes, and then the calls into the plugin.
 */
#include "scheduler/instance.h"

#include <envz.h>

#include "base/option.h"
#include "base/period.h"
#include "base/system.h"
#include "ingest/sized.h"
#include "scheduler/extensions.h"

#define DEFAULT_PERIOD_NS (100 * MS)
#define LONGEST_RETRY_NS (5 * SECOND)

struct instance {
	struct host host; /* comes first, so that a host pointer is an instance pointer */
	const struct plugin *plugin;
	struct buffer options; /* each is "name=value", and ends in NUL */
	bool is_open, is_chosen;
	void *state;
	int64_t period_ns, due_ns;
	unsigned failures; /* how many calls of `collect` in a row have failed */
	struct gap gap;    /* is open while the plugin is off or failing */
};

static int64_t now(const struct lanetop_host *host)
{
	(void)host;
	return clock_now_ns();
}

static uint32_t intern(const struct lanetop_host *host, const char *text)
{
	return journal_string(run_of(host)->journal, text);
}

static uint32_t track(const struct lanetop_host *host, const struct lanetop_track *theirs)
{
	struct lanetop_track wanted;
	sized_read(&wanted, sizeof(wanted), theirs);
	return tracks_declare(run_of(host)->tracks, host_of(host)->source, &wanted);
}

static int32_t emit(const struct lanetop_host *host, const struct lanetop_record *records,
		    uint32_t count)
{
	int result = 0;
	for (const char *at = (const char *)records; count--; at += sized_bytes(at)) {
		/* This is the hot path, so a record is copied only if it is of another version. */
		struct lanetop_record copy;
		const struct lanetop_record *record =
			sized_bytes(at) == sizeof(copy) ? (const void *)at : &copy;
		if (sized_bytes(at) < offsetof(struct lanetop_record, flags))
			return -EINVAL;
		if (record == &copy)
			sized_read(&copy, sizeof(copy), at);
		int err = tracks_emit(run_of(host)->tracks, host_of(host)->source, record);
		result = result ? result : err;
	}
	return result;
}

static int32_t watch(const struct lanetop_host *host, int32_t fd,
		     void (*ready)(void *user, int32_t fd), void *user)
{
	return run_watch(run_of(host), host_of(host)->source, fd, ready, user);
}

static void set_period(const struct lanetop_host *host, int64_t period_ns)
{
	struct instance *instance = (struct instance *)host;
	instance->period_ns = period_ns > 0 ? CLAMP(period_ns, MS, SECOND * 86400) : 0;
	instance->due_ns = period_ns > 0 ? clock_now_ns() + instance->period_ns : FOREVER;
}

static const char *option_text(const struct lanetop_host *host, const char *name)
{
	const struct buffer *options = &((struct instance *)host)->options;
	const char *value = envz_get(options->data, options->size, name);
	return value ? value : "";
}

static int64_t option_number(const struct lanetop_host *host, const char *name)
{
	int64_t number = 0;
	VEC_EACH(option, &((struct instance *)host)->plugin->options)
		if (strcmp(option->name, name) == 0)
			option_parse(option, option_text(host, name), &number,
				     &(struct error){ 0 });
	return number;
}

static void note(const struct lanetop_host *host, const char *role, const char *text)
{
	journal_note(run_of(host)->journal, role, text);
}

static void explain(const struct lanetop_host *host, const char *reason)
{
	error_format(&host_of(host)->reason, "%s", reason ? reason : "");
}

static const struct lanetop_host host_table = {
	.size = sizeof(host_table),
	.abi_level = LANETOP_ABI_LEVEL,
	.now = now,
	.intern = intern,
	.track = track,
	.emit = emit,
	.watch = watch,
	.set_period = set_period,
	.option_text = option_text,
	.option_number = option_number,
	.note = note,
	.explain = explain,
	.extension = extensions_find,
};

struct instance *instance_new(struct run *run, const struct plugin *plugin)
{
	uint32_t source = journal_string(run->journal, plugin->name);
	struct instance *instance =
		NEW(struct instance, { host_table, run, .source = source }, .plugin = plugin);
	if (instance && run_has_started(run))
		journal_begin_gap(run->journal, &instance->gap, source, 0);
	return instance;
}

const struct plugin *instance_plugin(const struct instance *instance)
{
	return instance->plugin;
}

bool instance_is_chosen(const struct instance *instance)
{
	return instance->is_chosen;
}

static void release(struct instance *instance)
{
	run_unwatch_all(instance->host.run, instance->host.source);
	extensions_close(&instance->host);
	buffer_free(&instance->options);
	instance->is_open = false;
}

static const char *reason_for(const struct host *host, int err)
{
	return host->reason.text[0] ? host->reason.text : strerror(err < 0 ? -err : EINVAL);
}

/* A recording says which plugins were on, and with which options. */
static void record_options(const struct instance *instance)
{
	char key[sizeof("plugin.") + NAME_MAX];
	snprintf(key, sizeof(key), "plugin.%s", instance->plugin->name);
	SCOPED(buffer_free) struct buffer text = { 0 };
	buffer_add(&text, buffer_text(&instance->options), instance->options.size);
	argz_stringify(text.data, text.size, ' ');
	journal_fact(instance->host.run->journal, key, "%s", buffer_text(&text));
}

static int set_options(struct instance *instance, const char *const *values)
{
	instance->host.reason.text[0] = '\0';
	instance->options = (struct buffer){ 0 };
	VEC_EACH(option, &instance->plugin->options)
		buffer_printf(&instance->options, "%s=%s%c", option->name, *values++, '\0');
	return instance->options.failed ? -ENOMEM : 0;
}

bool instance_can_change(const struct instance *instance)
{
	return instance->is_open && instance->plugin->abi.change;
}

int instance_change(struct instance *instance, const char *const *values, struct error *error)
{
	struct buffer earlier = instance->options;
	int err = set_options(instance, values);
	if (!err)
		err = instance->plugin->abi.change(instance->state);
	buffer_free(err ? &instance->options : &earlier);
	if (err) {
		instance->options = earlier;
		return error_set(error, err < 0 ? err : -EINVAL, "%s: %s", instance->plugin->name,
				 reason_for(&instance->host, err));
	}
	record_options(instance);
	return 0;
}

int instance_open(struct instance *instance, const char *const *values, struct error *error)
{
	const struct plugin *plugin = instance->plugin;
	struct host *host = &instance->host;
	instance->state = NULL;
	instance->period_ns = DEFAULT_PERIOD_NS;
	instance->failures = 0;
	int err = set_options(instance, values);
	if (!err)
		err = extensions_open(host);
	if (!err)
		err = plugin->abi.open(&host->table, &instance->state);
	if (err) {
		error_format(error, err == -EUSAGE ? "%s: %s" : "%s is off: %s", plugin->name,
			     reason_for(host, err));
		release(instance);
		return err < 0 ? err : -EINVAL;
	}
	instance->is_open = instance->is_chosen = true;
	record_options(instance);
	int64_t now_ns = clock_now_ns();
	journal_end_gap(host->run->journal, &instance->gap, now_ns);
	struct target_event found = { LANETOP_TASK_FOUND, now_ns, .cpu = -1 };
	MAP_EACH(slot, &host->run->target->threads) {
		found.thread = slot->pointer;
		extensions_on_task(host, &found);
	}
	if (host->run->state == RUN_COLLECTING)
		instance_resume(instance, now_ns);
	return 0;
}

void instance_close(struct instance *instance, int64_t time_ns)
{
	if (!instance->is_open)
		return;
	if (instance->host.run->state == RUN_COLLECTING)
		instance_pause(instance, time_ns);
	if (instance->plugin->abi.close)
		instance->plugin->abi.close(instance->state);
	release(instance);
}

void instance_turn_off(struct instance *instance, int64_t time_ns)
{
	struct host *host = &instance->host;
	if (!instance->is_open)
		return;
	instance->is_chosen = false;
	instance_close(instance, time_ns);
	journal_begin_gap(host->run->journal, &instance->gap, host->source, time_ns);
}

void instance_control(struct instance *instance, uint32_t command, int64_t time_ns)
{
	if (instance->is_open && instance->plugin->abi.control)
		instance->plugin->abi.control(instance->state, command, time_ns);
}

void instance_on_task(struct instance *instance, const struct target_event *event)
{
	if (instance->is_open)
		extensions_on_task(&instance->host, event);
}

static void note_failure(struct instance *instance, int err, int64_t now_ns)
{
	struct host *host = &instance->host;
	struct error note;
	error_format(&note,
		     "%s failed to collect (%s); it is retried, and the time until it succeeds is "
		     "a gap.",
		     instance->plugin->name, reason_for(host, err));
	journal_note(host->run->journal, NULL, note.text);
	journal_begin_gap(host->run->journal, &instance->gap, host->source, now_ns);
	tracks_suspend(host->run->tracks, host->source, now_ns);
}

static void collect(struct instance *instance, int64_t now_ns)
{
	instance->due_ns = FOREVER;
	if (!instance->is_open || !instance->plugin->abi.collect || !instance->period_ns)
		return;
	instance->host.reason.text[0] = '\0';
	int err = instance->plugin->abi.collect(instance->state, now_ns);
	instance->failures = err ? instance->failures + 1 : 0;
	if (instance->failures == 1)
		note_failure(instance, err, now_ns);
	else if (!err)
		journal_end_gap(instance->host.run->journal, &instance->gap, now_ns);

	int64_t period_ns = instance->period_ns;
	int64_t retry_ns = MIN(period_ns << MIN(instance->failures, 12U), LONGEST_RETRY_NS);
	if (period_ns && err)
		instance->due_ns = now_ns + MAX(retry_ns, period_ns);
	else if (period_ns)
		instance->due_ns = period_next_multiple_ns(period_ns, now_ns);
}

void instance_collect_early(struct instance *instance, int64_t now_ns)
{
	if (!instance->failures)
		collect(instance, now_ns);
}

int64_t instance_collect_if_due(struct instance *instance, int64_t now_ns)
{
	if (now_ns >= instance->due_ns)
		collect(instance, clock_now_ns());
	return instance->due_ns;
}

void instance_resume(struct instance *instance, int64_t time_ns)
{
	instance_control(instance, LANETOP_CONTROL_RESUME, time_ns);
	collect(instance, time_ns);
}

void instance_pause(struct instance *instance, int64_t time_ns)
{
	instance_collect_early(instance, time_ns);
	instance_control(instance, LANETOP_CONTROL_PAUSE, time_ns);
	tracks_suspend(instance->host.run->tracks, instance->host.source, time_ns);
}
