/* Splits a list of events at its commas and braces. */
#include "common/event_list.h"

#include <lanetop/perf.h>

#include "base/text.h"

/* Returns the length of the first name. A comma between a PMU's slashes does not end the name. */
static size_t name_length(const char *text)
{
	size_t length = strcspn(text, "/, {}");
	const char *closing = text[length] == '/' ? strchr(text + length + 1, '/') : NULL;
	length = closing ? (size_t)(closing - text) : length;
	return length + strcspn(text + length, ", {}");
}

static void append(struct event_list *list, const char *text)
{
	size_t length = name_length(text);
	list->is_malformed |= strlen(list->name) + length >= sizeof(list->name);
	if (!list->is_malformed)
		strncat(list->name, text, length);
}

bool event_list_next(struct event_list *list)
{
	list->in_group = list->depth > 0;
	for (; *list->rest && strchr(", {}", *list->rest); list->rest++) {
		list->depth += (*list->rest == '{') - (*list->rest == '}');
		list->in_group &= list->depth > 0;
		list->is_malformed |= list->depth < 0;
		list->rest += *list->rest == '}' ? name_length(list->rest + 1) : 0;
	}
	list->name[0] = '\0';
	append(list, list->rest);
	list->rest += name_length(list->rest);
	int open = list->depth;
	int depth = open;
	for (const char *at = list->rest; *at; at++) {
		depth += (*at == '{') - (*at == '}');
		if (depth >= 0 && depth < open) {
			open = depth;
			append(list, at + 1);
		}
	}
	list->is_malformed |= open > 0 || depth != 0;
	return list->name[0] && !list->is_malformed;
}

struct expansion {
	struct buffer *out;
	const char *rate; /* such as "@100", which each event gets */
	size_t count;
};

static void add_match(void *user, const char *name)
{
	struct expansion *expansion = user;
	buffer_printf(expansion->out, "%s%s%s", expansion->count++ ? "," : "", name,
		      expansion->rate);
}

int event_list_expand(const struct lanetop_host *host, const char *list, struct buffer *out)
{
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	int err = 0;
	for (size_t length; !err && *list; list += length) {
		char name[EVENT_NAME_BYTES];
		char pattern[EVENT_NAME_BYTES];
		length = MAX(name_length(list), 1);
		text_copy(name, MIN(length + 1, sizeof(name)), list);
		text_copy_until(pattern, sizeof(pattern), name, "@");
		if (strpbrk(pattern, "*?[") && !strchr(pattern, '/'))
			err = perf->match(
				host, pattern, add_match,
				&(struct expansion){ out, .rate = name + strlen(pattern) });
		else
			buffer_add(out, list, length);
	}
	return err ? err : out->failed ? -ENOMEM : 0;
}
