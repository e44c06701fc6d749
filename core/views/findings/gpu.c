#include "views/findings/gpu.h"

#include <math.h>

#include "base/shorten.h"
#include "query/stacks/cpu_work.h"
#include "query/waiting.h"

#define IDLE_PCT 15
#define BUSY_PCT 50

/* A GPU's counters all start with the same word. */
static double own_use_pct(const struct store *store, const struct query *query,
			  const struct track *busy)
{
	double pct = NAN;
	VEC_EACH(track, &store->tracks)
		if (track_has_role(*track, LANETOP_ROLE_GPU_USE) &&
		    query_has_track(query, *track) &&
		    strncmp((*track)->name, busy->name, strcspn(busy->name, " ") + 1) == 0)
			pct = fmax(pct, 0) +
			      series_totals(&(*track)->series, query->from_ns, query->to_ns).sum /
				      (double)(query->to_ns - query->from_ns);
	return pct;
}

struct gpu_load gpu_load_measure(const struct store *store, const struct query *query,
				 const struct track *track)
{
	struct gpu_load load = { .own_pct = own_use_pct(store, query, track) };
	int64_t idle_from_ns = query->from_ns;
	double sum = 0;
	for (struct cursor at = series_from(&track->series, query->from_ns);
	     at.row && at.row->time_ns < query->to_ns; cursor_next(&at)) {
		int64_t to_ns = MIN(cursor_end_ns(&at), query->to_ns);
		int64_t from_ns = MAX(at.row->time_ns, query->from_ns);
		double ns = at.row->value >= 0 ? (double)(to_ns - from_ns) : 0;
		sum += ns > 0 ? ns * at.row->value : 0;
		idle_from_ns = load.known_ns > 0 ? idle_from_ns : from_ns;
		load.known_ns += ns;
		load.busy_ns += at.row->value >= BUSY_PCT ? ns : 0;
		load.idle_ns += at.row->value < IDLE_PCT ? ns : 0;
		idle_from_ns = at.row->value < IDLE_PCT ? idle_from_ns : to_ns;
		if (to_ns - idle_from_ns > load.idle_to_ns - load.idle_from_ns) {
			load.idle_from_ns = idle_from_ns;
			load.idle_to_ns = to_ns;
		}
	}
	load.mean_pct = load.known_ns > 0 ? sum / load.known_ns : 0;
	return load;
}

/* A wait for a lock or for I/O says more than a thread that is idle anyway. */
static int add_waits(const struct store *store, const struct query *query, double least_ns,
		     struct buffer *out)
{
	struct table waits = { 0 };
	int err = waits_tabulate(store, query, WAITS_LOCK | WAITS_IO, &waits);
	if (!err && !(table_rows(&waits) && table_value(&waits, 0, "wait_ns") >= least_ns)) {
		table_free(&waits);
		waits = (struct table){ 0 };
		err = waits_tabulate(store, query, WAITS_IDLE, &waits);
	}
	if (!err && table_rows(&waits)) {
		buffer_printf(out, "%s waited for %s", table_word(&waits, 0, "comm"),
			      table_word(&waits, 0, "object"));
		buffer_add_text(out, *table_word(&waits, 0, "site") ? " in " : "");
		shorten_name(out, table_word(&waits, 0, "site"), 60);
	} else {
		buffer_add_text(out, "the threads hardly ran");
	}
	table_free(&waits);
	return err;
}

int gpu_load_explain(const struct store *store, const struct query *query,
		     const struct gpu_load *load, struct buffer *out)
{
	struct query idle = *query;
	idle.from_ns = load ? load->idle_from_ns : idle.from_ns;
	idle.to_ns = load ? load->idle_to_ns : idle.to_ns;
	double length_ns = (double)(idle.to_ns - idle.from_ns);
	struct work work;
	int err = work_measure(store, &idle, &work);
	if (err || !work.event)
		return err;
	buffer_add_text(out, load ? "" : "; meanwhile ");
	if (load)
		buffer_printf(out, "; in the longest gap, %s to %s, ",
			      format_moment(idle.from_ns, MS).text,
			      format_moment(idle.to_ns, MS).text);
	if (work.cpu_ns < length_ns / 2 || !work.useful.name[0])
		return add_waits(store, &idle, length_ns / 2, out);
	buffer_printf(out, "%s took %.0f%% of the CPU time", work.useful.name,
		      100 * work.useful.ns / work.cpu_ns);
	return 0;
}
