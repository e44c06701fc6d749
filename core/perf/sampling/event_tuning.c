/* Decides from an event's records what it should take from now on, and how often. */
#include "base/system.h"
#include "perf/events/attributes.h"
#include "perf/sampling/event_state.h"

/* Samples take more once this many stacks were cut, if that is one in so many for one reason. */
#define FEWEST_CUT_STACKS 4
#define DEEP_STACKS_DIVISOR 500
#define GO_STACKS_DIVISOR 100
/* They take less after this many stacks that all fit a part of the copy, with as much to spare. */
#define FEWEST_SHALLOW_STACKS 1500
#define SMALLEST_COPY_BYTES (4 * KIB)
/* A clock moves to whole CPUs once this many threads have ended, if that is one for so many
 * samples. */
#define FEWEST_ENDED_THREADS 20
#define SAMPLES_PER_ENDED_THREAD 10

void event_enable(struct event *event, bool enable)
{
	descriptors_enable(event->descriptors, enable);
	thinning_set_enabled(&event->thinning, enable && event->descriptors, clock_now_ns());
}

/*
 * Turning an event on or off takes a system call for each descriptor. So an event that has used up
 * its budget stays off until a fifth of a second's budget has built up again.
 */
void event_keep_to_budget(struct event *event, int64_t now_ns)
{
	double rate = event->request.most_per_second;
	double earned = rate * (double)(now_ns - event->budget_ns) / (double)SECOND;
	event->budget = CLAMP(event->budget + earned, -rate / 2, rate);
	event->budget_ns = now_ns;
	if (rate == 0 || (event->is_over_budget ? event->budget < rate / 5 : event->budget > 0))
		return;
	event->is_over_budget = !event->is_over_budget;
	event_enable(event, !event->is_over_budget);
}

static void thin_to_budget(struct event *event, int64_t delivered_ns)
{
	uint32_t rate = event->request.most_per_second;
	if (rate && event->config.attr.sample_period == 1 && event_may_skip(event))
		thinning_update(&event->thinning, rate, delivered_ns);
}

void event_set_rate(struct event *event, uint32_t most_per_second)
{
	if (event->request.most_per_second && most_per_second)
		event->request.most_per_second = most_per_second;
}

/*
 * A sample that the kernel dropped has cost the target as much as any other. The kernel does not
 * say whose it was, so an event that has had little part in filling the ring is not charged.
 */
void events_charge_loss(struct events *events, enum stream stream, uint64_t count)
{
	uint64_t most = 0;
	VEC_EACH(event, &events->list)
		most = (*event)->request.stream == stream ? MAX(most, (*event)->since_loss) : most;
	VEC_EACH(entry, &events->list) {
		struct event *event = *entry;
		if (event->request.stream != stream)
			continue;
		double charge = MIN((double)count, event->request.most_per_second / 2.0);
		charge = event->since_loss >= most / 10 ? charge : 0;
		event->budget -= charge;
		/* The loss can be older than the period, so this is only a lower bound. */
		event->thinning.occurrences += charge;
		event->since_loss /= 2;
	}
	if (stream == STREAM_EVENTS)
		switch_order_forget(&events->switch_order);
	events->work.of_target[stream == STREAM_SAMPLES ? WORK_OF_SAMPLES : WORK_SKIPPABLE]
		.records += count;
}

static bool are_many(const struct event *event, uint64_t cut_stacks, uint64_t divisor)
{
	return cut_stacks >= FEWEST_CUT_STACKS && cut_stacks * divisor >= event->use.stacks;
}

/*
 * A ring has room for the whole copy in each sample, however little of it is used. So a smaller
 * copy fills the ring more slowly, and lanetop's threads wake less often.
 */
static uint32_t choose_copy_bytes(const struct event *event)
{
	const struct stack_use *use = &event->use;
	uint32_t usual_bytes = event->config.attr.sample_stack_user;
	uint32_t size_bytes = event->wanted.stack_bytes;
	if (size_bytes < usual_bytes)
		return use->deep_stacks || use->most_bytes > size_bytes / 4 * 3 ? usual_bytes
										: size_bytes;
	if (are_many(event, use->deep_stacks, DEEP_STACKS_DIVISOR))
		return LARGEST_STACK_BYTES;
	if (event->has_resized_copy || use->stacks < FEWEST_SHALLOW_STACKS)
		return size_bytes;
	while (size_bytes > SMALLEST_COPY_BYTES && size_bytes / 4 >= use->most_bytes)
		size_bytes /= 2;
	return size_bytes;
}

static void fit_copy_to_stacks(struct event *event)
{
	if (!event->config.attr.sample_stack_user)
		return;
	event->wanted.follows_go |= are_many(event, event->use.cut_go_stacks, GO_STACKS_DIVISOR);
	uint32_t size_bytes =
		event->request.stack_bytes ? event->wanted.stack_bytes : choose_copy_bytes(event);
	if (size_bytes == event->wanted.stack_bytes)
		return;
	event->wanted.stack_bytes = size_bytes;
	event->has_resized_copy = true;
	event->use.deep_stacks = 0;
}

/*
 * Each new thread's clock starts a whole period, so a thread that ends sooner is never sampled. A
 * CPU's clock runs on from one thread to the next.
 */
static void move_samples_if_threads_are_short(struct events *events, struct event *event)
{
	uint64_t ended = events->context->target->ended_threads;
	if (event->has_tried_counter || event->setup.placement != PLACED_ON_THREADS ||
	    event->request.stream != STREAM_SAMPLES || !event_code_is_clock(&event->config.code) ||
	    ended < FEWEST_ENDED_THREADS || ended * SAMPLES_PER_ENDED_THREAD < event->use.stacks)
		return;
	event->has_tried_counter = true;
	if (attr_may_watch_cpus())
		event_move_samples(events, event);
}

static void choose_observed(struct events *events)
{
	enum prompt_need need = observing_update(&events->observing);
	VEC_EACH(entry, &events->list) {
		struct event *event = *entry;
		bool is_needed =
			event->config.attr.sample_stack_user &&
			event->request.stream != STREAM_EVENTS &&
			need >= (event_is_of_switches(event) ? PROMPT_AT_SWITCHES : PROMPT_ALWAYS);
		/* Each change opens the event again, so it stays observed while a runtime is left.
		 */
		event->wanted.is_observed = is_needed || (need && event->wanted.is_observed);
	}
}

void events_follow_runtimes(void *user)
{
	struct events *events = user;
	if (!events->context->running)
		return;
	choose_observed(events);
	events_apply(events);
}

static bool keep_if_unread(struct descriptors *set, int64_t delivered_ns)
{
	bool is_unread = descriptors_until_ns(set) >= delivered_ns;
	if (!is_unread)
		descriptors_close(set);
	return is_unread;
}

void events_adjust(struct events *events, int64_t now_ns)
{
	enum attachment attachment = events->context->attachment;
	choose_observed(events);
	if (events->observing.observers)
		observers_forget(events->observing.observers, now_ns);
	wake_filter_update(&events->wake_filter, events->context->target, now_ns);
	VEC_EACH(event, &events->list) {
		VEC_KEEP_IF(retired, &(*event)->retired, keep_if_unread(*retired, now_ns));
		if (attachment != ATTACHED_TO_BUSY_THREADS)
			fit_copy_to_stacks(*event);
		thin_to_budget(*event, now_ns);
		event_keep_to_budget(*event, now_ns);
	}
	events_apply(events);
	/* This goes by index, because events_apply sorts the list. */
	for (size_t i = 0; attachment == ATTACHED_TO_THREADS && i < events->list.count; i++)
		move_samples_if_threads_are_short(events, events->list.items[i]);
}
