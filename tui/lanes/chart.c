/* Picks one typical sample for each column, and names its stack frames. */
#include "tui/lanes/chart.h"

#include "query/stacks/stack_reader.h"
#include "tui/lanes/events.h"

#define SAMPLES_PER_COLUMN 7 /* This many are compared to find the most common function. */
#define MAX_ROWS 48

/* Returns the stack to show in a column, or 0. */
static uint32_t stack_of_column(const struct store *store, const struct track *track,
				int64_t from_ns, int64_t to_ns)
{
	const struct row *seen[SAMPLES_PER_COLUMN];
	size_t count = 0;
	for (int i = 0; i < SAMPLES_PER_COLUMN; i++) {
		int64_t time_ns = from_ns + (to_ns - from_ns) * i / SAMPLES_PER_COLUMN;
		seen[count] = series_from(&track->series, time_ns).row;
		count += seen[count] && seen[count]->time_ns < to_ns;
	}
	/*
	 * A column without a sample gets the next sample, if the thread runs and that sample's
	 * period reaches back to the column.
	 */
	const struct track *states = task_track(track->task, LANETOP_ROLE_STATE);
	const struct row *state = states ? series_at(&states->series, from_ns).row : NULL;
	const struct row *next = series_from(&track->series, from_ns).row;
	bool is_covered = next && strcmp(track->unit, "ns") == 0 &&
			  (double)(next->time_ns - from_ns) <= next->value;
	const struct row *best =
		is_covered && (!state || state->state == STATE_RUNNING) ? next : NULL;
	for (size_t i = 0, most = 0; i < count; i++) {
		size_t same = 0;
		for (size_t j = 0; j < count; j++)
			same += stack_leaf_name(store, seen[i]->stack) ==
				stack_leaf_name(store, seen[j]->stack);
		best = same > most ? seen[i] : best;
		most = MAX(most, same);
	}
	return best ? best->stack : 0;
}

struct chart *chart_new(const struct store *store, struct sources *sources,
			const struct viewport *view, const struct track *track,
			enum chart_frames frames)
{
	struct chart *chart = calloc(1, sizeof(*chart) + (size_t)view->columns * (MAX_ROWS + 1) *
								 sizeof(chart->names[0]));
	if (!chart)
		return NULL;
	chart->columns = view->columns;
	struct query query = { .sources = sources, .no_inline = true, .without_start_up = true };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { store, &query, .effort = EFFORT_NONE };
	for (int column = 0; column < view->columns; column++) {
		int64_t from_ns = view->from_ns + column * view->step_ns;
		if (from_ns >= view->run.to_ns)
			break;
		uint32_t stack = stack_of_column(store, track, MAX(from_ns, view->run.from_ns),
						 from_ns + view->step_ns);
		if (!stack || !stack_read(&reader, stack))
			continue;
		VEC_KEEP_IF(frame, &reader.stack,
			    frames == CHART_ALL ||
				    frame->traits.is_managed == (frames == CHART_MANAGED));
		int depth = (int)MIN(reader.stack.count, MAX_ROWS);
		/* Row 0 has the innermost function, and the other rows count from the outermost. */
		for (int row = 0; depth && row <= depth; row++) {
			size_t index = row ? reader.stack.count - (size_t)row : 0;
			chart->names[row * view->columns + column] =
				function_of(&reader, reader.stack.items[index])->symbol;
		}
		chart->depth = MAX(chart->depth, depth);
	}
	return chart;
}

const char *chart_name(const struct chart *chart, int row, int column)
{
	bool exists = chart && column >= 0 && column < chart->columns;
	return exists ? chart->names[row * chart->columns + column] : NULL;
}
