/* Implements struct lanetop_host. lanetop/plugin.h describes each function. */
#include "scheduler/host.h"

#include <sys/epoll.h>

#include "base/option.h"
#include "base/system.h"
#include "ingest/sized.h"
#include "scheduler/extensions.h"

static int64_t now(const struct lanetop_host *host)
{
	(void)host;
	return clock_now_ns();
}

static uint32_t intern(const struct lanetop_host *host, const char *text)
{
	return journal_string(scheduler_of(host)->journal, text);
}

static uint32_t track(const struct lanetop_host *host, const struct lanetop_track *theirs)
{
	struct instance *instance = instance_of(host);
	struct lanetop_track wanted;
	sized_read(&wanted, sizeof(wanted), theirs);
	return tracks_declare(host_tracks(host), instance->source, &wanted);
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
		int err = tracks_emit(host_tracks(host), instance_of(host)->source, record);
		result = result ? result : err;
	}
	return result;
}

static void drop_watch(struct scheduler *scheduler, struct watch *watch)
{
	epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
	map_remove(&scheduler->watches, (uint32_t)watch->fd);
	free(watch);
}

static int32_t watch(const struct lanetop_host *host, int32_t fd,
		     void (*ready)(void *user, int32_t fd), void *user)
{
	struct scheduler *scheduler = scheduler_of(host);
	struct watch *entry = map_pointer(&scheduler->watches, (uint32_t)fd);
	if (entry)
		drop_watch(scheduler, entry);
	if (!ready)
		return 0;
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	if (epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_ADD, fd, &event) != 0)
		return error_code();
	entry = map_find_or_allocate(&scheduler->watches, (uint32_t)fd, sizeof(*entry));
	if (entry)
		*entry = (struct watch){ instance_of(host), fd, ready, user };
	else
		epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	return entry ? 0 : -ENOMEM;
}

void host_drop_watches(struct instance *instance)
{
	MAP_EACH_POINTER(struct watch, entry, &instance->scheduler->watches)
		if (entry->instance == instance)
			drop_watch(instance->scheduler, entry);
}

static void set_period(const struct lanetop_host *host, int64_t period_ns)
{
	struct instance *instance = instance_of(host);
	instance->period_ns = period_ns > 0 ? CLAMP(period_ns, MS, SECOND * 86400) : 0;
	instance->due_ns = period_ns > 0 ? clock_now_ns() + instance->period_ns : FOREVER;
}

static const struct lanetop_option *find_option(const struct instance *instance, const char *name,
						const char **value)
{
	for (size_t i = 0; i < instance->values.count; i++)
		if (strcmp(instance->plugin->options.items[i].name, name) == 0) {
			*value = instance->values.items[i];
			return &instance->plugin->options.items[i];
		}
	return NULL;
}

static const char *option_text(const struct lanetop_host *host, const char *name)
{
	const char *value = "";
	find_option(instance_of(host), name, &value);
	return value;
}

static int64_t option_number(const struct lanetop_host *host, const char *name)
{
	const char *value;
	const struct lanetop_option *option = find_option(instance_of(host), name, &value);
	int64_t number = 0;
	if (option)
		option_parse(option, value, &number, &(struct error){ 0 });
	return number;
}

static void note(const struct lanetop_host *host, const char *role, const char *text)
{
	journal_note(scheduler_of(host)->journal, role, text);
}

static void explain(const struct lanetop_host *host, const char *reason)
{
	error_format(&instance_of(host)->reason, "%s", reason ? reason : "");
}

const struct lanetop_host host_table = {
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
	.extension = extension_find,
};
