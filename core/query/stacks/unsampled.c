#include "query/stacks/unsampled.h"

#include "base/buffer.h"
#include "query/losses.h"
#include "query/skips.h"
#include "query/tracks.h"
#include "query/usage.h"

/* A thread's clock starts anew on each CPU, so a thread this short misses much of its time. */
#define SHORT_THREAD_PERIODS 4
#define USUAL_PERIOD_NS MS
#define NOTED_SHARE 0.10
#define NAMED_SHARE 0.03

static double period_of(const struct profile *profile)
{
	return profile->samples ? profile->weight / (double)profile->samples : 0;
}

/* The kernel's total is read only now and then, so only the samples between two readings count. */
static double unsampled_by_total(const struct store *store, const struct query *query,
				 const char *clock)
{
	const struct track *total = usage_total_track(store, query);
	if (!total)
		return 0;
	struct query inner = usage_between_readings(query, total);
	double ns = (double)cpu_time_measure(store, &inner).all.ns;
	EACH_CHOSEN_THREAD(thread, store, &inner)
		ns -= usage_sampled_ns(&inner, *thread, clock);
	return ns;
}

/* Appends an entry for each thread that ran for longer than its samples stand for. */
static bool add_threads(const struct store *store, const struct query *query,
			struct profile *profile, double *net_ns, bool *has_states)
{
	struct unsampled *causes = &profile->unsampled;
	double period_ns = profile->samples ? period_of(profile) : USUAL_PERIOD_NS;
	EACH_CHOSEN_THREAD(thread, store, query) {
		struct usage usage = usage_of_thread(query, *thread);
		if (!usage.known)
			continue;
		double ns = (double)usage.ns - usage_sampled_ns(query, *thread, profile->clock);
		*has_states = true;
		*net_ns += ns;
		if ((double)usage.ns < SHORT_THREAD_PERIODS * period_ns) {
			causes->short_ns += ns;
			causes->short_threads += usage.ns > 0;
		}
		struct weighed_stack entry = { *thread, UNSAMPLED_STACK, .weight = ns,
					       .comm = (*thread)->def.name };
		if (ns > 0 && !VEC_PUSH(&profile->stacks, entry))
			return false;
	}
	return true;
}

/*
 * Time that a hypervisor stole was never the program's. It is known only for all threads together,
 * so some of the threads get their share of it.
 */
static double stolen_from(const struct store *store, const struct query *query,
			  const struct cpu_time *time)
{
	if (!filter_has_tasks(&query->filter) && !query->filter.cpus)
		return (double)time->stolen.ns;
	struct query everyone = { .from_ns = query->from_ns, .to_ns = query->to_ns };
	struct cpu_time all = cpu_time_measure(store, &everyone);
	return (double)all.stolen.ns * (double)time->all.ns /
	       (double)MAX(all.all.ns + all.stolen.ns, 1);
}

static bool has_kernel_samples(const struct store *store, const struct profile *profile)
{
	VEC_EACH(weighed, &profile->stacks)
		if (weighed->samples && !weighed->wait &&
		    store_location(store, store_node(store, weighed->stack).location).traits.kind ==
			    FRAME_KERNEL)
			return true;
	return false;
}

/* Each cause gets no more than the earlier ones have left, so the parts add up to the whole. */
static void divide_by_cause(const struct store *store, const struct query *query,
			    const struct cpu_time *time, struct profile *profile)
{
	struct unsampled *causes = &profile->unsampled;
	struct losses losses = query_losses(store, query, LANETOP_ROLE_SAMPLE);
	causes->unseen_ns = (double)time->unseen.ns;
	causes->switching_ns = (double)time->switching_ns;
	causes->lost_ns = (double)losses.count[GAP_LOST_SAMPLES] * period_of(profile);
	double *const parts[] = { &causes->unseen_ns, &causes->short_ns, &causes->switching_ns,
				  &causes->lost_ns };
	double left_ns = causes->ns;
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		*parts[i] = fmin(fmax(*parts[i], 0), left_ns);
		left_ns -= *parts[i];
	}
	/* Where events were skipped, the switching time is not measured, and is the likely rest. */
	*(!has_kernel_samples(store, profile) ? &causes->kernel_ns
	  : query_skipped_ns(store, query)    ? &causes->switching_ns
					      : &causes->skipped_ns) += left_ns;
}

bool profile_add_unsampled(const struct store *store, const struct query *query, bool by_thread,
			   struct profile *profile)
{
	if (!profile->clock || query->filter.running || query->filter.modules ||
	    query->filter.functions || query->filter.on_stack)
		return true;
	size_t first = profile->stacks.count;
	double of_threads_ns = 0;
	bool has_states = false;
	if (!add_threads(store, query, profile, &of_threads_ns, &has_states))
		return false;
	profile->lacks_unsampled =
		!has_states && profile->samples && !usage_total_track(store, query);
	struct cpu_time time = cpu_time_measure(store, query);
	of_threads_ns -= stolen_from(store, query, &time);
	double ns = has_states ? of_threads_ns + (double)time.unseen.ns
			       : unsampled_by_total(store, query, profile->clock);

	/* A time no longer than one sample is only a rounding error. */
	profile->unsampled.ns = ns > period_of(profile) ? ns : 0;
	divide_by_cause(store, query, &time, profile);

	/* Some threads' samples stand for more than they ran. That comes off the other threads. */
	of_threads_ns = by_thread ? fmin(fmax(of_threads_ns, 0), profile->unsampled.ns) : 0;
	profile->stacks.count = of_threads_ns > 0 ? profile->stacks.count : first;
	double sum_ns = 0;
	for (size_t i = first; i < profile->stacks.count; i++)
		sum_ns += profile->stacks.items[i].weight;
	for (size_t i = first; i < profile->stacks.count; i++)
		profile->stacks.items[i].weight *= of_threads_ns / sum_ns;
	struct weighed_stack rest = { NULL, UNSAMPLED_STACK,
				      .weight = profile->unsampled.ns - of_threads_ns };
	return rest.weight < 1 || VEC_PUSH(&profile->stacks, rest);
}

void profile_note_unsampled(const struct profile *profile, struct table *table)
{
	const struct unsampled *causes = &profile->unsampled;
	double all_ns = profile->weight + causes->ns;
	if (causes->ns < NOTED_SHARE * all_ns || causes->ns < (double)(20 * MS))
		return;
	const struct {
		double ns;
		const char *cause;
	} parts[] = {
		{ causes->short_ns,
		  arena_printf(
			  &table->memory,
			  "in %s threads that each ran too briefly for their own clock to give "
			  "samples (as root, lanetop samples whole CPUs when it sees many; "
			  "otherwise raise -f)",
			  format_count((double)causes->short_threads).text) },
		{ causes->kernel_ns, "in code that was not sampled, such as the kernel's" },
		{ causes->skipped_ns, "in which the kernel skipped samples (lower -f)" },
		{ causes->lost_ns, "whose samples were lost" },
		{ causes->switching_ns, "spent on waking threads and switching to them" },
		{ causes->unseen_ns, "spent on ending processes" },
	};
	SCOPED(buffer_free) struct buffer text = { 0 };
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i].ns >= NAMED_SHARE * all_ns)
			buffer_printf(&text, "%s %s %s", text.size ? ";" : ":",
				      format_duration(llround(parts[i].ns)).text,
				      text_or_empty(parts[i].cause));
	table_note(table, "%.0f%% of the %s is [unsampled]%s.", 100 * causes->ns / all_ns,
		   profile->clock == profile->event ? "CPU time" : "time", buffer_text(&text));
}
