/* Averages the threads' states and the machine's counters, and draws each average as a bar. */
#include "tui/bars/meters.h"

#include "query/losses.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "query/usage.h"
#include "query/waiting.h"

/* While the view is live, the meters describe this much of the newest time. */
#define RECENT_NS SECOND
#define WIDEST_PROGRAM_METERS 130
#define NARROWEST_CPU_METER 12
#define HEIGHT_FOR_WAITING_METERS 36

/* The mean numbers of threads. They are NaN if they are not known. */
struct load {
	double threads[STATE_NONE], lock_waiters;
	uint32_t estimated; /* One bit for each state whose figure is an estimate. */
};

static struct load measure(const struct store *store, const struct query *range)
{
	struct load load = { 0 };
	bool has_states = false;
	double length_ns = fmax((double)query_collected_ns(store, range, LANETOP_ROLE_STATE), 1);
	EACH_CHOSEN_THREAD(thread, store, range) {
		struct thread_times times = thread_times(range, *thread);
		for (int state = 0; state < STATE_NONE; state++)
			load.threads[state] += (double)times.ns[state] / length_ns;
		has_states |= times.known_ns > 0;
		load.estimated |= times.states ? times.states->def.estimated : 0;
		/* A wait lasts until the thread runs, and the wait for a CPU has its own meter. */
		int64_t asleep_ns = times.ns[STATE_SLEEPING] + times.ns[STATE_BLOCKED];
		int64_t lock_ns = waits_total_ns(store, range, *thread, WAITS_LOCK);
		load.lock_waiters += (double)MIN(lock_ns, asleep_ns) / length_ns;
	}
	struct usage cpu = cpu_time_measure(store, range).all;
	if (!has_states)
		length_ns =
			fmax((double)query_collected_ns(store, range, LANETOP_ROLE_CPU_TIME), 1);
	load.estimated |= (uint32_t)cpu.estimated << STATE_RUNNING;
	load.threads[STATE_RUNNING] = cpu.known ? (double)cpu.ns / length_ns : NAN;
	if (!has_states)
		load.threads[STATE_RUNNABLE] = load.threads[STATE_BLOCKED] = load.lock_waiters =
			NAN;
	return load;
}

/* Returns NaN if the track is NULL, or has no value in the range. */
static double mean_of(const struct query *range, const struct track *track)
{
	struct totals totals = query_totals(range, track);
	return totals.sum / (double)totals_known_ns(&totals);
}

/*
 * Returns the mean of the counter with this role. If there are several, it returns the highest
 * mean.
 */
static double level_of(const struct store *store, const struct query *range, const char *role)
{
	double level = NAN;
	VEC_EACH(track, &store->tracks)
		if (!(*track)->task && track_has_role(*track, role))
			level = fmax(level, mean_of(range, *track));
	return level;
}

/* The text is left out if the share is not known. The meter leaves a gap after itself. */
static void draw_meter(struct pen pen, const char *name, unsigned style, double share,
		       struct label text)
{
	pen.end -= 2;
	pen_put(&pen, ACCENT, name);
	pen_put(&pen, DIM, "[");
	pen_put_right(&pen, DIM, "]");
	pen_printf_right(&pen, PLAIN, " %s", isnan(share) ? "?" : text.text);
	pen_bar(&pen, style, share < 0.005 ? 0 : share);
}

static void draw_percent(struct pen pen, const char *name, unsigned style, double percent)
{
	draw_meter(pen, name, style, percent / 100, label_printf("%.0f%%", percent));
}

static void draw_space(struct pen pen, const char *name, double used, double available)
{
	struct label text =
		pen_room(&pen) < 24
			? label_printf("%.0f%%", 100 * used / (used + available))
			: label_printf(
				  "%s of %s", format_size(isnan(used) ? 0 : used).text,
				  format_size(isnan(used + available) ? 0 : used + available).text);
	draw_meter(pen, name, COUNTER, used / (used + available), text);
}

static void draw_memory(struct pen pen, const char *name, const struct store *store,
			const struct query *range)
{
	draw_space(pen, name, level_of(store, range, LANETOP_ROLE_MEMORY_USED),
		   level_of(store, range, LANETOP_ROLE_MEMORY_FREE));
}

static double cpus_of(const struct store *store)
{
	return (double)MAX(store_fact_number(store, FACT_CPUS), 1);
}

static void draw_program(struct pen pen, const struct store *store, const struct query *range,
			 const struct load *load)
{
	double resident = NAN;
	VEC_EACH(track, &store->tracks)
		if ((*track)->task && (*track)->task->def.end_ns > range->from_ns &&
		    track_has_role(*track, LANETOP_ROLE_RESIDENT)) {
			struct totals totals = query_totals(range, *track);
			resident = fmax(resident, 0) +
				   totals.sum / (double)MAX(range->to_ns - range->from_ns, 1);
		}
	pen_put(&pen, BOLD, " Program ");
	if (resident > 0) {
		pen_printf_right(&pen, PLAIN, " %s  ", format_size(resident).text);
		pen_put_right(&pen, ACCENT, pen_room(&pen) > 44 ? "Memory" : "Mem");
	}
	/* Another tool's file may not say how many CPUs the machine had. */
	struct label of = store_fact_number(store, FACT_CPUS) > 0
				  ? label_printf(" of %.0f", cpus_of(store))
				  : (struct label){ "" };
	double running = load->threads[STATE_RUNNING];
	draw_meter(pen, "CPU", GOOD, running / cpus_of(store),
		   label_printf("%s%.2f%s cores", load->estimated >> STATE_RUNNING & 1 ? "~" : "",
				running, of.text));
}

static void draw_rest_of_machine(struct pen pen, const struct store *store,
				 const struct query *range)
{
	bool has_gpu = track_of_run(store, LANETOP_ROLE_GPU_BUSY);
	bool has_cpu = track_of_run(store, LANETOP_ROLE_CPU_BUSY);
	bool has_memory =
		track_of_run(store, LANETOP_ROLE_MEMORY_USED) && (!has_gpu || pen_room(&pen) > 50);
	pen_put(&pen, BOLD, " Machine ");
	int width = pen_room(&pen) / MAX(has_cpu + has_memory + has_gpu, 1);
	if (has_cpu)
		draw_percent(pen_take(&pen, width), "CPU", COUNTER,
			     level_of(store, range, LANETOP_ROLE_CPU_BUSY));
	if (has_memory)
		draw_memory(pen_take(&pen, width), "Mem", store, range);
	if (has_gpu)
		draw_percent(pen_take(&pen, width), "GPU", COUNTER,
			     level_of(store, range, LANETOP_ROLE_GPU_BUSY));
}

/* A full bar stands for one thread for each CPU. */
static void draw_waiting(struct pen pen, const struct store *store, const struct load *load)
{
	const struct track *waits = waits_source_with_kinds(store);
	const struct {
		const char *name;
		unsigned style;
		double threads;
		bool is_estimate;
	} meters[] = {
		{ "for a CPU", WARNING, load->threads[STATE_RUNNABLE],
		  load->estimated >> STATE_RUNNABLE & 1 },
		{ "for a lock", LOCKED, load->lock_waiters, waits && waits->def.estimated },
		{ "blocked", WAITING, load->threads[STATE_BLOCKED],
		  load->estimated >> STATE_BLOCKED & 1 },
	};
	pen_put(&pen, BOLD, " Waiting ");
	for (int i = 0, width = pen_room(&pen) / (waits ? 3 : 2); i < (int)COUNT_OF(meters); i++)
		if (waits || meters[i].style != LOCKED)
			draw_meter(pen_take(&pen, width), meters[i].name, meters[i].style,
				   meters[i].threads / cpus_of(store),
				   label_printf("%s%.2f threads", meters[i].is_estimate ? "~" : "",
						meters[i].threads));
}

static void draw_for_program(struct canvas *canvas, struct rect area, const struct store *store,
			     const struct query *range)
{
	struct load load = measure(store, range);
	area.width = MIN(area.width, WIDEST_PROGRAM_METERS);
	struct pen pen = pen_at(canvas, area, 0);
	bool has_machine = track_of_run(store, LANETOP_ROLE_CPU_BUSY) ||
			   track_of_run(store, LANETOP_ROLE_GPU_BUSY);
	draw_program(pen_take(&pen, MAX(area.width * 9 / 20, 46)), store, range, &load);
	if (has_machine)
		draw_rest_of_machine(pen, store, range);
	if (area.height > 1)
		draw_waiting(pen_at(canvas, area, 1), store, &load);
}

typedef VEC(const struct track *) track_list;

/* Until the kernel's own figure comes, a CPU's lane says how busy it is. */
static double percent_busy(const struct store *store, const struct query *range,
			   const struct track *cpu)
{
	double percent = track_is_counter(cpu) ? mean_of(range, cpu) : NAN;
	for (size_t i = 0; isnan(percent) && i < store->tracks.count; i++) {
		const struct track *lane = store->tracks.items[i];
		if (lane->def.cpu != cpu->def.cpu || !track_has_role(lane, LANETOP_ROLE_CPU))
			continue;
		struct totals totals = query_totals(range, lane);
		percent = 100 * (double)totals_known_ns(&totals) /
			  (double)query_collected_ns(store, range, LANETOP_ROLE_CPU);
	}
	return percent;
}

/* If there are too many CPUs for a bar each, each gets one cell. */
static void draw_cpus(struct canvas *canvas, struct rect area, const struct store *store,
		      const struct query *range)
{
	const char *role = track_of_run(store, LANETOP_ROLE_ONE_CPU_BUSY)
				   ? LANETOP_ROLE_ONE_CPU_BUSY
				   : LANETOP_ROLE_CPU;
	SCOPED_VEC track_list cpus = { 0 };
	VEC_EACH(track, &store->tracks)
		if (!(*track)->task && track_has_role(*track, role) && !VEC_PUSH(&cpus, *track))
			break;
	int columns = MAX(((int)cpus.count + area.height - 1) / area.height, 1);
	int width = area.width / columns;
	for (int i = 0; i < (int)cpus.count; i++) {
		double percent = percent_busy(store, range, cpus.items[i]);
		bool has_bars = width >= NARROWEST_CPU_METER;
		struct pen pen = pen_at(canvas, area, has_bars ? i % area.height : i / columns);
		if (has_bars) {
			pen_take(&pen, i / area.height * width);
			draw_percent(pen_take(&pen, width),
				     label_printf("%*d", cpus.count > 100 ? 3 : 2,
						  cpus.items[i]->def.cpu)
					     .text,
				     GOOD, percent);
			continue;
		}
		pen_printf(&pen, ACCENT, " CPU %-4d", cpus.items[i - i % columns]->def.cpu);
		pen_take(&pen, i % columns);
		pen_glyph(&pen, percent > 0 ? GOOD : BORDER, level_glyph(percent / 100, false),
			  level_glyph(percent / 100, true));
	}
}

static void draw_for_machine(struct canvas *canvas, struct rect area, const struct store *store,
			     const struct query *range)
{
	struct rect right = { area.y, area.width * 5 / 8, area.height,
			      area.width - area.width * 5 / 8 + 1 };
	draw_cpus(canvas, (struct rect){ area.y, 0, area.height, right.x }, store, range);
	if (track_of_run(store, LANETOP_ROLE_MEMORY_USED))
		draw_memory(pen_at(canvas, right, 0), "Mem ", store, range);
	if (track_of_run(store, LANETOP_ROLE_SWAP_USED))
		draw_space(pen_at(canvas, right, 1), "Swap",
			   level_of(store, range, LANETOP_ROLE_SWAP_USED),
			   level_of(store, range, LANETOP_ROLE_SWAP_FREE));
	else if (track_of_run(store, LANETOP_ROLE_LOAD))
		draw_meter(pen_at(canvas, right, 1), "Swap", COUNTER, 0, label_printf("none"));
	if (track_of_run(store, LANETOP_ROLE_GPU_BUSY))
		draw_percent(pen_at(canvas, right, 2), "GPU ", COUNTER,
			     level_of(store, range, LANETOP_ROLE_GPU_BUSY));
}

int meters_rows(const struct store *store, int screen_height)
{
	if (!store_is_wide(store))
		return screen_height >= HEIGHT_FOR_WAITING_METERS &&
				       any_track_has_role(store, LANETOP_ROLE_STATE)
			       ? 2
			       : 1;
	int fewest = track_of_run(store, LANETOP_ROLE_GPU_BUSY) ? 3 : 2;
	return (int)CLAMP((store_fact_number(store, FACT_CPUS) + 1) / 2, fewest,
			  MIN(screen_height / 6, 8));
}

void meters_draw(struct canvas *canvas, struct rect area, const struct store *store,
		 const struct viewport *view)
{
	struct time_span span = viewport_selected_past(view);
	if (viewport_follows_run(view))
		span.from_ns = MAX(view->run.to_ns - RECENT_NS, view->run.from_ns);
	struct query range = { .from_ns = span.from_ns, .to_ns = MAX(span.to_ns, span.from_ns) };
	(store_is_wide(store) ? draw_for_machine : draw_for_program)(canvas, area, store, &range);
}
