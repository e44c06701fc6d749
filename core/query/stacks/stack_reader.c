#include "query/stacks/stack_reader.h"

#include "base/names/name_parts.h"
#include "base/text.h"
#include "query/stacks/code_ref.h"
#include "query/stacks/stripped_note.h"
#include "query/stacks/unsampled.h"

/* This is more than any unwinder gives. A damaged file could claim millions. */
#define DEEPEST_STACK 16384
#define HOT_MODULE_PERCENT 2
/* Nearly every program has some time in the C library, whose inlined functions seldom help. */
#define HOT_SYSTEM_LIBRARY_PERCENT 20
#define HOT_LEAF_PERCENT 1

/*
 * Names can be long, and many locations share them, so a name is hashed only once for each pointer.
 */
static bool find_function(struct stack_reader *reader, const char *dso_path, const char *symbol,
			  struct named_frame *frame)
{
	struct map_slot *known =
		map_insert(&reader->by_pointers,
			   hash_number(hash_number(0, (uintptr_t)dso_path), (uintptr_t)symbol));
	if (known && !known->number) {
		struct function new = { dso_path, symbol, name_id(dso_path),
					.symbol_id = name_id(symbol) };
		new.chosen = filter_has_code(&reader->query->filter, dso_path, new.symbol_id);
		const struct function *function =
			GROUP_FOR(&reader->functions, hash_number(new.dso_id, new.symbol_id), new);
		known->number = function ? (uint64_t)(function - reader->functions.items) + 1 : 0;
	}
	frame->function = known ? (uint32_t)known->number - 1 : 0;
	return known && known->number;
}

static bool push_named(struct stack_reader *reader, const char *module, const char *name)
{
	struct named_frame frame = { .traits.is_unnamed = true };
	return find_function(reader, module, name, &frame) && VEC_PUSH(&reader->stack, frame);
}

static bool push_placeholder(struct stack_reader *reader, const char *name)
{
	return push_named(reader, name, name);
}

static struct code_ref code_of(struct stack_reader *reader, struct location location)
{
	const struct code_ref *known =
		GROUP_FOR(&reader->modules, location.module,
			  code_ref_of_module(reader->store, location.module));
	return code_ref_at(known ? *known : code_ref_of_module(reader->store, location.module),
			   location);
}

struct code_ref stack_frame_code(struct stack_reader *reader, struct named_frame frame)
{
	struct location location = store_location(reader->store, frame.location);
	struct code_ref code = code_of(reader, location);
	if (module_role_has_lines(store_module(reader->store, location.module).role))
		code.id = "";
	return code;
}

/*
 * Asks the module's files for a location's lines, its inlined functions and its name. Returns NULL
 * if the query does not need them.
 */
static const struct source_sites *look_up(const struct stack_reader *reader,
					  struct location location, const struct code_ref *code)
{
	const struct query *query = reader->query;
	bool is_about_names =
		code->unnamed || code->is_shared || code->wants_callee || code->wants_spin;
	if (!query->sources ||
	    module_role_has_lines(store_module(reader->store, location.module).role) ||
	    (query->no_inline && !is_about_names && reader->effort != EFFORT_FULL))
		return NULL;
	bool is_hot = reader->effort == EFFORT_CHEAP && !query->no_inline &&
		      map_find(&reader->hot_modules, location.module);
	return sources_find(query->sources, code, is_hot ? EFFORT_FULL : reader->effort,
			    query->misses);
}

static const char *find_callee(struct stack_reader *reader, uint32_t caller)
{
	struct location location = store_location(reader->store, caller);
	struct code_ref code = code_of(reader, location);
	code.wants_callee = true;
	const struct source_sites *found = look_up(reader, location, &code);
	return found ? found->callee : NULL;
}

/* Appends the frames of a location. `caller` is the calling location if that matters, or else 0. */
static bool name_location(struct stack_reader *reader, uint32_t id, uint32_t caller)
{
	struct location location = store_location(reader->store, id);
	const char *name = store_function_name(reader->store, location.name);
	struct code_ref code = code_of(reader, location);
	const char *path = code.path;
	struct module_def module = store_module(reader->store, location.module);
	/* A name such as "libz.so.1+0x4a20" shows that the file could be read. */
	code.was_searched = code.unnamed && !reader->store->is_from_file && *name &&
			    strcmp(name, NAME_UNKNOWN) != 0;
	code.is_shared = location.traits.has_shared_name;
	code.called_as = caller ? find_callee(reader, caller) : NULL;
	code.wants_spin = map_find(&reader->hot_leaves, id) != NULL;
	const struct source_sites *found = look_up(reader, location, &code);
	bool spins = found && found->spins;
	found = found && found->count ? found : NULL;
	size_t count = found ? found->count : 1;
	const struct source_site *real = found ? &found->items[count - 1] : NULL;
	reader->has_jit |=
		location.traits.kind == FRAME_JIT || location.traits.kind == FRAME_INTERPRETED;
	for (size_t i = reader->query->no_inline ? count - 1 : 0; i < count; i++) {
		struct source_site source = found ? found->items[i] : (struct source_site){ 0 };
		struct named_frame frame = { 0,
					     source.line,
					     source.file,
					     source.name ? source.traits : location.traits,
					     real && real->name ? real->traits.has_shared_name
								: code.is_shared,
					     i + 1 == count,
					     .location = id };
		const char *symbol = source.name ? source.name : *name ? name : NAME_UNKNOWN;
		frame.traits.is_inlined = !frame.is_last || location.traits.is_inlined;
		frame.traits.is_runtime_own = location.traits.is_runtime_own;
		if (module_role_has_lines(module.role) &&
		    (frame.line = managed_offset_line(location.offset)))
			frame.file = location.traits.is_managed
					     ? path
					     : store_string(reader->store, module.build_id);
		frame.traits.is_overhead |= spins;
		if (!find_function(reader, *path ? path : NAME_UNKNOWN, symbol, &frame) ||
		    !VEC_PUSH(&reader->frames, frame))
			return false;
	}
	return true;
}

/* Returns the innermost frame of a location, or NULL if memory ran out. */
static const struct named_frame *frames_of(struct stack_reader *reader, uint32_t id)
{
	uint32_t *first = pages_find(&reader->by_location, id);
	if (first && *first)
		return &reader->frames.items[*first - 1];
	size_t index = reader->frames.count;
	/* A damaged file can use any id, and all that have no definition look alike. */
	id = id < pages_end(&reader->store->locations) ? id : 0;
	reader->by_location.item_bytes = sizeof(*first);
	first = pages_insert(&reader->by_location, &reader->pool, id);
	if (!first || (!*first && !name_location(reader, id, 0)))
		return NULL;
	*first = *first ? *first : (uint32_t)index + 1;
	return &reader->frames.items[*first - 1];
}

/* Does the same for code that several functions share. Its caller may tell which one ran. */
static const struct named_frame *shared_frames_of(struct stack_reader *reader, uint32_t id,
						  uint32_t caller)
{
	size_t first = map_number(&reader->by_caller, pair_key(caller, id));
	if (!first) {
		first = reader->frames.count + 1;
		if (!name_location(reader, id, caller) ||
		    !map_set_number(&reader->by_caller, pair_key(caller, id), first))
			return NULL;
	}
	return &reader->frames.items[first - 1];
}

static bool push_location(struct stack_reader *reader, uint32_t id, struct node node)
{
	const struct named_frame *frame = frames_of(reader, node.location);
	if (frame && frame->is_shared)
		frame = shared_frames_of(reader, node.location,
					 store_node(reader->store, node.parent).location);
	for (; frame && VEC_PUSH(&reader->stack, *frame); frame++) {
		VEC_LAST(&reader->stack)->node = id;
		if (frame->is_last)
			return true;
	}
	return false;
}

static bool has_managed_frame(const struct store *store, uint32_t stack)
{
	for (size_t depth = 0; stack && depth < DEEPEST_STACK; depth++) {
		struct node node = store_node(store, stack);
		if (store_location(store, node.location).traits.is_managed)
			return true;
		stack = node.parent;
	}
	return false;
}

size_t stack_depth_without_start_up(const struct stack_reader *reader)
{
	size_t depth = reader->stack.count;
	while (depth && reader->stack.items[depth - 1].traits.may_be_start_up)
		depth--;
	bool has_user_code = depth && reader->stack.items[depth - 1].traits.kind != FRAME_KERNEL;
	return has_user_code ? depth : reader->stack.count;
}

static bool is_hidden(const struct stack_reader *reader, struct node node)
{
	bool hides_runtime = reader->hides_runtime;
	bool hides_inlined = reader->query->no_inline && node.parent;
	if (!hides_runtime && !hides_inlined)
		return false;
	struct frame_traits traits = store_location(reader->store, node.location).traits;
	return (hides_runtime && traits.is_runtime_own) || (hides_inlined && traits.is_inlined);
}

/* A node has a higher id than its parent, so one pass finds the first that both stacks have. */
static bool push_nodes(struct stack_reader *reader, uint32_t stack)
{
	const named_frame_list *earlier = &reader->earlier;
	for (size_t at = 0; stack;) {
		while (at < earlier->count && earlier->items[at].node - 1 >= stack)
			at++;
		size_t rest = earlier->count - at;
		if (rest && earlier->items[at].node == stack &&
		    reader->stack.count + rest < DEEPEST_STACK)
			return VEC_APPEND(&reader->stack, &earlier->items[at], rest);
		struct node node = store_node(reader->store, stack);
		if (!node.location || reader->stack.count >= DEEPEST_STACK)
			return push_placeholder(reader, NAME_TRUNCATED);
		if (!is_hidden(reader, node) && !push_location(reader, stack, node))
			return false;
		stack = node.parent;
	}
	return true;
}

static bool push_stack(struct stack_reader *reader, uint32_t stack)
{
	if (stack == UNSAMPLED_STACK || !store_node(reader->store, stack).location)
		return push_placeholder(reader,
					stack == UNSAMPLED_STACK ? NAME_UNSAMPLED : NAME_UNKNOWN);
	bool hides_runtime = reader->store->has_managed_code && !reader->query->runtime_frames &&
			     has_managed_frame(reader->store, stack);
	if (hides_runtime != reader->hides_runtime)
		reader->earlier.count = 0;
	reader->hides_runtime = hides_runtime;
	if (!push_nodes(reader, stack))
		return false;
	reader->earlier.count = 0;
	if (reader->stack.count < DEEPEST_STACK &&
	    !VEC_APPEND(&reader->earlier, reader->stack.items, reader->stack.count))
		return false;
	if (reader->query->without_start_up)
		reader->stack.count = stack_depth_without_start_up(reader);
	return true;
}

bool stack_read(struct stack_reader *reader, uint32_t stack)
{
	reader->stack.count = 0;
	return push_stack(reader, stack);
}

uint32_t stack_without_kernel(const struct store *store, uint32_t stack)
{
	for (struct node node; (node = store_node(store, stack)).parent &&
			       store_location(store, node.location).traits.kind == FRAME_KERNEL;)
		stack = node.parent;
	return stack;
}

static const char *placeholder_of_wait(const char *kind)
{
	static const char *const names[] = { "[mutex]",     "[rwlock]", "[condvar]", "[semaphore]",
					     "[join]",      "[io]",     "[poll]",    "[sleep]",
					     "[file_lock]", "[gil]" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strlen(kind) + 2 == strlen(names[i]) &&
		    strncmp(names[i] + 1, kind, strlen(kind)) == 0)
			return names[i];
	return "[wait]";
}

bool stack_read_weighed(struct stack_reader *reader, const struct weighed_stack *weighed)
{
	if (!weighed->wait)
		return stack_read(reader, weighed->stack);
	/* The kernel's frames tell one kind of I/O from another, but are the same for all locks. */
	bool needs_kernel = strcmp(weighed->wait, "io") == 0 || strcmp(weighed->wait, "other") == 0;
	uint32_t stack =
		needs_kernel ? weighed->stack : stack_without_kernel(reader->store, weighed->stack);
	reader->stack.count = 0;
	const char *kind = placeholder_of_wait(weighed->wait);
	return push_named(reader, kind, weighed->wait_name ? weighed->wait_name : kind) &&
	       push_stack(reader, stack);
}

static bool stack_has(const struct stack_reader *reader, const struct id_set *entry)
{
	VEC_EACH(frame, &reader->stack)
		if (id_entry_has(entry, function_of(reader, *frame)->symbol_id))
			return true;
	return false;
}

/* An inlined leaf also counts as the functions that it was inlined into. */
bool stack_is_chosen(const struct stack_reader *reader, bool by_any_frame)
{
	EACH_ID(entry, reader->query->filter.on_stack)
		if (!stack_has(reader, entry))
			return false;
	VEC_EACH(frame, &reader->stack) {
		if (function_of(reader, *frame)->chosen)
			return true;
		if (!by_any_frame && !frame->traits.is_inlined)
			break;
	}
	return false;
}

enum {
	RANK_NONE,
	RANK_LIBRARY,
	RANK_LINKED_IN,
	RANK_OWN,
	RANK_MANAGED,
	RANK_MANAGED_OWN
};

/*
 * A higher rank makes a better call site. Runtime code that is linked into the program ranks
 * low, but counts, because the program's own code may have been inlined into it, as into a C++
 * template. A managed program is known by its managed frames, and not by its native libraries.
 */
static int rank_as_call_site(const struct stack_reader *reader, struct named_frame frame)
{
	if (function_is_placeholder(function_of(reader, frame)) ||
	    frame.traits.kind == FRAME_KERNEL)
		return RANK_NONE;
	if (frame.traits.is_managed)
		return frame_is_own_code(frame.traits) ? RANK_MANAGED_OWN : RANK_MANAGED;
	if (frame_is_own_code(frame.traits))
		return RANK_OWN;
	return frame.traits.is_linked_in && !frame.traits.may_be_start_up ? RANK_LINKED_IN
									  : RANK_LIBRARY;
}

const struct named_frame *stack_call_site(const struct stack_reader *reader)
{
	const struct named_frame *best = reader->stack.items;
	int best_rank = RANK_NONE;
	int highest = reader->store->has_managed_code ? RANK_MANAGED_OWN : RANK_OWN;
	for (const struct named_frame *frame = best;
	     frame <= VEC_LAST(&reader->stack) && best_rank < highest; frame++) {
		int rank = rank_as_call_site(reader, *frame);
		best = rank > best_rank ? frame : best;
		best_rank = MAX(rank, best_rank);
	}
	return best;
}

/*
 * The search ends at the program's own code. If a spin lock is further out than that, it has called
 * a function that does real work, and the time is not overhead.
 */
const struct named_frame *stack_overhead_frame(const struct stack_reader *reader)
{
	const struct named_frame *overhead = NULL;
	VEC_EACH(frame, &reader->stack) {
		overhead = frame->traits.is_overhead ? frame : overhead;
		if (frame_is_own_code(frame->traits) && !frame->traits.is_inlined)
			break;
	}
	return overhead;
}

void stack_fold(const struct stack_reader *reader, struct buffer *out)
{
	for (size_t i = reader->stack.count; i--;) {
		size_t start = out->size;
		buffer_add_text(out, function_of(reader, reader->stack.items[i])->symbol);
		for (size_t at = start; at < out->size; at++)
			out->data[at] = (char)(out->data[at] == ';' ? ':' : out->data[at]);
		buffer_add_text(out, i ? ";" : "");
	}
}

const char *frame_place(struct named_frame frame, struct arena *arena)
{
	return frame.file ? arena_printf(arena, "%s:%d", text_base_name(frame.file), frame.line)
			  : NULL;
}

/* A module or a location is hot if it is the leaf of more than so many percent of the samples. */
static void mark_hot_code(struct stack_reader *reader)
{
	SCOPED(map_free) struct map of_modules = { 0 };
	SCOPED(map_free) struct map of_leaves = { 0 };
	uint64_t all = (uint64_t)reader->profile.samples;
	VEC_EACH(weighed, &reader->profile.stacks) {
		uint32_t leaf = store_node(reader->store, weighed->stack).location;
		struct location location = store_location(reader->store, leaf);
		bool is_system = location.traits.kind == FRAME_SYSTEM_LIBRARY &&
				 !location.traits.is_linked_in;
		uint64_t percent = is_system ? HOT_SYSTEM_LIBRARY_PERCENT : HOT_MODULE_PERCENT;
		struct map_slot *slot = map_insert(&of_modules, location.module);
		if (slot && (slot->number += (uint64_t)weighed->samples) * 100 > all * percent)
			map_insert(&reader->hot_modules, location.module);
		slot = weighed->wait ? NULL : map_insert(&of_leaves, leaf);
		if (slot &&
		    (slot->number += (uint64_t)weighed->samples) * 100 > all * HOT_LEAF_PERCENT)
			map_insert(&reader->hot_leaves, leaf);
	}
}

bool stack_reader_gather(struct stack_reader *reader, unsigned options)
{
	const struct query *query = reader->query;
	struct profile *profile = &reader->profile;
	profile_free(profile);
	*profile = (struct profile){ 0 };
	bool ok = profile_gather(reader->store, query, options & WALK_BY_THREAD, profile);
	mark_hot_code(reader);
	if (ok && options & WALK_UNSAMPLED)
		ok = profile_add_unsampled(reader->store, query, options & WALK_BY_THREAD, profile);
	/* If the note were first missed after the walk, the query would have to run once more. */
	if (query->sources && reader->effort != EFFORT_NONE)
		stripped_note_find(reader->store, query, profile);
	return ok;
}

bool stack_reader_walk(struct stack_reader *reader, unsigned options,
		       bool (*visit)(void *user, const struct weighed_stack *weighed), void *user)
{
	const struct query *query = reader->query;
	const struct profile *profile = &reader->profile;
	bool ok = stack_reader_gather(reader, options);
	/* After a miss the other stacks are still read, so that all they need is loaded at once. */
	for (size_t i = 0; ok && i < profile->stacks.count && !query_is_cancelled(query); i++) {
		const struct weighed_stack *weighed = &profile->stacks.items[i];
		ok = options & WALK_PLAIN_WAITS ? stack_read(reader, weighed->stack)
						: stack_read_weighed(reader, weighed);
		if (ok && visit && !query_will_repeat(query) &&
		    stack_is_chosen(reader, options & WALK_ANY_FRAME || query->children))
			ok = visit(user, weighed);
	}
	return ok;
}

void stack_reader_free(struct stack_reader *reader)
{
	profile_free(&reader->profile);
	GROUPS_FREE(&reader->functions);
	GROUPS_FREE(&reader->modules);
	VEC_FREE(&reader->frames);
	VEC_FREE(&reader->stack);
	VEC_FREE(&reader->earlier);
	pages_free(&reader->by_location, &reader->pool);
	map_free(&reader->by_caller);
	map_free(&reader->by_pointers);
	map_free(&reader->hot_modules);
	map_free(&reader->hot_leaves);
}
