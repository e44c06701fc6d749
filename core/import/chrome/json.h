/*
 * Reads a JSON file with YAJL. A trace can be far larger than memory, so each of its events is
 * handed over as soon as it is complete, and is then forgotten. The other values are kept.
 */
#pragma once

#include "import/common/importer.h"

enum json_type {
	JSON_NULL,
	JSON_BOOLEAN,
	JSON_NUMBER,
	JSON_STRING,
	JSON_ARRAY,
	JSON_OBJECT
};

/* The values lie in the order of the file, so a value's members follow it. */
struct json_node {
	uint32_t key, text; /* offsets into the texts */
	uint32_t size;      /* how many nodes it takes, with its members */
	uint32_t type;
};

/* A value, or with a NULL node one that is absent. All functions accept an absent value. */
struct json {
	const struct json_node *node;
	const char *texts;
};

/*
 * Calls `take_event` for each item of the outermost array, or of the member "traceEvents". Then
 * calls `take_rest` with what remains of the file's value. If that is cut short or damaged, the
 * valid part is given, with a note.
 */
void json_read(struct importer *importer, void (*take_event)(void *user, struct json event),
	       void (*take_rest)(void *user, struct json whole), void *user);

struct json json_member(struct json object, const char *key);
/* Gives a string, a number or a boolean as text, and anything else as "". */
const char *json_text(struct json value);
/* Also takes a string that holds a number. Gives NaN for anything else. */
long double json_number(struct json value);

static inline bool json_is(struct json value, enum json_type type)
{
	return value.node && value.node->type == type;
}

static inline const char *json_key(struct json member)
{
	return member.texts + member.node->key;
}

static inline const char *json_member_text(struct json object, const char *key)
{
	return json_text(json_member(object, key));
}

/* Gives nanoseconds for a number of microseconds, or INT64_MAX for anything else. */
static inline int64_t json_time_ns(struct json value)
{
	long double ns = json_number(value) * US;
	return fabsl(ns) < 0x1p62 ? llroundl(ns) : INT64_MAX;
}

/* Visits the items of an array, or the members of an object. */
#define JSON_EACH(item, parent)                                                          \
	for (struct json item##_parent = (parent),                                       \
			 item = { item##_parent.node ? item##_parent.node + 1 : NULL,    \
				  item##_parent.texts };                                 \
	     (item).node && (item).node < item##_parent.node + item##_parent.node->size; \
	     (item).node += (item).node->size)
