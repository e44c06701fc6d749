#include "cli/flight.h"

#include "base/process/signals.h"
#include "base/system.h"
#include "cli/dated_files.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "views/latency/stall_search.h"

#define CHECK_EVERY_NS (500 * MS)
#define DEFAULT_KEEP 100
/* By this time, each plugin has declared its counters. */
#define COUNTERS_KNOWN_NS (3 * SECOND)

struct flight {
	const struct options *options;
	struct session *session;
	struct dated_files files;
	int64_t checked_ns;
	firing_list firings;    /* those that have not been handled yet */
	struct firing first;    /* the reason for the next file */
	size_t waiting;         /* how many firings that file will hold; 0 if none is due */
	int64_t from_ns, to_ns; /* the range of that file, or else of the last one */
	int64_t handled_ns;     /* the end of the last firing */
	bool has_fired;
};

static void save(struct flight *flight)
{
	const struct firing *first = &flight->first;
	struct error reason;
	struct label others =
		label_printf(flight->waiting > 1 ? ", and %zu more" : "", flight->waiting - 1);
	error_format(&reason, "; '%s' fired at %s%s%s%s", first->trigger->text,
		     format_moment(first->from_ns, MS).text, *first->amount.text ? " with " : "",
		     first->amount.text, others.text);
	dated_files_save(&flight->files, flight->session, first->from_ns, flight->from_ns,
			 flight->to_ns, reason.text);
	flight->waiting = 0;
}

/* Firings that come close together share a file, which grows by at most the time of --before. */
static void handle(struct flight *flight, const struct firing *firing)
{
	const struct options *options = flight->options;
	int64_t oldest_ns = session_totals(flight->session).begin_ns;
	bool was_handled = firing->trigger->type == TRIGGER_STALL
				   ? firing->from_ns < flight->handled_ns
				   : firing->to_ns <= flight->handled_ns;
	if (flight->has_fired &&
	    (was_handled || (!flight->waiting && firing->to_ns <= flight->to_ns)))
		return;
	if (flight->waiting && firing->to_ns > flight->to_ns)
		save(flight);
	if (!flight->waiting++) {
		flight->first = *firing;
		flight->from_ns = MAX(firing->from_ns - options->before_ns, oldest_ns);
	}
	flight->to_ns =
		MIN(firing->to_ns, flight->first.to_ns + options->before_ns) + options->after_ns;
	flight->handled_ns = firing->to_ns;
	flight->has_fired = true;
}

static int by_end(const void *left, const void *right)
{
	return ORDER(((const struct firing *)left)->to_ns, ((const struct firing *)right)->to_ns);
}

static void find_firings(struct flight *flight, bool run_has_ended)
{
	struct store *store = session_store(flight->session);
	struct error unknown = { "" };
	store_lock_read(store);
	struct query query = { flight->checked_ns, .to_ns = store->end_ns };
	VEC_EACH(trigger, &flight->options->triggers) {
		flight->files.lost_a_file |=
			!trigger_find(trigger, store, &query, &flight->firings);
		if (query.from_ns < COUNTERS_KNOWN_NS &&
		    (query.to_ns >= COUNTERS_KNOWN_NS || run_has_ended))
			trigger_check_counter(trigger, store, &unknown);
	}
	store_unlock(store);
	flight->checked_ns = query.to_ns;
	if (*unknown.text)
		warn("%s", unknown.text);
}

/* The time before a trigger counts from its start, so there must be room for the slow thing too. */
static int64_t kept_ns(const struct options *options)
{
	double longest_ns = STALL_CONTEXT_NS;
	VEC_EACH(trigger, &options->triggers)
		if (trigger->type != TRIGGER_COUNTER)
			longest_ns = fmax(longest_ns, 2 * trigger->limit);
	return options->before_ns + (int64_t)fmin(longest_ns, (double)(FOREVER / 4));
}

static void check(struct flight *flight, bool run_has_ended)
{
	find_firings(flight, run_has_ended);
	VEC_SORT(&flight->firings, by_end);
	VEC_EACH(firing, &flight->firings)
		handle(flight, firing);
	flight->firings.count = 0;
	if (flight->waiting && (run_has_ended || flight->checked_ns >= flight->to_ns))
		save(flight);
	int64_t needed_ns = flight->checked_ns - kept_ns(flight->options);
	session_forget_before(flight->session,
			      flight->waiting ? MIN(needed_ns, flight->from_ns) : needed_ns);
}

static void take_signal(struct flight *flight)
{
	int64_t now_ns = clock_now_ns() - session_start_ns(flight->session);
	VEC_EACH(trigger, &flight->options->triggers)
		if (trigger->type == TRIGGER_SIGNAL && signals_take(SIGUSR2))
			flight->files.lost_a_file |=
				!VEC_PUSH(&flight->firings,
					  (struct firing){ now_ns, now_ns, .trigger = trigger });
}

int record_around_triggers(struct options *options, const char *path, struct error *error)
{
	SCOPED(session_release) struct session *session = NULL;
	struct flight flight = { options,
				 .files = { path, options->keep ? options->keep : DEFAULT_KEEP,
					    .with_milliseconds = true } };
	VEC_EACH(trigger, &options->triggers)
		if (trigger->type == TRIGGER_SIGNAL)
			signals_catch(SIGUSR2);
	int status = dated_files_start(&flight.files, options, "--trigger", &session, error);
	if (status)
		return status;
	flight.session = session;
	for (int64_t due_ns = clock_now_ns() + CHECK_EVERY_NS; run_wait(session, due_ns);) {
		take_signal(&flight);
		if (clock_now_ns() < due_ns)
			continue;
		session_sync(session);
		check(&flight, false);
		due_ns = clock_now_ns() + CHECK_EVERY_NS;
	}
	take_signal(&flight);
	*error = (struct error){ "" };
	status = session_finish(session, error);
	check(&flight, true);
	VEC_FREE(&flight.firings);
	if (!flight.has_fired)
		warn("no trigger fired, so no file was written");
	return dated_files_finish(&flight.files, status, error);
}
