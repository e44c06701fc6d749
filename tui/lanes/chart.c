/* A thread's samples as a flame chart: a row for each depth, and a stack for each column. */
#include <stdlib.h>

#include "query/call_stacks.h"
#include "tui/screen.h"

#define SAMPLES_SEEN 7 /* in a column, to choose the one that stands for it */
#define MOST_ROWS 48

static const struct row *sample_near(const struct series *series, int64_t from_ns, int64_t to_ns)
{
	const struct row *row = series_from(series, from_ns).row;
	return row && row->time_ns < to_ns ? row : NULL;
}

static uint32_t leaf_name(const struct store *store, const struct row *row)
{
	return store_location(store, store_node(store, row->stack).location).name;
}

/* Between samples, a running thread is taken to be where the next one finds it. */
static uint32_t stack_of_column(const struct screen *screen, const struct track *track,
				int64_t from_ns, int64_t to_ns)
{
	const struct row *seen[SAMPLES_SEEN];
	size_t count = 0;
	for (int i = 0; i < SAMPLES_SEEN; i++)
		count += (seen[count] = sample_near(&track->series,
						    from_ns + (to_ns - from_ns) * i / SAMPLES_SEEN,
						    to_ns)) != NULL;
	const struct track *states = task_track(track->task, LANETOP_ROLE_STATE);
	const struct row *state = states ? series_at(&states->series, from_ns).row : NULL;
	const struct row *best =
		count || strcmp(track->unit, "ns") != 0 || (state && state->state != STATE_RUNNING)
			? NULL
			: series_from(&track->series, from_ns).row;
	if (best && !((double)(best->time_ns - from_ns) <= best->value))
		best = NULL;
	for (size_t i = 0, most = 0; i < count; i++) {
		size_t same = 0;
		for (size_t j = 0; j < count; j++)
			same += leaf_name(screen->store, seen[i]) ==
				leaf_name(screen->store, seen[j]);
		best = same > most ? seen[i] : best;
		most = MAX(most, same);
	}
	return best ? best->stack : 0;
}

struct chart *chart_new(const struct screen *screen, const struct track *track)
{
	const struct viewport *view = &screen->view;
	struct chart *chart = calloc(1, sizeof(*chart) + (size_t)view->columns * (MOST_ROWS + 1) *
								 sizeof(chart->names[0]));
	struct query query = { .sources = screen->options->query.sources,
			       .no_inline = true,
			       .without_start_up = true };
	struct frames frames = { screen->store, &query, EFFORT_NONE, .has_jit = false };
	for (int column = 0; chart && column < view->columns; column++) {
		int64_t from_ns = view->from_ns + column * view->step_ns;
		uint32_t stack =
			from_ns < view->run.to_ns
				? stack_of_column(screen, track, MAX(from_ns, view->run.from_ns),
						  from_ns + view->step_ns)
				: 0;
		if (!stack || !frames_expand(&frames, stack))
			continue;
		size_t count = frames.stack.count;
		chart->names[column] = frames_function(&frames, frames.stack.items[0])->symbol;
		for (size_t depth = 0; depth < MIN(count, MOST_ROWS); depth++)
			chart->names[(depth + 1) * (size_t)view->columns + (size_t)column] =
				frames_function(&frames, frames.stack.items[count - 1 - depth])
					->symbol;
		chart->depth = MAX(chart->depth, (int)MIN(count, MOST_ROWS));
	}
	frames_free(&frames);
	return chart;
}

const char *chart_name(const struct screen *screen, const struct lane *lane, int column)
{
	return lane->chart && column >= 0 && column < screen->view.columns
		       ? lane->chart->names[lane->chart_row * screen->view.columns + column]
		       : NULL;
}

void chart_paint(const struct screen *screen, const struct lane *lane, struct paint *cells)
{
	for (int column = 0, start = 0; column < screen->view.columns; column++) {
		const char *name = chart_name(screen, lane, column);
		start = name == chart_name(screen, lane, start) ? start : column;
		cells[column] =
			(struct paint){ name ? "█" : NULL,
					start == column ? "[" : "=",
					name ? PALETTE + hash_text(0, name) % PALETTE_SIZE : PLAIN,
					start == column ? name : NULL,
					0,
					true };
		cells[start].label_width++;
	}
}
