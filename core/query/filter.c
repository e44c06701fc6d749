#include "query/filter.h"

#include "base/text.h"

static bool prepend(struct arena *arena, const struct id_set **set, struct id_set entry)
{
	entry.next = *set;
	const struct id_set *copy = arena_copy(arena, &entry, sizeof(entry));
	*set = copy ? copy : *set;
	return copy != NULL;
}

bool id_set_add_range(struct arena *arena, const struct id_set **set, uint64_t first, uint64_t last)
{
	return prepend(arena, set, (struct id_set){ .first = first, .last = last });
}

bool id_set_add(struct arena *arena, const struct id_set **set, uint64_t id)
{
	return id_set_add_range(arena, set, id, id);
}

bool id_set_add_names(struct arena *arena, const struct id_set **set, const char *argument,
		      const char *separator)
{
	char part[PATH_MAX];
	const struct id_set *before = *set;
	uint64_t whole = name_id(argument);
	while (text_split(&argument, separator, part, sizeof(part))) {
		uint64_t id = name_id(part);
		if (!prepend(arena, set, (struct id_set){ NULL, id, id, id == whole ? 0 : whole }))
			return false;
	}
	return *set != before || id_set_add(arena, set, whole);
}

bool id_set_add_objects(struct arena *arena, const struct id_set **set, const char *argument)
{
	char part[PATH_MAX];
	bool ok = id_set_add_names(arena, set, argument, ";");
	while (ok && text_split(&argument, ";", part, sizeof(part))) {
		char *end;
		uint64_t address = strtoull(part, &end, 16);
		ok = strncmp(part, "0x", 2) != 0 || *end || id_set_add(arena, set, address);
	}
	return ok;
}

static bool store_has_name(const struct store *store, uint64_t id)
{
	for (uint64_t string = 1; string < pages_end(&store->strings); string++)
		if (name_id(store_function_name(store, (uint32_t)string)) == id)
			return true;
	return false;
}

static const struct id_set *prefer_whole_names(const struct id_set *set, const struct store *store,
					       struct arena *arena)
{
	const struct id_set *preferred = NULL;
	uint64_t whole = 0;
	bool is_name = false;
	EACH_ID(entry, set) {
		if (entry->whole != whole)
			is_name = (whole = entry->whole) && store_has_name(store, whole);
		prepend(arena, &preferred,
			is_name ? (struct id_set){ .first = whole, .last = whole } : *entry);
	}
	return preferred;
}

void filter_prefer_whole_names(struct filter *filter, const struct store *store,
			       struct arena *arena)
{
	filter->functions = prefer_whole_names(filter->functions, store, arena);
	filter->on_stack = prefer_whole_names(filter->on_stack, store, arena);
	filter->wait_objects = prefer_whole_names(filter->wait_objects, store, arena);
}

static bool set_has(const struct id_set *set, uint64_t id)
{
	EACH_ID(entry, set)
		if (id_entry_has(entry, id))
			return true;
	return false;
}

static bool set_allows(const struct id_set *set, uint64_t id)
{
	return !set || set_has(set, id);
}

void filter_describe(struct filter *filter, const char *words, struct arena *arena)
{
	const char *before = filter->description;
	if (words)
		filter->description = arena_printf(arena, "%s%s%s", before ? before : "",
						   before ? ", " : "", words);
}

struct filter filter_of_tasks(const struct filter *filter)
{
	return (struct filter){ .process_ids = filter->process_ids,
				.thread_ids = filter->thread_ids,
				.thread_names = filter->thread_names,
				.tasks = filter->tasks,
				.task_count = filter->task_count };
}

bool filter_has_tasks(const struct filter *filter)
{
	return filter->process_ids || filter->thread_ids || filter->thread_names ||
	       filter->task_count;
}

bool filter_has_task(const struct filter *filter, const struct task *task)
{
	bool chosen = !filter->task_count;
	for (size_t i = 0; i < filter->task_count; i++)
		chosen |= filter->tasks[i] == task->def.id ||
			  filter->tasks[i] == task->process->def.id;
	return chosen && set_allows(filter->process_ids, (uint64_t)task->def.pid) &&
	       set_allows(filter->thread_ids, (uint64_t)task->def.tid) &&
	       filter_has_thread_name(filter, task->def.name);
}

bool filter_has_thread_name(const struct filter *filter, const char *name)
{
	return !filter->thread_names || set_has(filter->thread_names, name_id(name));
}

bool filter_has_cpu(const struct filter *filter, int cpu)
{
	return !filter->cpus || cpus_has(filter->cpus, cpu);
}

bool filter_has_code(const struct filter *filter, const char *module_path, uint64_t function_id)
{
	return set_allows(filter->functions, function_id) &&
	       (!filter->modules || set_has(filter->modules, name_id(module_path)) ||
		set_has(filter->modules, name_id(text_base_name(module_path))));
}

bool filter_has_object(const struct filter *filter, const struct store *store,
		       const struct row *row)
{
	return set_allows(filter->wait_objects, row->address) ||
	       set_has(filter->wait_objects, name_id(store_string(store, row->label)));
}
