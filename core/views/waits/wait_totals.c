#include "views/waits/wait_totals.h"

#include "views/waits/call_sites.h"

#define ROW struct wait_row

struct wait_total wait_total_of(const struct wait *wait)
{
	return (struct wait_total){ .kind = wait->track->name,
				    .label = wait->row->label,
				    .address = wait->row->address,
				    .ns = wait_weighed_ns(wait),
				    .count = wait->count,
				    .threads = 1,
				    .max_ns = wait->to_ns - wait->from_ns };
}

static bool merge(struct wait_totals *totals, uint64_t detail, const struct wait_total *total)
{
	size_t before = totals->list.count;
	struct wait_total *sum =
		GROUP_FOR(&totals->list, hash_number(total->group, detail), *total);
	if (!sum || totals->list.count > before)
		return sum != NULL;
	sum->ns += total->ns;
	sum->count += total->count;
	sum->asleep_ns += total->asleep_ns;
	sum->borrowed_ns += total->borrowed_ns;
	sum->late_ns += total->late_ns;
	sum->max_ns = MAX(sum->max_ns, total->max_ns);
	sum->label = sum->label ? sum->label : total->label;
	sum->address = sum->address == total->address ? sum->address : 0;
	if (total->stack_ns > sum->stack_ns) {
		sum->stack = total->stack;
		sum->site = total->site;
		sum->purpose = total->purpose;
		sum->lock = total->lock;
		sum->stack_ns = total->stack_ns;
	}
	return true;
}

bool wait_totals_add(struct wait_totals *totals, const struct wait_total *total)
{
	return merge(totals, total->stack, total);
}

static int by_time(const void *left, const void *right)
{
	const struct wait_total *a = left;
	const struct wait_total *b = right;
	return a->ns != b->ns     ? ORDER(b->ns, a->ns)
	       : a->tid != b->tid ? ORDER(a->tid, b->tid)
				  : ORDER(a->address, b->address);
}

static bool is_built_lock(const struct wait_total *total)
{
	return total->lock.id && strcmp(total->kind, KIND_FILE_LOCK) != 0;
}

/* The holders of a lock are not told apart by their callers, since their shared code is to blame.
 */
static struct named_frame choose_site(const struct wait_totals *totals,
				      const struct site_forks *forks,
				      const struct wait_total *total)
{
	struct site_candidates candidates = site_candidates_of(&totals->reader);
	const char *kind = text_or_empty(total->kind);
	bool has_object =
		totals->is_of_holders || total->address || wait_kind_class(kind) != WAITS_OTHER;
	return candidates.frames[is_built_lock(total) ? site_past_wrappers(&candidates)
						      : site_forks_choose(forks, name_id(kind),
									  &candidates, has_object)];
}

static bool find_forks(struct wait_totals *totals, struct site_forks *forks)
{
	SCOPED(map_free) struct map seen = { 0 };
	VEC_EACH(total, &totals->list) {
		uint64_t kind = name_id(text_or_empty(total->kind));
		struct map_slot *slot = map_insert(&seen, hash_number(kind, total->stack));
		if (slot && slot->number++)
			continue;
		if (!slot || !stack_read(&totals->reader, total->stack))
			return false;
		struct site_candidates candidates = site_candidates_of(&totals->reader);
		if (!site_forks_add(forks, kind, &candidates))
			return false;
	}
	return true;
}

bool wait_totals_by_site(struct wait_totals *totals)
{
	SCOPED(site_forks_free) struct site_forks forks = { 0 };
	bool ok = find_forks(totals, &forks);
	struct wait_totals by_stack = { .list = totals->list };
	memset(&totals->list, 0, sizeof(totals->list));
	VEC_EACH(total, &by_stack.list) {
		ok = ok && stack_read(&totals->reader, total->stack);
		if (!ok || !stack_is_chosen(&totals->reader, true))
			continue;
		total->site = choose_site(totals, &forks, total);
		total->stack_ns = total->ns;
		ok = merge(totals, pair_key(total->site.function, (uint32_t)total->site.line),
			   total);
	}
	GROUPS_FREE(&by_stack.list);
	VEC_SORT(&totals->list, by_time);

	/* From here on, the index leads from each subject to its longest total. */
	map_free(&totals->list.index);
	for (size_t i = totals->list.count; ok && i--;)
		ok = map_set_pointer(&totals->list.index, totals->list.items[i].subject,
				     &totals->list.items[i]);
	return ok;
}

static uint64_t value_of_key(const struct wait_total *total, enum sort_key key)
{
	switch (key) {
	case KEY_COMM:
		return name_id(total->thread->def.name);
	case KEY_PID:
		return total->thread->process->def.id;
	case KEY_TID:
		return total->thread->def.id;
	case KEY_KIND:
		return name_id(total->kind);
	case KEY_OBJECT:
		return total->lock.id ? total->lock.id
		       : total->label ? total->label
				      : total->address;
	case KEY_SITE:
		return total->site.function;
	default:
		return 0;
	}
}

/* Waits for work never merge with other waits. */
bool wait_totals_by_keys(struct wait_totals *totals, const struct sort_keys *keys)
{
	struct wait_totals by_site = { .list = totals->list };
	SCOPED(map_free) struct map threads = { 0 };
	memset(&totals->list, 0, sizeof(totals->list));
	bool ok = true;
	VEC_EACH(total, &by_site.list) {
		total->group = total->purpose == PURPOSE_IDLE;
		for (size_t i = 0; i < keys->count; i++)
			total->group =
				hash_number(total->group, value_of_key(total, keys->keys[i]));
		size_t found = map_number(&totals->list.index, hash_number(total->group, 0));
		struct wait_total *sum = found ? &totals->list.items[found - 1] : NULL;
		size_t before = threads.count;
		ok = ok && map_insert(&threads, hash_number(total->group, total->thread->def.id));
		for (enum sort_key key = 0; sum && key < KEY_COUNT; key++)
			sum->mixed |= (unsigned)(value_of_key(sum, key) != value_of_key(total, key))
				      << key;
		if (sum)
			sum->threads += threads.count > before;
		ok = ok && merge(totals, 0, total);
	}
	GROUPS_FREE(&by_site.list);
	VEC_SORT(&totals->list, by_time);
	return ok;
}

void wait_totals_free(struct wait_totals *totals)
{
	stack_reader_free(&totals->reader);
	GROUPS_FREE(&totals->list);
}

/* Copies the stack that was read last to the table's memory. */
static struct call_path call_path_of(const struct stack_reader *reader, struct named_frame site,
				     struct table *table)
{
	SCOPED_VEC VEC(struct call_path_frame) frames = { 0 };
	struct call_path path = { .site = reader->stack.count };
	size_t own_depth = stack_depth_without_start_up(reader);
	VEC_EACH(frame, &reader->stack) {
		path.site =
			frame->function == site.function ? MIN(path.site, frames.count) : path.site;
		struct call_path_frame copy = {
			arena_copy_text(&table->memory, function_of(reader, *frame)->symbol),
			frames.count < own_depth && frame_is_own_code(frame->traits) &&
				!frame->traits.is_unnamed
		};
		table->failed |= !VEC_PUSH(&frames, copy);
	}
	if (frames.count)
		path.frames = arena_copy(&table->memory, frames.items,
					 frames.count * sizeof(*path.frames));
	path.depth = path.frames ? frames.count : 0;
	return path;
}

static void forget_mixed(ROW *row, unsigned mixed)
{
	row->task.pid = mixed >> KEY_PID & 1 ? UNKNOWN : row->task.pid;
	row->task.tid = mixed >> KEY_TID & 1 ? UNKNOWN : row->task.tid;
	row->task.comm = mixed >> KEY_COMM & 1 ? NULL : row->task.comm;
	row->kind = mixed >> KEY_KIND & 1 ? NULL : row->kind;
	row->object = mixed >> KEY_OBJECT & 1 ? NULL : row->object;
}

struct wait_row wait_totals_row(struct wait_totals *totals, const struct wait_total *total,
				struct table *table)
{
	struct stack_reader *reader = &totals->reader;
	struct arena *memory = &table->memory;
	struct label room;
	const char *object =
		total->lock.id ? total->lock.name
			       : object_name(reader->store, total->label, total->address, &room);
	struct wait_row row = { task_cells(total->thread),
				.kind = arena_copy_text(memory, total->kind),
				.object = arena_copy_text(memory, object),
				.address_value = total->address,
				.wait_ns = total->ns,
				.waits = llround(ceil(total->count)),
				.max_wait_ns = total->max_ns,
				.asleep_ns = total->asleep_ns,
				.threads = total->threads,
				.idle = total->purpose == PURPOSE_IDLE,
				.purpose = total->purpose,
				.wrapper = arena_copy_text(memory, total->lock.wrapper),
				.holder_waits_for =
					arena_copy_text(memory, total->lock.holder_waits_for),
				.share_pct = NAN,
				.holder_tid = UNKNOWN };
	forget_mixed(&row, total->mixed);
	if (total->address)
		row.address = arena_copy_text(memory, address_label(total->address).text);
	if (!total->stack || total->mixed >> KEY_SITE & 1 ||
	    !stack_read(reader, stack_without_kernel(reader->store, total->stack)))
		return row;
	SCOPED(buffer_free) struct buffer folded = { 0 };
	stack_fold(reader, &folded);
	row.path = call_path_of(reader, total->site, table);
	row.site = arena_copy_text(memory, function_of(reader, total->site)->symbol);
	row.line = frame_place(total->site, memory);
	row.stack = arena_copy_text(memory, folded.data);
	return row;
}

void wait_table_mark_figures(const struct store *store, const struct query *query,
			     struct table *table)
{
	TABLE_MARK_ESTIMATED(table, waits_are_estimated(store, query, table), AT(wait_ns),
			     AT(waits), AT(max_wait_ns));
}

void wait_totals_note_borrowed(const struct wait_totals *totals, struct table *table)
{
	int64_t borrowed_ns = 0;
	int64_t all_ns = 0;
	VEC_EACH(total, &totals->list) {
		borrowed_ns += total->borrowed_ns;
		all_ns += total->ns;
	}
	if (borrowed_ns <= all_ns / 20)
		return;
	TABLE_MARK_ESTIMATED(table, true, AT(site));
	table_note(table,
		   "%.0f%% of this time came too fast for stacks, so it is shown with the call "
		   "site of an earlier, similar wait; raise locks.stacks.",
		   100 * (double)borrowed_ns / (double)all_ns);
}
