#include "views/graphics/replacements.h"

#include "views/graphics/snapshot.h"

#define ROW struct replacement_row

/* The plugin and each process report on an edit. The report that got furthest counts. */
static size_t progress_of(const char *part)
{
	static const char *const states[] = { "waiting", "applied", "compared", "failed" };
	size_t at = 0;
	while (at < COUNT_OF(states) && strcmp(part_text(part, "state").text, states[at]) != 0)
		at++;
	return at % COUNT_OF(states);
}

static void add_change(struct buffer *text, const char *subject, int64_t before_ns,
		       int64_t after_ns)
{
	if (before_ns > 0 && after_ns != UNKNOWN)
		buffer_printf(text, " %s went from %s to %s, which is %.0f%% %s.", subject,
			      format_duration(before_ns).text, format_duration(after_ns).text,
			      fabs(100 * ((double)after_ns / (double)before_ns - 1)),
			      after_ns < before_ns ? "shorter" : "longer");
}

static const char *summarise(const ROW *row, struct arena *memory)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	buffer_printf(&text, "Edit %" PRId64 " of %s ", row->edit, row->shader);
	if (row->error)
		buffer_printf(&text, "failed, so the shader stays as it was: %s", row->error);
	else if (row->frame == UNKNOWN)
		buffer_add_text(
			&text,
			"is not in use, because too few frames have drawn with that shader.");
	else
		buffer_printf(&text, "is in use from frame %" PRId64 ".", row->frame);
	while (text.size && isspace((unsigned char)text.data[text.size - 1]))
		buffer_truncate(&text, text.size - 1);
	for (char *at = text.data; at && (at = strchr(at, '\n'));)
		*at = ' ';
	add_change(&text, "The frame time", row->frame_before_ns, row->frame_after_ns);
	add_change(&text, "The time of its draws", row->draws_before_ns, row->draws_after_ns);
	return arena_copy_text(memory, buffer_text(&text));
}

static void add_row(const char *part, struct table *table)
{
	struct field_text shader = part_text(part, "shader");
	struct field_text state = part_text(part, "state");
	struct field_text error = part_text(part, "error");
	ROW row = { part_known(part, "edit"),
		    shader.text,
		    state.text,
		    part_known(part, "frame"),
		    part_known(part, "frame_before_ns"),
		    part_known(part, "frame_after_ns"),
		    NAN,
		    part_known(part, "draws_before_ns"),
		    part_known(part, "draws_after_ns"),
		    .error = strcmp(state.text, "failed") == 0 ? error.text : NULL };
	if (row.frame_before_ns > 0 && row.frame_after_ns != UNKNOWN)
		row.frame_change_pct =
			100 * ((double)row.frame_after_ns / (double)row.frame_before_ns - 1);
	table_add_note(table, row.summary = summarise(&row, &table->memory));
	table_add_row(table, &row);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(edit, INTEGER, COLUMN_KEY),
		COLUMN(shader, TEXT),
		COLUMN(state, TEXT),
		COLUMN(frame, INTEGER, COLUMN_REFERENCE),
		COLUMN(frame_before_ns, DURATION),
		COLUMN(frame_after_ns, DURATION),
		COLUMN(frame_change_pct, PERCENT, COLUMN_SIGNED),
		COLUMN(draws_before_ns, DURATION),
		COLUMN(draws_after_ns, DURATION),
		COLUMN(error, TEXT, COLUMN_FOR_SCRIPTS),
	};
	SCOPED_GROUPS GROUPS(const char *) latest = { 0 };
	(void)query;
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(track, &store->tracks) {
		if ((*track)->def.kind != LANETOP_TRACK_INSTANTS ||
		    !track_has_role(*track, LANETOP_ROLE_REPLACEMENT))
			continue;
		for (struct cursor at = series_from(&(*track)->series, 0); at.row;
		     cursor_next(&at)) {
			const char *part = store_string(store, at.row->label);
			const char **best =
				*part ? GROUP_FOR(&latest,
						  hash_text((uint64_t)part_number(part, "edit"),
							    part_text(part, "shader").text),
						  part)
				      : NULL;
			if (best && progress_of(part) > progress_of(*best))
				*best = part;
		}
	}
	VEC_EACH(part, &latest)
		add_row(*part, table);
	table_sort(table, AT(edit), false);
	if ((table->unmeasured = !latest.count))
		table_note(table, "No shader was edited; run with --replace-shader ID=FILE, or "
				  "press E on a draw of a live snapshot.");
}

const struct view view_replacements = { "replacements",
					"Edited shaders, with the times before and after each edit",
					0, LANETOP_ROLE_REPLACEMENT, .run = run };
