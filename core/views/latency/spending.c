/* The states give the times, and the samples and the waits say what lay behind them. */
#include "views/latency/spending.h"

#include "query/tracks.h"
#include "query/waiting.h"
#include "store/digest.h"

/* A function stands for a stretch if it is on the stack for this share of the main cause's time. */
#define SHARE_OF_MAIN_FUNCTION 0.9

struct spending spending_new(const struct store *store, const struct query *query)
{
	struct query on_cpu = query_on_cpu(query);
	const struct track *event = profile_event(store, &on_cpu);
	return (struct spending){ store, .clock = event && strcmp(event->unit, "ns") == 0
							  ? event->name
							  : NULL };
}

static uint64_t key_of_kind(const struct cause *cause)
{
	return hash_number(hash_text(0, cause->state), cause->label);
}

static bool add_cause(struct spending *spending, struct cause cause)
{
	double ns = cause.ns;
	cause.ns = 0;
	struct cause *sum =
		GROUP_FOR(&spending->causes, hash_number(key_of_kind(&cause), cause.stack), cause);
	if (sum)
		sum->ns += ns;
	spending->failed |= !sum;
	return sum != NULL;
}

static bool add_samples(void *user, const struct tally *tally)
{
	struct spending *spending = user;
	spending->sampled_ns += tally->weight;
	return add_cause(spending, (struct cause){ state_name(STATE_RUNNING), tally->stack,
						   .ns = tally->weight });
}

static bool add_wait(void *user, const struct wait *wait)
{
	struct spending *spending = user;
	double ns = (double)wait_course(spending->store, wait).asleep_ns;
	spending->waits_ns += ns;
	return ns <= 0 || add_cause(spending, (struct cause){ wait->track->name, wait->row->stack,
							      wait->row->label, ns });
}

void spending_add(struct spending *spending, const struct task *thread, int64_t from_ns,
		  int64_t to_ns)
{
	struct query span = { .from_ns = from_ns, .to_ns = to_ns };
	struct totals totals = query_totals(&span, task_track(thread, LANETOP_ROLE_STATE));
	spending->has_states |= totals_known_ns(&totals) > 0;
	spending->running_ns += (double)totals.ns[STATE_RUNNING];
	spending->runnable_ns += (double)totals.ns[STATE_RUNNABLE];
	spending->asleep_ns += (double)(totals.ns[STATE_SLEEPING] + totals.ns[STATE_BLOCKED]);
	VEC_EACH(track, &thread->tracks)
		if (spending->clock && track_samples_event(*track, spending->clock))
			series_tally(&(*track)->series, from_ns, to_ns, add_samples, spending);
		else if (track_waits(*track))
			waits_visit_track(spending->store, &span, *track, add_wait, spending);
}

void spending_finish(struct spending *spending)
{
	VEC_EACH(cause, &spending->causes)
		if (spending->has_states && spending->sampled_ns > 0 &&
		    cause->state == state_name(STATE_RUNNING))
			cause->ns *= spending->running_ns / spending->sampled_ns;
	const struct cause rest[] = {
		{ state_name(STATE_RUNNING),
		  .ns = spending->sampled_ns > 0 ? 0 : spending->running_ns },
		{ state_name(STATE_RUNNABLE), .ns = spending->runnable_ns },
		{ state_name(STATE_SLEEPING), .ns = spending->asleep_ns - spending->waits_ns },
	};
	for (size_t i = 0; i < COUNT_OF(rest); i++)
		if (rest[i].ns > 0)
			add_cause(spending, rest[i]);
}

void spending_free(struct spending *spending)
{
	GROUPS_FREE(&spending->causes);
}

struct stretch_cells stretch_cells_of(const struct task *task, int64_t start_ns,
				      int64_t duration_ns)
{
	return (struct stretch_cells){ task_cells(task), start_ns, duration_ns,
				       UNKNOWN,          UNKNOWN,  .waiting_ns = UNKNOWN };
}

/* Returns the largest cause of the largest kind, and sets *kind_ns to that kind's time. */
static const struct cause *find_main_cause(const struct spending *spending, double *kind_ns)
{
	SCOPED(map_free) struct map by_kind = { 0 };
	const struct cause *best = NULL;
	VEC_EACH(cause, &spending->causes)
		map_add_to_sum(&by_kind, key_of_kind(cause), cause->ns);
	VEC_EACH(cause, &spending->causes) {
		double ns = map_sum(&by_kind, key_of_kind(cause));
		if (!best || ns > *kind_ns ||
		    (key_of_kind(cause) == key_of_kind(best) && cause->ns > best->ns)) {
			best = cause;
			*kind_ns = ns;
		}
	}
	return best;
}

/* Adds up, for each function, the time of the causes that are of the same kind as `main`. */
static bool sum_by_function(const struct spending *spending, const struct cause *main,
			    struct stack_reader *reader, struct map *sums)
{
	bool ok = true;
	VEC_EACH(cause, &spending->causes) {
		SCOPED(map_free) struct map seen = { 0 };
		if (key_of_kind(cause) != key_of_kind(main) ||
		    !(ok = ok && stack_read(reader, cause->stack)))
			continue;
		VEC_EACH(frame, &reader->stack)
			if (!map_find(&seen, frame->function))
				ok = ok && map_insert(&seen, frame->function) &&
				     map_add_to_sum(sums, frame->function, cause->ns);
	}
	return ok;
}

/* Returns the first named function of the program from a frame outwards, or NULL. */
static const struct named_frame *named_from(const struct stack_reader *reader,
					    const struct named_frame *frame)
{
	for (; frame <= VEC_LAST(&reader->stack); frame++)
		if (frame_is_own_code(frame->traits) && !frame->traits.is_unnamed &&
		    !frame->traits.may_be_start_up &&
		    !function_is_placeholder(function_of(reader, *frame)))
			return frame;
	return NULL;
}

/* Names the stack that was read last, by the function at `from` or further out. */
static void name_stack(struct stretch_cells *stretch, const struct stack_reader *reader,
		       const struct named_frame *from, struct table *table)
{
	const struct named_frame *named = named_from(reader, from);
	const struct named_frame *caller = named ? named_from(reader, named + 1) : NULL;
	SCOPED(buffer_free) struct buffer folded = { 0 };
	stack_fold(reader, &folded);
	stretch->function = arena_copy_text(&table->memory,
					    function_of(reader, *(named ? named : from))->symbol);
	stretch->caller =
		caller ? arena_copy_text(&table->memory, function_of(reader, *caller)->symbol)
		       : NULL;
	stretch->stack = arena_copy_text(&table->memory, buffer_text(&folded));
}

void stretch_set_stack(struct stretch_cells *stretch, struct stack_reader *reader, uint32_t stack,
		       struct table *table)
{
	if (stack && !(table->failed |= !stack_read(reader, stack)))
		name_stack(stretch, reader, stack_call_site(reader), table);
}

void stretch_explain(struct stretch_cells *stretch, struct stack_reader *reader,
		     struct table *table)
{
	const struct task *thread = map_pointer(&reader->store->tasks_by_id, stretch->task.id);
	SCOPED(spending_free) struct spending spending = spending_new(reader->store, reader->query);
	if (thread)
		spending_add(&spending, thread, stretch->start_ns,
			     stretch->start_ns + stretch->duration_ns);
	spending_finish(&spending);
	stretch->running_ns = known_if(spending.has_states, llround(spending.running_ns));
	stretch->runnable_ns = known_if(spending.has_states, llround(spending.runnable_ns));
	stretch->waiting_ns = known_if(spending.has_states, llround(spending.asleep_ns));
	double kind_ns = 0;
	const struct cause *main = find_main_cause(&spending, &kind_ns);
	table->failed |= spending.failed;
	if (!main)
		return;
	stretch->cause = arena_copy_text(&table->memory, main->state);
	stretch->object = main->label ? arena_copy_text(&table->memory,
							store_string(reader->store, main->label))
				      : NULL;
	/* A thread that waits for a CPU between bursts of work is in the code of that work. */
	if (main->state == state_name(STATE_RUNNABLE) && spending.running_ns > spending.asleep_ns) {
		VEC_EACH(cause, &spending.causes)
			cause->ns = cause->state == state_name(STATE_RUNNING) ? cause->ns : 0;
		main = find_main_cause(&spending, &kind_ns);
	}
	SCOPED(map_free) struct map sums = { 0 };
	if (!main->stack || (table->failed |= !sum_by_function(&spending, main, reader, &sums) ||
					      !stack_read(reader, main->stack)))
		return;
	const struct named_frame *site = stack_call_site(reader);
	const struct named_frame *frame = site;
	while (frame <= VEC_LAST(&reader->stack) &&
	       map_sum(&sums, frame->function) < SHARE_OF_MAIN_FUNCTION * kind_ns)
		frame++;
	name_stack(stretch, reader, named_from(reader, frame) ? frame : site, table);
}
