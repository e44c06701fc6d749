/* Picks one typical sample for each column, and names its stack frames. */
#include "tui/lanes/chart.h"

#include <stdlib.h>

#include "query/stacks/stack_reader.h"
#include "tui/lanes/events.h"

#define SAMPLES_PER_COLUMN 7 /* This many are compared to find the most common function. */
#define MAX_ROWS 48

static const struct row *sample_near(const struct series *series, int64_t from_ns, int64_t to_ns)
{
	const struct row *row = series_from(series, from_ns).row;
	return row && row->time_ns < to_ns ? row : NULL;
}

/* Returns the stack to show in a column, or 0. If the column has no sample but the thread is
 * running, the next sample's stack is used. */
static uint32_t stack_of_column(const struct store *store, const struct track *track,
				int64_t from_ns, int64_t to_ns)
{
	const struct row *seen[SAMPLES_PER_COLUMN];
	size_t count = 0;
	for (int i = 0; i < SAMPLES_PER_COLUMN; i++)
		count += (seen[count] =
				  sample_near(&track->series,
					      from_ns + (to_ns - from_ns) * i / SAMPLES_PER_COLUMN,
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
			same += stack_leaf_name(store, seen[i]->stack) ==
				stack_leaf_name(store, seen[j]->stack);
		best = same > most ? seen[i] : best;
		most = MAX(most, same);
	}
	return best ? best->stack : 0;
}

struct chart *chart_new(const struct store *store, struct sources *sources,
			const struct viewport *view, const struct track *track)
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
		int depth = (int)MIN(reader.stack.count, MAX_ROWS);
		/* Row 0 has the innermost function, and the other rows count from the outermost. */
		for (int row = 0; row <= depth; row++) {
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
	return chart && column >= 0 && column < chart->columns
		       ? chart->names[row * chart->columns + column]
		       : NULL;
}
