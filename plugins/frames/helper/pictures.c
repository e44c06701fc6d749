/* Most draws change a small part of their target, so a picture holds only the pixels that changed.
 */
#include "pictures.h"

#define MOST_KEPT_TARGETS 32
#define SHORTEST_SKIP 4 /* Skipping fewer pixels would save nothing. */

struct kept_picture {
	struct picture picture;
	char pixels[];
};

bool pictures_may_fit(struct snapshot *snapshot, const struct picture *picture)
{
	bool follows_another =
		picture->is_target && map_find(&snapshot->last_target, picture->name);
	return picture_bytes(picture) &&
	       parts_have_room(snapshot, follows_another ? 64 * KIB : picture_bytes(picture));
}

static void add_run(struct buffer *runs, size_t skipped, size_t count, const char *pixels,
		    size_t pixel_bytes)
{
	buffer_add(runs, (const uint32_t[]){ (uint32_t)skipped, (uint32_t)count },
		   2 * sizeof(uint32_t));
	buffer_add(runs, pixels, count * pixel_bytes);
}

static void find_changes(const struct picture *picture, const char *before, const char *after,
			 struct buffer *runs)
{
	size_t size = picture->pixel_bytes;
	size_t done = 0;  /* the end of the last run that was added */
	size_t start = 0; /* of the open run, which is empty while `end` equals it */
	size_t end = 0;
	for (size_t at = 0; at < (size_t)picture->width * picture->height; at++) {
		if (memcmp(before + at * size, after + at * size, size) == 0)
			continue;
		if (end > start && at - end >= SHORTEST_SKIP) {
			add_run(runs, start - done, end - start, after + start * size, size);
			done = start = end;
		}
		start = end > start ? start : at;
		end = at + 1;
	}
	if (end > start)
		add_run(runs, start - done, end - start, after + start * size, size);
}

static bool is_alike(const struct picture *a, const struct picture *b)
{
	return a->width == b->width && a->height == b->height && strcmp(a->layout, b->layout) == 0;
}

static void keep(struct snapshot *snapshot, const struct picture *picture, const void *pixels)
{
	free(map_pointer(&snapshot->last_target, picture->name));
	map_remove(&snapshot->last_target, picture->name);
	struct kept_picture *kept = snapshot->last_target.count < MOST_KEPT_TARGETS
					    ? malloc(sizeof(*kept) + picture_bytes(picture))
					    : NULL;
	if (!kept || !map_set_pointer(&snapshot->last_target, picture->name, kept)) {
		free(kept);
		return;
	}
	kept->picture = *picture;
	memcpy(kept->pixels, pixels, picture_bytes(picture));
}

void pictures_write(struct snapshot *snapshot, const struct picture *picture, const void *pixels)
{
	const struct kept_picture *last =
		picture->is_target ? map_pointer(&snapshot->last_target, picture->name) : NULL;
	SCOPED(buffer_free) struct buffer runs = { 0 };
	bool has_changes = last && is_alike(&last->picture, picture);
	if (has_changes)
		find_changes(picture, last->pixels, pixels, &runs);
	has_changes &= !runs.failed && runs.size < picture_bytes(picture);
	size_t size_bytes = has_changes ? runs.size : picture_bytes(picture);
	if (!parts_have_room(snapshot, size_bytes))
		return;
	buffer_printf(
		&snapshot->parts,
		"picture\t%s=%" PRIu64
		"\tdraw=%zu\tlevel=%u\twidth=%u\theight=%u\tlayout=%s\ttop_first=%d\tchanges=%d",
		picture->is_target ? "target" : "texture", picture->name, picture->draw,
		picture->level, picture->width, picture->height, picture->layout,
		picture->is_top_first, has_changes);
	parts_end(snapshot, has_changes ? runs.data : pixels, size_bytes);
	if (picture->is_target)
		keep(snapshot, picture, pixels);
}
