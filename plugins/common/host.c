/* The calls to the host that need more than a macro. */
#include "common/host.h"

#include "base/text.h"

void host_note(const struct lanetop_host *host, const char *role, const char *format, ...)
{
	char text[2048];
	FORMAT_ARGUMENTS(text, format);
	host->note(host, role, text);
}

void host_explain(const struct lanetop_host *host, const char *format, ...)
{
	char text[PATH_MAX];
	FORMAT_ARGUMENTS(text, format);
	host->explain(host, text);
}

uint32_t host_intern_bounded(const struct lanetop_host *host, struct map *labels, size_t limit,
			     const char *text)
{
	uint64_t hash = hash_text(0, text);
	struct map_slot *slot =
		labels->count < limit ? map_insert(labels, hash) : map_find(labels, hash);
	if (slot && !slot->number)
		slot->number = host->intern(host, text);
	return slot ? (uint32_t)slot->number : 0;
}
