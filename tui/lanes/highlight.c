/* Works out, for each column, which share of its time belongs to what is highlighted. */
#include "tui/lanes/highlight.h"

#include "query/stacks/stack_reader.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "store/digest.h"

struct search {
	const struct scene *scene;
	const struct highlight *wanted;
	const struct viewport *view;
	struct stack_reader reader;
	double *shares;      /* for each column */
	double matched, all; /* the weights of the samples in one column */
};

/* Each of these remembers its answer as 1 for no, or 2 for yes. */
static bool stack_matches(struct search *search, uint32_t stack)
{
	struct map_slot *answer = stack ? map_insert(search->scene->matches, stack) : NULL;
	if (answer && !answer->number && stack_read(&search->reader, stack)) {
		answer->number = 1;
		VEC_EACH(frame, &search->reader.stack)
			if (function_of(&search->reader, *frame)->symbol_id == search->wanted->id)
				answer->number = 2;
	}
	return answer && answer->number == 2;
}

static bool label_matches(struct search *search, uint32_t label)
{
	struct map_slot *answer = map_insert(search->scene->matches, label);
	if (answer && !answer->number)
		answer->number = 1 + (name_id(store_string(search->scene->store, label)) ==
				      search->wanted->id);
	return answer && answer->number == 2;
}

static bool row_matches(struct search *search, const struct track *track, const struct row *row)
{
	const struct highlight *wanted = search->wanted;
	if (row->state == STATE_NONE)
		return false;
	if (wanted->kind == HIGHLIGHT_FUNCTION)
		return stack_matches(search, row->stack);
	return wanted->address
		       ? row->address == wanted->address && track->task->def.pid == wanted->pid
		       : label_matches(search, row->label);
}

static bool add_tally(void *user, const struct tally *tally)
{
	struct search *search = user;
	search->all += tally->weight;
	search->matched += stack_matches(search, tally->stack) ? tally->weight : 0;
	return true;
}

static void add_samples(struct search *search, const struct track *track)
{
	const struct viewport *view = search->view;
	bool is_clock = strcmp(track->unit, "ns") == 0;
	for (int column = 0; column < view->columns; column++) {
		int64_t from_ns = view->from_ns + column * view->step_ns;
		search->matched = search->all = 0;
		series_tally(&track->series, from_ns, from_ns + view->step_ns, add_tally, search);
		if (search->matched > 0)
			search->shares[column] +=
				search->matched / (is_clock ? (double)view->step_ns : search->all);
	}
}

static void add_span(struct search *search, int64_t from_ns, int64_t to_ns)
{
	const struct viewport *view = search->view;
	for (int64_t end_ns; from_ns < to_ns; from_ns = end_ns) {
		int column = viewport_column(view, from_ns);
		end_ns = MIN(view->from_ns + (column + 1) * view->step_ns, to_ns);
		search->shares[column] += (double)(end_ns - from_ns) / (double)view->step_ns;
	}
}

static void add_given_spans(struct search *search, const struct task *thread)
{
	const struct time_spans *spans =
		map_pointer(search->wanted->spans_by_thread, thread->def.id);
	struct time_span visible = viewport_visible_span(search->view);
	for (size_t i = spans ? BISECT(at, spans->count, spans->items[at].to_ns <= visible.from_ns)
			      : 0;
	     spans && i < spans->count && spans->items[i].from_ns < visible.to_ns; i++)
		add_span(search, MAX(spans->items[i].from_ns, visible.from_ns),
			 MIN(spans->items[i].to_ns, visible.to_ns));
}

/* An instant fills its whole column. */
static void add_rows(struct search *search, const struct track *track)
{
	const struct viewport *view = search->view;
	struct time_span span = viewport_visible_span(view);
	struct query visible = { span.from_ns, .to_ns = MIN(span.to_ns, view->run.to_ns) };
	EACH_IN_RANGE(at, track, &visible) {
		if (!row_matches(search, track, at.row))
			continue;
		int64_t from_ns = MAX(at.row->time_ns, visible.from_ns);
		if (track->series.steps)
			add_span(search, from_ns, MIN(cursor_end_ns(&at), visible.to_ns));
		else
			search->shares[viewport_column(view, from_ns)] += 1;
	}
}

/* A function is looked for in the stacks that the panes show: those of samples, of waits, or both.
 */
static void add_track(struct search *search, const struct track *track, const struct track *sampled)
{
	const char *event = search->scene->selection->event;
	bool shows_waits = query_is_off_cpu(&(struct query){ .event = event });
	bool is_function = search->wanted->kind == HIGHLIGHT_FUNCTION;
	if (!track->task || search->wanted->kind == HIGHLIGHT_SPANS)
		return;
	if (is_function && sampled && track_samples_event(track, sampled->name))
		add_samples(search, track);
	else if (search->wanted->kind == HIGHLIGHT_MARKER
			 ? track_has_markers(track)
			 : track_waits(track) && (!is_function || shows_waits))
		add_rows(search, track);
}

struct paint highlight_cell(const struct canvas *canvas)
{
	unsigned style = BAND_HIGHLIGHT | (canvas->ascii ? BEHIND(BAND_HIGHLIGHT) : 0);
	return (struct paint){ canvas->colours ? "█" : "*", "*", style,
			       .band = canvas->colours ? BAND_HIGHLIGHT : 0 };
}

static struct paint painted_over(const struct canvas *canvas, struct paint under, double share)
{
	struct paint cell = highlight_cell(canvas);
	cell.runs = under.runs;
	if (share < 15.0 / 16 && canvas->colours && !canvas->ascii) {
		cell.unicode = level_glyph(share, false);
		cell.style |= BEHIND(under.band);
		cell.band = share >= 0.75 ? cell.band : 0;
	}
	return cell;
}

void highlight_paint(const struct scene *scene, const struct lane *lane, struct paint *cells)
{
	const struct selection *selection = scene->selection;
	const struct viewport *view = &selection->view;
	if (!selection->highlight.kind)
		return;
	SCOPED_FREE double *shares = array_new((size_t)view->columns, sizeof(*shares));
	struct time_span span = viewport_visible_span(view);
	struct query query = { span.from_ns, span.to_ns, .sources = selection->initial->sources,
			       .event = selection->event };
	struct query on_cpu = query_on_cpu(&query);
	bool has_samples = selection->highlight.kind == HIGHLIGHT_FUNCTION &&
			   !(query.event && strcmp(query.event, EVENT_OFF_CPU) == 0);
	const struct track *sampled = has_samples ? profile_event(scene->store, &on_cpu) : NULL;
	struct search search = { scene,
				 &selection->highlight,
				 view,
				 { scene->store, &query, .effort = EFFORT_NONE },
				 .shares = shares };
	size_t hidden = lane->open ? 0 : lane->descendants;
	for (const struct lane *member = lane; shares && member <= lane + hidden; member++) {
		bool is_of_process =
			member->kind == LANE_TRACK && member->task && !task_is_thread(member->task);
		if (member->kind == LANE_THREAD && selection->highlight.kind == HIGHLIGHT_SPANS)
			add_given_spans(&search, member->task);
		else if (member->kind == LANE_THREAD)
			VEC_EACH(track, &member->task->tracks)
				add_track(&search, *track, sampled);
		else if (member == lane ? member->kind == LANE_TRACK : is_of_process)
			add_track(&search, member->track, sampled);
	}
	for (int column = 0; shares && column < view->columns; column++)
		if (shares[column] > 0 && !cells[column].gap)
			cells[column] = painted_over(scene->canvas, cells[column], shares[column]);
	stack_reader_free(&search.reader);
}
