#include "views/graphics/snapshot.h"

#include "base/frames/base64.h"
#include "base/text.h"

static bool is_kind(const char *part, const char *kind)
{
	return text_starts_with(part, kind) && (!part[strlen(kind)] || part[strlen(kind)] == '\t');
}

struct field_text part_text(const char *part, const char *key)
{
	struct field_text field = { "" };
	size_t length = strlen(key);
	for (const char *at = part; (at = strchr(at, '\t'));)
		if (strncmp(++at, key, length) == 0 && at[length] == '=') {
			text_copy_until(field.text, sizeof(field.text), at + length + 1, "\t");
			break;
		}
	return field;
}

int64_t part_number(const char *part, const char *key)
{
	int64_t number;
	return parse_integer(part_text(part, key).text, &number) && number >= 0 ? number : -1;
}

int64_t part_known(const char *part, const char *key)
{
	int64_t number = part_number(part, key);
	return known_if(number >= 0, number);
}

bool track_has_snapshots(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_INSTANTS &&
	       track_has_role(track, LANETOP_ROLE_SNAPSHOT);
}

/* The best snapshot is the last one that ends before `to_ns`, or else the first one after that. */
static bool is_better(int64_t end_ns, int64_t best_ns, int64_t to_ns)
{
	return best_ns < to_ns ? end_ns >= best_ns && end_ns < to_ns : end_ns < best_ns;
}

/*
 * Returns the chosen snapshot's first part. A snapshot arrives a moment after its frame, perhaps
 * after the run's end.
 */
static struct cursor choose(const struct store *store, const struct query *query)
{
	struct query any_time = { 0, FOREVER, .filter = query->filter };
	int64_t to_ns = query->to_ns < store->end_ns ? query->to_ns : FOREVER;
	struct cursor best = { 0 };
	int64_t best_ns = FOREVER;
	VEC_EACH(track, &store->tracks) {
		if (!track_has_snapshots(*track) || !query_has_track(&any_time, *track))
			continue;
		struct cursor begin = { 0 };
		for (struct cursor at = series_from(&(*track)->series, 0); at.row;
		     cursor_next(&at)) {
			const char *part = store_string(store, at.row->label);
			begin = is_kind(part, "begin") ? at : begin;
			if (begin.row && is_kind(part, "end") &&
			    (!query->snapshot || part_number(part, "frame") == query->snapshot) &&
			    is_better(at.row->time_ns, best_ns, to_ns)) {
				best = begin;
				best_ns = at.row->time_ns;
			}
		}
	}
	return best;
}

static void add_notes(const struct query *query, const struct snapshot *snapshot,
		      struct table *notes)
{
	const char *end = snapshot->parts.count ? *VEC_LAST(&snapshot->parts) : "";
	notes->unmeasured = !*end;
	if (!*end && query->snapshot)
		table_note(
			notes,
			"There is no snapshot of frame %" PRId64
			": the program did not get there, or draws with neither OpenGL nor Vulkan.",
			query->snapshot);
	else if (!*end)
		table_note(notes, "No snapshot was taken; record with --snapshot N, or press K on "
				  "the live screen.");
	if (part_number(end, "omitted_draws") > 0 || part_number(end, "omitted_contents") > 0)
		table_note(notes,
			   "The snapshot reached its limit, and lacks %" PRId64
			   " draws and the contents of %" PRId64
			   " pictures, shaders, arrays or lists of values; a smaller window needs "
			   "less.",
			   part_number(end, "omitted_draws"), part_number(end, "omitted_contents"));
	SNAPSHOT_EACH(index, snapshot, "note")
		table_note(notes, "%s", part_text(snapshot->parts.items[index], "text").text);
}

bool snapshot_find(const struct store *store, const struct query *query, struct snapshot *snapshot,
		   struct table *notes)
{
	*snapshot = (struct snapshot){ 0 };
	for (struct cursor at = choose(store, query); at.row; cursor_next(&at)) {
		if (!VEC_PUSH(&snapshot->parts, store_string(store, at.row->label)))
			return false;
		if (is_kind(*VEC_LAST(&snapshot->parts), "end"))
			break;
	}
	if (notes)
		add_notes(query, snapshot, notes);
	return true;
}

size_t snapshot_next(const struct snapshot *snapshot, size_t from, const char *kind)
{
	while (from < snapshot->parts.count && !is_kind(snapshot->parts.items[from], kind))
		from++;
	return from;
}

bool snapshot_has_content(const struct snapshot *snapshot, size_t index)
{
	return index + 1 < snapshot->parts.count &&
	       text_starts_with(snapshot->parts.items[index + 1], "bytes\t");
}

void snapshot_content(const struct snapshot *snapshot, size_t index, struct buffer *out)
{
	while (snapshot_has_content(snapshot, index))
		base64_decode(out, snapshot->parts.items[++index] + strlen("bytes\t"));
}
