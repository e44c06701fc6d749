/* Divides each cell's time between the bands, and finds the names for the wide ones. */
#include "tui/lanes/bands.h"

#include "base/names/shorten.h"
#include "query/waiting.h"
#include "tui/lanes/chart.h"

/* Less than this share of a cell is too little for a block. */
#define FAINT_SHARE 0.05
/* A band that has this share of a cell may carry a name there. */
#define SOLID_SHARE 0.75
#define FEWEST_NAMED_CELLS 5

static const struct {
	const char *name, *letter;
	unsigned colour;
} bands[BAND_COUNT] = {
	[RUNS] = { "running", "#", BAND_RUNNING },
	[WAITS_FOR_CPU] = { "waiting for a CPU", "r", BAND_RUNNABLE },
	[WAITS_FOR_LOCK] = { "waiting for a lock", "L", BAND_LOCK },
	[WAITS_FOR_IO] = { "waiting for I/O", "D", BAND_IO },
	[SLEEPS] = { "asleep", ".", 0 },
};

const char *band_name(enum band band)
{
	return bands[band].name;
}

/* Without block characters, a band is a letter that has the colour of its background. */
static struct paint filled(const struct canvas *canvas, enum band band, unsigned colour)
{
	const char *letter = bands[band].letter;
	if (!canvas->colours)
		return (struct paint){ band == RUNS     ? "█"
				       : band == SLEEPS ? "·"
							: letter,
				       letter, .style = PLAIN };
	if (band == SLEEPS)
		return (struct paint){ " ", letter, .style = BORDER };
	return (struct paint){ "█", letter, canvas->ascii ? colour | BEHIND(colour) : colour,
			       .band = colour };
}

struct paint band_cell(const struct canvas *canvas, enum band band)
{
	return filled(canvas, band, bands[band].colour);
}

/* A thread that waits is asleep, blocked or runnable, so a wait's time is taken from those states.
 */
static void divide(const struct bin *states, int64_t lock_ns, int64_t io_ns, double *shares)
{
	int64_t asleep_ns = states->ns[STATE_SLEEPING];
	int64_t blocked_ns = states->ns[STATE_BLOCKED];
	lock_ns = MIN(lock_ns, asleep_ns);
	io_ns = CLAMP(io_ns - blocked_ns, 0, asleep_ns - lock_ns);
	const int64_t ns[BAND_COUNT] = { states->ns[STATE_RUNNING], states->ns[STATE_RUNNABLE],
					 lock_ns, blocked_ns + io_ns, asleep_ns - lock_ns - io_ns };
	for (enum band band = 0; band < BAND_COUNT; band++)
		shares[band] = (double)ns[band] / (double)MAX(bin_known_ns(states), 1);
}

static enum band largest_but(const double *shares, enum band left_out)
{
	enum band most = left_out == SLEEPS ? RUNS : SLEEPS;
	for (enum band band = 0; band < BAND_COUNT; band++)
		most = band != left_out && shares[band] > shares[most] ? band : most;
	return most;
}

/* A cell shows its two largest bands where the terminal can, and otherwise the largest. */
static struct paint paint_shares(const struct canvas *canvas, const double *shares,
				 const unsigned *colours)
{
	enum band most = largest_but(shares, BAND_COUNT);
	enum band next = largest_but(shares, most);
	struct paint cell = filled(canvas, most, colours[most]);
	if (canvas->colours && !canvas->ascii && shares[next] >= FAINT_SHARE) {
		enum band lower = MIN(most, next);
		cell.unicode = level_glyph(fmin(shares[lower], 7.0 / 8), false);
		cell.style = colours[lower] | BEHIND(colours[MAX(most, next)]);
	} else if ((most == RUNS && shares[RUNS] < 1 - FAINT_SHARE) ||
		   (most == SLEEPS && shares[RUNS] >= FAINT_SHARE)) {
		cell = paint_level(shares[RUNS], colours[RUNS]);
	} else if (most == SLEEPS && shares[RUNS] > 0) {
		cell = (struct paint){ "·", ".", .style = colours[RUNS] };
	}
	cell.band = shares[most] >= SOLID_SHARE && canvas->colours ? colours[most] : 0;
	cell.runs = most == RUNS;
	return cell;
}

void bands_paint(const struct scene *scene, const struct lane_sums *sums, unsigned running_colour,
		 struct paint *cells)
{
	size_t count = sums->bins.count;
	SCOPED_FREE struct bin *items = array_new(2 * count, sizeof(*items));
	if (!items)
		return;
	struct bins locks = { sums->bins.from_ns, sums->bins.step_ns, count, items };
	struct bins io = { sums->bins.from_ns, sums->bins.step_ns, count, items + count };
	VEC_EACH(waits, &sums->track->task->tracks)
		if (track_waits(*waits) & (WAITS_LOCK | WAITS_IO))
			bins_add_track(track_waits(*waits) == WAITS_LOCK ? &locks : &io,
				       scene->store, *waits);
	unsigned colours[BAND_COUNT];
	for (enum band band = 0; band < BAND_COUNT; band++)
		colours[band] = band == RUNS ? running_colour : bands[band].colour;
	for (size_t i = 0; i < count; i++) {
		double shares[BAND_COUNT];
		divide(&sums->bins.items[i], bin_known_ns(&locks.items[i]),
		       bin_known_ns(&io.items[i]), shares);
		if (cells[i].is_state)
			cells[i] = paint_shares(scene->canvas, shares, colours);
	}
}

static bool fits(const struct scene *scene, const char *text, int cells)
{
	return text && canvas_width(scene->canvas, text) + 2 <= cells;
}

/* Returns the longest form of a function's name that fits, or NULL. */
static const char *name_within(const struct scene *scene, const char *name, int cells)
{
	if (!name || name[0] == '[' || cells < FEWEST_NAMED_CELLS)
		return NULL;
	SCOPED(buffer_free) struct buffer shortened = { 0 };
	size_t scope_bytes = shorten_to_scope(&shortened, name);
	const char *text = buffer_text(&shortened);
	if (!fits(scene, text, cells))
		text += scope_bytes + strspn(text + scope_bytes, ":.");
	return fits(scene, text, cells) ? arena_copy_text(scene->memory, text) : NULL;
}

/*
 * Names the cells from `from` to `to`, whose stacks agree down to the function `name` at a depth.
 * Each stretch gets the deepest function that lasts long enough for its name to fit, so the name
 * holds for the whole stretch. Returns whether any name was written.
 */
static bool name_functions(const struct scene *scene, const struct chart *chart, int depth,
			   const char *name, int from, int to, struct paint *cells)
{
	bool any = false;
	int unnamed_from = from;
	for (int start = from, end = from; start <= to; start = end) {
		const char *callee = start < to && depth < chart->depth
					     ? chart_name(chart, depth + 1, start)
					     : NULL;
		for (end = start + 1;
		     callee && end < to && chart_name(chart, depth + 1, end) == callee;)
			end++;
		bool is_named = callee && end - start >= FEWEST_NAMED_CELLS &&
				name_functions(scene, chart, depth + 1, callee, start, end, cells);
		if (!is_named && start < to)
			continue;
		const char *label = name_within(scene, name, start - unnamed_from);
		if (label) {
			cells[unnamed_from].label = label;
			cells[unnamed_from].label_width = start - unnamed_from;
		}
		any |= is_named || label;
		unnamed_from = end;
	}
	return any;
}

static void name_waits(const struct scene *scene, const struct task *thread, int from, int to,
		       struct paint *cells)
{
	const struct viewport *view = &scene->selection->view;
	for (int start = from, end = from; start < to; start = end) {
		struct wait wait =
			wait_at(thread, view->from_ns + start * view->step_ns + view->step_ns / 2);
		end = wait.row ? CLAMP(viewport_column(view, wait.to_ns), start + 1, to)
			       : start + 1;
		if (!wait.row || end - start < FEWEST_NAMED_CELLS)
			continue;
		struct label room;
		const char *object =
			object_name(scene->store, wait.row->label, wait.row->address, &room);
		const char *sentence = arena_printf(scene->memory, "waits for %s",
						    object ? object : wait.track->name);
		if (sentence && !fits(scene, sentence, end - start))
			sentence += strlen("waits for ");
		cells[start].label = sentence;
		cells[start].label_width = end - start;
	}
}

/* A band also ends at an edge of the range, so that the selected part gets a name of its own. */
static bool continues(const struct viewport *view, const struct paint *cells, int start, int column)
{
	return column < view->columns && cells[column].band == cells[start].band &&
	       cells[column].runs == cells[start].runs &&
	       viewport_column_is_in(view, column, view->range) ==
		       viewport_column_is_in(view, start, view->range);
}

void bands_add_names(const struct scene *scene, const struct task *thread, struct paint *cells)
{
	const struct selection *selection = scene->selection;
	const struct track *samples = task_track(thread, LANETOP_ROLE_SAMPLE);
	struct chart *chart = NULL;
	for (int start = 0, end = 0; start < selection->view.columns; start = end) {
		while (continues(&selection->view, cells, start, end))
			end++;
		if (end - start < FEWEST_NAMED_CELLS || !cells[start].band ||
		    cells[start].band == BAND_RUNNABLE)
			continue;
		if (cells[start].runs && samples && !chart)
			chart = chart_new(scene->store, selection->initial->sources,
					  &selection->view, samples, CHART_ALL);
		if (!cells[start].runs)
			name_waits(scene, thread, start, end, cells);
		else if (chart)
			name_functions(scene, chart, 0, NULL, start, end, cells);
	}
	free(chart);
}
