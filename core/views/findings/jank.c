/*
 * Finds janky frames, and their cause: what the program did in them, compared with the usual
 * frames.
 */
#include "query/splice.h"
#include "query/tracks.h"
#include "views/cpu/hotspots.h"
#include "views/findings/rule.h"
#include "views/graphics/rendered_frames.h"
#include "views/latency/markers.h"

/* A cause must explain this much of the time by which the frames were late. */
#define CAUSE_SHARE 0.4
/* Code is new in the janky frames if a usual frame has at most this share of its time in one of
 * them. */
#define SHARE_OF_NEW_CODE 0.02
/* Code with this share of the usual frames' samples, such as main, is not new, however short they
 * are. */
#define USUAL_CODE_PCT 10
#define FEWEST_SAMPLES_OF_CAUSE 4
/* A janky frame is seen, however little of the time it takes. */
#define LEAST_RANK_PCT 50
/* The rows of each compared frame must be copied, so only about this many usual frames are used. */
#define MOST_USUAL_FRAMES 200

/* The janky frames, or the usual ones. */
struct frame_set {
	size_t count;
	double ns, gpu_ns;
	struct splice splice;
};

struct jank {
	struct findings *findings;
	struct frame_set janky, usual;
	const struct rendered_frame *worst;
	/* The number of janky frames divided by the number of usual frames that are compared. */
	double scale;
	double late_ns; /* how much longer the janky frames took than that many usual ones */
};

/*
 * Runs a view on both sets of frames, and fills `janky`. Returns the row of that table whose time,
 * at `ns_offset`, has grown the most; or NULL if no row explains enough. `identify` gives the key
 * by which the rows of the two tables are matched.
 */
static const void *find_growth(const struct jank *jank, const struct view *view, size_t ns_offset,
			       uint64_t (*identify)(const void *row), struct table *janky)
{
	SCOPED(table_free) struct table usual = { 0 };
	SCOPED(map_free) struct map usual_rows = { 0 };
	const void *best = NULL;
	double most_ns = CAUSE_SHARE * jank->late_ns;
	view->run(jank->janky.splice.store, &jank->janky.splice.query, janky);
	view->run(jank->usual.splice.store, &jank->usual.splice.query, &usual);
	bool ok = !table_failed(janky) && !table_failed(&usual);
	int column = table_column_at(janky, ns_offset);
	for (size_t row = usual.row_count; ok && row--;)
		ok = map_set_number(&usual_rows, identify(table_row(&usual, row)),
				    (uint64_t)table_cell(&usual, row, column).integer);
	for (size_t row = 0; ok && row < janky->row_count; row++) {
		double usual_ns = (double)map_number(&usual_rows, identify(table_row(janky, row)));
		double ns = table_number(janky, row, column) - jank->scale * usual_ns;
		best = ns > most_ns ? table_row(janky, row) : best;
		most_ns = fmax(most_ns, ns);
	}
	jank->findings->table->failed |= !ok;
	return best;
}

static void say_share(const struct jank *jank, const char *verb, double ns)
{
	SAY(jank->findings, " %s %.0f%% of %s time", verb, percent(ns, jank->janky.ns),
	    jank->janky.count == 1 ? "its" : "their");
}

static uint64_t identify_function(const void *row)
{
	return code_key_hash(&((const struct hotspot_row *)row)->code);
}

static bool say_growing_function(const struct jank *jank)
{
	SCOPED(table_free) struct table table = { 0 };
	const struct hotspot_row *row =
		find_growth(jank, &view_hotspots, offsetof(struct hotspot_row, self),
			    identify_function, &table);
	bool found = row && row->samples >= FEWEST_SAMPLES_OF_CAUSE &&
		     hotspots_weight_column(&table).type == COLUMN_DURATION;
	if (found) {
		say_function(jank->findings, "; ", row->code.symbol);
		say_share(jank, "takes", (double)row->self);
	}
	return found;
}

/* Finds the functions that hardly run in the usual frames, with their callees. */
static bool find_new_functions(const struct jank *jank, struct map *new_functions)
{
	SCOPED(table_free) struct table janky = { 0 };
	SCOPED(table_free) struct table usual = { 0 };
	struct query with_callers = jank->janky.splice.query;
	with_callers.children = true;
	view_hotspots.run(jank->janky.splice.store, &with_callers, &janky);
	with_callers.to_ns = jank->usual.splice.query.to_ns;
	view_hotspots.run(jank->usual.splice.store, &with_callers, &usual);
	bool ok = !table_failed(&janky) && !table_failed(&usual);
	EACH_ROW(const struct hotspot_row, row, &janky)
		if (hotspots_weight_column(&janky).type == COLUMN_DURATION &&
		    (double)row->total >= CAUSE_SHARE * jank->late_ns)
			ok &= map_set_number(new_functions, name_id(row->code.symbol),
					     (uint64_t)row->total);
	EACH_ROW(const struct hotspot_row, row, &usual) {
		uint64_t id = name_id(row->code.symbol);
		if (row->total_pct >= USUAL_CODE_PCT ||
		    jank->scale * (double)row->total >
			    SHARE_OF_NEW_CODE * (double)map_number(new_functions, id))
			map_remove(new_functions, id);
	}
	return ok;
}

/* Picks the outermost new function, if possible one with a name. */
static bool pick_new_function(const struct stack_reader *reader, const void *new_functions,
			      struct chain *chain)
{
	const struct named_frame *best = NULL;
	VEC_EACH(frame, &reader->stack) {
		const struct function *function = function_of(reader, *frame);
		if (map_find(new_functions, function->symbol_id) &&
		    frame->traits.kind != FRAME_KERNEL && !function_is_placeholder(function) &&
		    !frame->traits.may_be_start_up &&
		    (!best || best->traits.is_unnamed || !frame->traits.is_unnamed))
			best = frame;
	}
	if (best)
		chain->functions[chain->length++] = best->function;
	return best && !stack_overhead_frame(reader);
}

/* In a stripped program, the library that a function spends its time in says more than its name. */
static void say_top_module(const struct jank *jank, uint64_t function_id)
{
	SCOPED(table_free) struct table table = { 0 };
	struct query inside = jank->janky.splice.query;
	inside.sort = (struct sort_keys){ { KEY_DSO }, 1 };
	inside.filter.on_stack = &(struct id_set){ .first = function_id, .last = function_id };
	view_hotspots.run(jank->janky.splice.store, &inside, &table);
	jank->findings->table->failed |= table_failed(&table);
	const struct hotspot_row *top = table_row(&table, 0);
	if (top && top->self_pct > 50 && strstr(top->code.dso, ".so"))
		SAY(jank->findings, ", mostly in %s", top->code.dso);
}

/* Work such as compiling a shader is spread over many functions, so only their caller shows it. */
static bool say_new_code(const struct jank *jank)
{
	SCOPED(map_free) struct map new_functions = { 0 };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { jank->janky.splice.store, &jank->janky.splice.query,
				       .effort = EFFORT_CHEAP };
	struct culprits culprits = { 0 };
	if (!jank->usual.count)
		return false;
	jank->findings->table->failed |=
		!find_new_functions(jank, &new_functions) ||
		!stack_reader_walk(&reader, 0, NULL, NULL) ||
		!culprits_find(&reader, pick_new_function, &new_functions, &culprits);
	if (culprits.samples < FEWEST_SAMPLES_OF_CAUSE ||
	    culprits.first_weight < CAUSE_SHARE * jank->late_ns)
		return false;
	say_chain(jank->findings, "; ", &reader, &culprits.chain);
	SAY(jank->findings, ", which usual frames hardly run,");
	say_share(jank, "takes", culprits.first_weight);
	say_top_module(jank, reader.functions.items[culprits.chain.functions[0]].symbol_id);
	return true;
}

static uint64_t identify_wait(const void *row)
{
	const struct wait_row *wait = row;
	return hash_text(hash_text(name_id(text_or_empty(wait->kind)), text_or_empty(wait->object)),
			 text_or_empty(wait->site));
}

/* An idle thread also waits longer in a long frame, so only the thread that draws is looked at. */
static void say_growing_wait(struct jank *jank)
{
	const struct task *thread =
		thread_last_with(jank->findings->store, jank->worst->tid, jank->worst->end_ns);
	if (!thread)
		return;
	struct jank of_thread = *jank;
	SCOPED(table_free) struct table table = { 0 };
	of_thread.janky.splice.query.filter = of_thread.usual.splice.query.filter =
		(struct filter){ .tasks = &thread->def.id, .task_count = 1 };
	const struct wait_row *row = find_growth(
		&of_thread, &view_waits, offsetof(struct wait_row, wait_ns), identify_wait, &table);
	if (row) {
		SAY(jank->findings, "; %s waits for %s", thread->def.name,
		    row->object ? row->object : "something");
		say_function(jank->findings, " in ", row->site);
		say_share(jank, "for", (double)row->wait_ns);
	}
}

static uint64_t identify_marker(const void *row)
{
	const struct marker_row *marker = row;
	return hash_text(marker->is_instant, text_or_empty(marker->name));
}

static void say_causes(struct jank *jank)
{
	struct findings *findings = jank->findings;
	size_t before = findings->text.size;
	/* Android also calls a frame janky that was as quick as the others, but was shown late. */
	if (jank->late_ns <= 0)
		return;
	/* A pass is timed from its start to its end, so it also lasts while the GPU waits for the
	 * CPU. */
	bool has_new_code = say_new_code(jank);
	if (!has_new_code &&
	    jank->janky.gpu_ns - jank->scale * jank->usual.gpu_ns > CAUSE_SHARE * jank->late_ns) {
		SAY(findings, "; the GPU's passes");
		say_share(jank, "take", jank->janky.gpu_ns);
	}
	if (!has_new_code && !say_growing_function(jank))
		say_growing_wait(jank);
	SCOPED(table_free) struct table table = { 0 };
	const struct marker_row *marker = find_growth(
		jank, &view_markers, offsetof(struct marker_row, self_ns), identify_marker, &table);
	if (marker)
		SAY(findings, "; the marker that grows is '%s'", text_or_empty(marker->name));
	if (findings->text.size == before)
		SAY(findings, "; no one function, wait or marker explains it");
}

static bool divide_frames(const frame_list *frames, struct jank *jank)
{
	size_t step = frames->count / MOST_USUAL_FRAMES + 1;
	bool ok = true;
	VEC_EACH(frame, frames) {
		if (frame->ns < 0 || (!frame->is_janky && (size_t)(frame - frames->items) % step))
			continue;
		struct frame_set *set = frame->is_janky ? &jank->janky : &jank->usual;
		ok &= VEC_PUSH(&set->splice.stretches,
			       (struct stretch){ frame->end_ns - frame->ns, frame->end_ns, 0 });
		set->count++;
		set->ns += (double)frame->ns;
		set->gpu_ns += (double)frame->gpu_ns;
		if (frame->is_janky && (!jank->worst || frame->ns > jank->worst->ns))
			jank->worst = frame;
	}
	jank->scale = jank->usual.count ? (double)jank->janky.count / (double)jank->usual.count : 0;
	jank->late_ns = jank->janky.ns - jank->scale * jank->usual.ns;
	return ok;
}

void rule_jank(struct findings *findings)
{
	const struct store *store = findings->store;
	const struct query *query = findings->query;
	SCOPED_VEC frame_list frames = { 0 };
	struct jank jank = { .findings = findings };
	struct query plain = { query->from_ns,          query->to_ns,
			       query->filter,           .sources = query->sources,
			       .misses = query->misses, .no_inline = true,
			       .cancel = query->cancel };
	bool ok = true;
	VEC_EACH(track, &store->tracks)
		ok &= rendered_frames_add(&frames, store, query, *track);
	ok = ok && divide_frames(&frames, &jank) &&
	     (!jank.worst || (splice_make(&jank.janky.splice, store, &plain) &&
			      splice_make(&jank.usual.splice, store, &plain)));
	findings->table->failed |= !ok;
	if (ok && jank.worst) {
		double pct = percent((double)jank.janky.splice.query.to_ns,
				     (double)(query->to_ns - query->from_ns));
		SAY(findings,
		    "%zu of %zu frames %s janky, for %.0f%% of the time: frame %ju took %s",
		    jank.janky.count, frames.count, jank.janky.count == 1 ? "is" : "are", pct,
		    (uintmax_t)jank.worst->number, format_duration(jank.worst->ns).text);
		if (jank.usual.count)
			SAY(findings, ", where %s is usual",
			    duration(jank.usual.ns / (double)jank.usual.count).text);
		say_causes(&jank);
		struct share share = share_of_range(pct);
		share.rank_pct = fmax(pct, LEAST_RANK_PCT);
		finding_add(findings, "jank", share, &view_slow_frames, NULL);
	}
	splice_free(&jank.janky.splice);
	splice_free(&jank.usual.splice);
}
