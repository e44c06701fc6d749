/* Writes the caption from the latest answer, so that it always matches the table below it. */
#include "tui/bars/caption.h"

#include "views/run/summary.h"

static void put_words(const struct pane *pane, struct pen *pen)
{
	const struct selection *selection = pane->selection;
	const struct table *summary = &pane->answer->summary;
	struct time_span baseline = pane->answer->question.baseline;
	int64_t length_ns = summary->to_ns - summary->from_ns;
	int64_t step_ns = length_ns < 100 * US ? 1 : length_ns < 100 * MS ? US : MS;
	size_t tags = pane->answer->question.query.filter.task_count;
	pen_printf(pen, viewport_has_range(&selection->view) ? ACCENT : PLAIN, " %s to %s",
		   format_moment(summary->from_ns, step_ns).text,
		   format_moment(summary->to_ns, step_ns).text);
	if (baseline.to_ns)
		pen_printf(pen, WARNING, " against %s to %s",
			   format_moment(baseline.from_ns, step_ns).text,
			   format_moment(baseline.to_ns, step_ns).text);
	if (tags)
		pen_printf(pen, WARNING, ", %zu tagged", tags);
	if (pane->grid.filter[0])
		pen_printf(pen, WARNING, ", filter: %s", pane->grid.filter);
	if (pane->type->caption)
		pane->type->caption(pane, pen);
	if (selection->steps.count) {
		pane_put_name(pen, ", only ", VEC_LAST(&selection->steps)->name);
		pen_printf(pen, DIM, " (%s undoes)", ui_key(pane->ui, ACTION_UNDO).text);
	}
}

int caption_width(const struct pane *pane, int most)
{
	/* A pen above the screen draws nothing, and only moves. */
	struct pen pen = { &pane->ui->canvas, -1, 0, most, 0 };
	if (pane->answer->summary.row_count)
		put_words(pane, &pen);
	return pen.x;
}

void caption_draw(const struct pane *pane, struct pen pen, bool is_working)
{
	const struct summary_row *row = table_row(&pane->answer->summary, 0);
	if (!row)
		return;
	int width = caption_width(pane, pane->area.width);
	struct label more = is_working && !pane->selection->view.live ? label_printf(", working")
			    : row->samples == UNKNOWN
				    ? (struct label){ "" }
				    : label_printf(", %jd sample%s", (intmax_t)row->samples,
						   row->samples == 1 ? "" : "s");
	if (width + (int)strlen(more.text) + 1 > pen_room(&pen))
		more.text[0] = '\0';
	pen_take(&pen, pen_room(&pen) - width - (int)strlen(more.text) - 1);
	put_words(pane, &pen);
	pen_put(&pen, DIM, more.text);
}
