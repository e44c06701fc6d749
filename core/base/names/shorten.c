/* Puts a shorter name together from the parts of a long one. */
#include "base/names/shorten.h"

#include "base/names/name_parts.h"
#include "base/text.h"

#define MOST_BYTES_PER_COLUMN 4

static void add_from_scope(struct buffer *out, const struct name_parts *parts, size_t scope)
{
	buffer_add_text(out, parts->path.data + parts->starts[scope]);
	buffer_add_text(out, buffer_text(&parts->marks));
}

size_t shorten_to_scope(struct buffer *out, const char *name)
{
	SCOPED(name_parts_free) struct name_parts parts = { 0 };
	if (!name_parts_read(name, &parts)) {
		buffer_add_text(out, name);
		return 0;
	}
	size_t own = parts.count - 1;
	add_from_scope(out, &parts, own ? own - 1 : 0);
	if (!own || out->failed)
		return 0;
	size_t separator_bytes = parts.path.data[parts.starts[own] - 1] == ':' ? 2 : 1;
	return parts.starts[own] - separator_bytes - parts.starts[own - 1];
}

/* Keeps what has been appended since `start` if it fits, and removes it otherwise. */
static bool keep_if_fits(struct buffer *out, size_t start, size_t width)
{
	size_t size_bytes = out->size - start;
	if (size_bytes <= width || (size_bytes <= MOST_BYTES_PER_COLUMN * width &&
				    (size_t)text_width(out->data + start) <= width))
		return true;
	buffer_truncate(out, start);
	return false;
}

void shorten_name(struct buffer *out, const char *name, size_t width)
{
	size_t start = out->size;
	SCOPED(name_parts_free) struct name_parts parts = { 0 };
	buffer_add_text(out, name);
	if (!name_parts_read(name, &parts) || keep_if_fits(out, start, width))
		return;
	buffer_add(out, name + parts.start, parts.end - parts.start);
	buffer_add_text(out, buffer_text(&parts.marks));
	for (size_t scope = 0; scope < parts.count && !keep_if_fits(out, start, width); scope++)
		add_from_scope(out, &parts, scope);
}
