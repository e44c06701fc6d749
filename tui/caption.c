/* Writes the caption from the latest answer, so that it always matches the table below it. */
#include "tui/caption.h"

#include "views/run/summary.h"

static void put_totals(struct pen *pen, const struct table *summary)
{
	const struct summary_row *row = summary->rows;
	bool has_samples = row->samples != UNKNOWN;
	double busy = number_or_nan(row->cpu_ns) / number_or_nan(row->collected_ns);
	/* On a narrow line there is room for only one of the two figures. */
	bool shows_busy = isfinite(busy) && (pen_room(pen) > 44 || !has_samples);
	bool is_estimate = table_is_estimated(summary, offsetof(struct summary_row, cpu_ns));
	if (has_samples)
		pen_printf_right(pen, DIM, "%s%jd sample%s ", shows_busy ? ", " : " ",
				 (intmax_t)row->samples, row->samples == 1 ? "" : "s");
	/* Another tool's file may not say how many CPUs the machine had. */
	struct label of =
		row->cpus > 0 ? label_printf(" of %jd", (intmax_t)row->cpus) : (struct label){ "" };
	if (shows_busy)
		pen_printf_right(pen, DIM, " %s%.2f%s cores busy", is_estimate ? "~" : "", busy,
				 of.text);
}

void caption_draw(const struct pane *pane, struct pen pen, bool is_working)
{
	const struct selection *selection = pane->selection;
	const struct table *summary = &pane->answer->summary;
	struct span baseline = pane->answer->question.baseline;
	if (!summary->row_count)
		return;
	int64_t length_ns = summary->to_ns - summary->from_ns;
	int64_t step_ns = length_ns < 100 * US ? 1 : length_ns < 100 * MS ? US : MS;
	size_t tags = pane->answer->question.query.filter.task_count;
	pen_printf(&pen, viewport_has_range(&selection->view) ? ACCENT : PLAIN, " %s to %s",
		   format_moment(summary->from_ns, step_ns).text,
		   format_moment(summary->to_ns, step_ns).text);
	if (baseline.to_ns)
		pen_printf(&pen, WARNING, " against %s to %s",
			   format_moment(baseline.from_ns, step_ns).text,
			   format_moment(baseline.to_ns, step_ns).text);
	if (tags)
		pen_printf(&pen, WARNING, ", %zu tagged", tags);
	else if (!baseline.to_ns && !selection->steps.count)
		pen_put(&pen, DIM, ", all lanes");
	if (pane->grid.filter[0])
		pen_printf(&pen, WARNING, ", filter: %s", pane->grid.filter);
	if (is_working && !selection->view.live)
		pen_put(&pen, DIM, ", working...");
	if (pane->type->caption)
		pane->type->caption(pane, &pen);
	if (selection->steps.count) {
		pane_put_name(&pen, ", only ", VEC_LAST(&selection->steps)->name);
		pen_printf(&pen, DIM, " (%s undoes)", ui_key(pane->ui, ACTION_UNDO).text);
	}
	put_totals(&pen, summary);
}
