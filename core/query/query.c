#include "query/query.h"

#include "base/text.h"
#include "symbols/sources.h"

bool sort_keys_have(const struct sort_keys *sort, enum sort_key key)
{
	for (size_t i = 0; i < sort->count; i++)
		if (sort->keys[i] == key)
			return true;
	return false;
}

struct sort_keys sort_keys_among(const struct sort_keys *sort, unsigned set)
{
	struct sort_keys among = { .count = 0 };
	for (size_t i = 0; i < sort->count; i++)
		if (set >> sort->keys[i] & 1)
			among.keys[among.count++] = sort->keys[i];
	return among;
}

bool sort_keys_have_task(const struct sort_keys *sort)
{
	return sort_keys_among(sort, KEYS_OF_TASKS).count > 0;
}

int sort_keys_parse(const char *text, struct sort_keys *sort, struct error *error)
{
	static const char *const names[KEY_COUNT] = { "comm", "pid",  "tid",    "dso", "symbol",
						      "line", "kind", "object", "site" };
	char name[64] = "";
	sort->count = 0;
	while (text_split(&text, ",", name, sizeof(name))) {
		enum sort_key key = 0;
		while (key < KEY_COUNT && strcmp(names[key], name) != 0)
			key++;
		if (key == KEY_COUNT)
			break;
		if (!sort_keys_have(sort, key))
			sort->keys[sort->count++] = key;
	}
	if (name[0] || !sort->count)
		return error_set(error, -EUSAGE,
				 "unknown sort key '%s'; use comm, pid, tid, dso, symbol or line, "
				 "and for waits also kind, object or site",
				 name);
	return 0;
}

static const struct {
	const char *word, *plural;
	enum instance_kind kind;
} instance_words[] = {
	{ "marker", "markers", INSTANCES_MARKERS },
	{ "syscall", "syscalls", INSTANCES_SYSCALLS },
	{ "wait", "waits", INSTANCES_WAITS },
	{ "frame", "frames", INSTANCES_FRAMES },
	{ "all", "all", INSTANCES_ALL },
	{ "probe", "probes", INSTANCES_MARKERS },
};

const char *instance_kind_name(enum instance_kind kind)
{
	return instance_words[kind].word;
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && strncmp(text, word, length) == 0;
}

struct instance_choice instance_choice_parse(const char *text)
{
	size_t length = strcspn(text, ":");
	const char *name = text[length] && text[length + 1] ? text + length + 1 : NULL;
	bool is_scope = name && *name == ':'; /* as in the C++ name frame::draw */
	for (size_t i = 0; !is_scope && i < COUNT_OF(instance_words); i++)
		if (is_word(text, length, instance_words[i].word) ||
		    is_word(text, length, instance_words[i].plural))
			return (struct instance_choice){ instance_words[i].kind, name };
	return (struct instance_choice){ INSTANCES_MARKERS, text };
}

struct query query_clip(const struct store *store, const struct query *query)
{
	struct query clipped = *query;
	clipped.from_ns = CLAMP(query->from_ns, store->begin_ns, store->end_ns);
	clipped.to_ns = CLAMP(query->to_ns, clipped.from_ns, store->end_ns);
	return clipped;
}

struct query query_of_threads(const struct query *query)
{
	struct query of_threads = *query;
	of_threads.filter = filter_of_tasks(&query->filter);
	of_threads.limit = 0;
	return of_threads;
}

struct query query_on_cpu(const struct query *query)
{
	struct query on_cpu = *query;
	on_cpu.event = query_is_off_cpu(query) ? NULL : query->event;
	return on_cpu;
}

bool query_is_off_cpu(const struct query *query)
{
	return query->event &&
	       (strcmp(query->event, EVENT_OFF_CPU) == 0 || strcmp(query->event, EVENT_BOTH) == 0);
}

bool query_will_repeat(const struct query *query)
{
	return query->may_repeat && query->misses->count;
}

bool query_has_task(const struct query *query, const struct task *task)
{
	return task->def.start_ns < query->to_ns && task->def.end_ns >= query->from_ns &&
	       filter_has_task(&query->filter, task);
}

bool query_has_track(const struct query *query, const struct track *track)
{
	return track->task ? query_has_task(query, track->task) : !filter_has_tasks(&query->filter);
}
