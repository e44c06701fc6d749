/* Lists the entries of the legend, the most needed first, for as long as there is room. */
#include "tui/timeline/legend.h"

#include "query/waiting.h"
#include "tui/lanes/bands.h"
#include "tui/lanes/highlight.h"

static void put_entry(struct pen *pen, struct paint cell, const char *meaning)
{
	if (pen_room(pen) < canvas_width(pen->canvas, meaning) + 4)
		return;
	pen_put(pen, PLAIN, " ");
	pen_glyph(pen, cell.style, cell.band ? "■" : cell.unicode, cell.ascii);
	pen_printf(pen, DIM, " %s ", meaning);
}

void legend_draw(struct pen pen, const struct scene *scene, struct lanes *lanes, unsigned gaps)
{
	const struct list *list = lanes_list(lanes);
	const char *filter = lanes_filter(lanes);
	if (list->count > list->height)
		pen_printf_right(&pen, DIM, " %d/%d", list->row + 1, list->count);
	if (filter[0])
		pen_printf_right(&pen, WARNING, " filter: %s ", filter);
	if (scene->selection->highlight.kind)
		put_entry(&pen, highlight_cell(pen.canvas), scene->selection->highlight.name);
	if (gaps >> CELL_LOST & 1)
		put_entry(&pen, paint_lost(), "lost");
	if (gaps >> CELL_UNKNOWN & 1)
		put_entry(&pen, paint_unknown(scene), "no data");
	for (enum band band = 0; band < BAND_COUNT; band++) {
		struct paint cell = band_cell(pen.canvas, band);
		if (band == SLEEPS && pen.canvas->colours && !pen.canvas->ascii)
			put_entry(&pen, (struct paint){ "·", ".", .style = BAND_RUNNING },
				  "ran briefly; blank is asleep");
		else if (band != WAITS_FOR_LOCK || waits_source_with_kinds(scene->store))
			put_entry(&pen, cell, band_name(band));
	}
	pen_fill(&pen, BORDER, "─", "-");
}
