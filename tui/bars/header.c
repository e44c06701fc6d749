/* Draws the title line from right to left, and gives the remaining room to the target's name. */
#include "tui/bars/header.h"

#include "query/losses.h"
#include "query/tracks.h"
#include "query/usage.h"

/* During a run, lanetop's own cost is averaged over this much of the newest time. */
#define OWN_COST_WINDOW_NS (5 * SECOND)
#define NOTABLE_SLOWDOWN_PCT 1
#define HIGH_SLOWDOWN_PCT 10

static void put_run_state(struct pen *pen, const struct session *session, const struct ui *ui,
			  enum run_state state, bool is_live)
{
	const struct store *store = session_store(session);
	const char *status = store_fact(store, FACT_EXIT_STATUS);
	const char *file = store->remarks.count ? "FILE, see Notes" : "FILE";
	bool has_failed = store_fact_number(store, FACT_EXIT_STATUS) || store->remarks.count;
	if (state == RUN_FINISHED)
		pen_printf_right(pen, (has_failed ? BAD : ACCENT) | SOLID, " %s%s%.8s ",
				 session_is_live(session) ? "ENDED" : file,
				 *status ? ", status " : "", status);
	else if (state == RUN_PAUSED)
		pen_printf_right(pen, BAD | SOLID, " NOT COLLECTING, %.8s resumes ",
				 ui_key(ui, ACTION_COLLECT).text);
	else if (!is_live)
		pen_printf_right(pen, WARNING | SOLID, " PAUSED%s ",
				 pen_room(pen) > 70 ? ", still collecting" : "");
	else
		pen_put_right(pen, GOOD | SOLID, " LIVE ");
}

static void put_own_cost(struct pen *pen, const struct store *store, enum run_state state)
{
	const struct track *own = track_of_run(store, ROLE_OWN_CPU);
	int64_t from_ns = state == RUN_FINISHED ? 0 : store->end_ns - OWN_COST_WINDOW_NS;
	struct query range = { .from_ns = MAX(from_ns, store->begin_ns), .to_ns = store->end_ns };
	struct totals totals = query_totals(&range, own);
	/* During the first second, the figures would show little but the cost of starting up. */
	if (totals_known_ns(&totals) < SECOND || pen_room(pen) < 68)
		return;
	double slowdown_pct = usage_slowdown_pct(store, &range);
	bool is_wide = pen_room(pen) >= 100;
	/* The slowdown matters more, but a narrow screen shows it only if it is worth knowing. */
	bool shows_slowdown = is_wide ? !isnan(slowdown_pct) : slowdown_pct >= NOTABLE_SLOWDOWN_PCT;
	if (shows_slowdown)
		pen_printf_right(pen, slowdown_pct > HIGH_SLOWDOWN_PCT ? WARNING : DIM,
				 "%s slowdown ~%.*f%%", is_wide ? "," : " ", slowdown_pct < 9.95,
				 slowdown_pct);
	if (is_wide || !shows_slowdown)
		pen_printf_right(pen, DIM, "  lanetop uses %.1f%%%s",
				 100 * totals.sum / (double)totals_known_ns(&totals) /
					 (double)SECOND,
				 is_wide ? " of a core" : "");
}

static struct label uptime_of(int64_t ns)
{
	int64_t minutes = ns / SECOND / 60;
	int64_t days = minutes / 60 / 24;
	if (days)
		return label_printf("%" PRId64 " day%s", days, days == 1 ? "" : "s");
	return minutes < 60
		       ? label_printf("%" PRId64 " min", minutes)
		       : label_printf("%" PRId64 "h %" PRId64 "min", minutes / 60, minutes % 60);
}

/* The name comes first, but gets only the room that the figures leave. */
static void put_machine(struct pen *pen, const struct store *store, const char *name)
{
	SCOPED(buffer_free) struct buffer figures = { 0 };
	int64_t uptime_ns = store_fact_number(store, FACT_UPTIME);
	if (uptime_ns > 0 && uptime_ns < INT64_MAX - store->end_ns)
		buffer_printf(&figures, "  up %s", uptime_of(uptime_ns + store->end_ns).text);
	const char *words = "  load";
	VEC_EACH(track, &store->tracks) {
		const struct row *load = track_has_role(*track, LANETOP_ROLE_LOAD)
						 ? track_last_known(*track, store->end_ns)
						 : NULL;
		if (load) {
			buffer_printf(&figures, "%s %.*f", words, load->value < 10 ? 1 : 0,
				      load->value);
			words = "";
		}
	}
	int width = MIN(canvas_width(pen->canvas, name), MAX(pen_room(pen) - (int)figures.size, 8));
	struct pen part = pen_take(pen, width);
	pen_put_name(&part, BOLD, name);
	pen_put(pen, PLAIN, buffer_text(&figures));
}

void header_draw(struct pen pen, const struct session *session, const struct ui *ui,
		 enum run_state state, bool is_live)
{
	const struct store *store = session_store(session);
	struct losses losses = query_losses(
		store, &(struct query){ .from_ns = store->begin_ns, .to_ns = store->end_ns }, NULL);
	int64_t lost = losses.count[GAP_LOST_SAMPLES] + losses.count[GAP_LOST_EVENTS];
	intmax_t seconds = store->end_ns / SECOND;
	struct recording_status recording = session_recording(session);
	bool writes = recording.state == RECORDING_ON;

	pen_put(&pen, ACCENT | BOLD, "lanetop  ");
	put_own_cost(&pen, store, state);
	if (lost)
		pen_printf_right(&pen, BAD | BOLD, "  lost %jd", (intmax_t)lost);
	pen_printf_right(&pen, PLAIN, "  %jd:%02jd", seconds / 60, seconds % 60);
	if (recording.state != RECORDING_OFF)
		pen_printf_right(&pen, writes ? WARNING : BAD | BOLD, "  rec %s%s",
				 format_size((double)recording.size_bytes).text,
				 writes ? "" : " stopped");
	put_run_state(&pen, session, ui, state, is_live);
	pen.end--;
	const char *target = store_fact(store, FACT_TARGET);
	if (store_is_wide(store)) {
		put_machine(&pen, store,
			    strcmp(store_fact(store, FACT_SCOPE), "machine") == 0 &&
					    *store_fact(store, FACT_HOST)
				    ? store_fact(store, FACT_HOST)
				    : target);
		return;
	}
	/* The command's folder is left out, because its name says more. */
	for (const char *at = target; *at && *at != ' '; at++)
		target = *at == '/' ? at + 1 : target;
	pen_put(&pen, BOLD, target);
}
