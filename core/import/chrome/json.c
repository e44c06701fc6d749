#include "import/chrome/json.h"

#include <yajl/yajl_parse.h>

#include "import/common/limits.h"
#include "import/common/lines.h"

#define BLOCK_BYTES (8 * MIB)

struct parser {
	struct importer *importer;
	void (*take_event)(void *user, struct json event);
	void *user;
	VEC(struct json_node) nodes;
	struct buffer texts;
	VEC(uint32_t) open;     /* the arrays and objects that have not ended */
	uint32_t key;           /* that of the next value, or 0 */
	size_t events_depth;    /* how many are open between two events, or 0 outside their array */
	size_t kept_bytes;      /* the size of the texts before the current event */
	int64_t progress_bytes; /* how far the file had been read at the last value */
};

static uint32_t add_text(struct parser *parser, const void *text, size_t length)
{
	size_t at = parser->texts.size;
	char *room = at + length < UINT32_MAX ? buffer_extend(&parser->texts, length + 1) : NULL;
	if (at + length >= UINT32_MAX)
		parser->importer->exceeded = JSON_TOO_LARGE;
	if (!room)
		return 0;
	memcpy(room, text, length);
	room[length] = '\0';
	return (uint32_t)at;
}

static bool add_node(struct parser *parser, enum json_type type, uint32_t text)
{
	struct importer *importer = parser->importer;
	if (parser->nodes.count == MOST_JSON_VALUES)
		importer->exceeded = JSON_TOO_LARGE;
	importer->failed |=
		parser->texts.failed ||
		!VEC_PUSH(&parser->nodes, (struct json_node){ parser->key, text, 1, type });
	parser->key = 0;
	parser->progress_bytes = importer->read_bytes;
	return !importer_has_failed(importer);
}

static int end_value(struct parser *parser, size_t index)
{
	parser->nodes.items[index].size = (uint32_t)(parser->nodes.count - index);
	if (parser->events_depth && parser->open.count == parser->events_depth) {
		parser->take_event(parser->user, (struct json){ &parser->nodes.items[index],
								parser->texts.data });
		parser->nodes.count = index;
		buffer_truncate(&parser->texts, parser->kept_bytes);
	}
	return true;
}

static int add_scalar(struct parser *parser, enum json_type type, const void *text, size_t length)
{
	return add_node(parser, type, add_text(parser, text, length)) &&
	       end_value(parser, parser->nodes.count - 1);
}

static int on_null(void *user)
{
	return add_scalar(user, JSON_NULL, "", 0);
}

static int on_boolean(void *user, int value)
{
	return add_scalar(user, JSON_BOOLEAN, value ? "true" : "false",
			  strlen(value ? "true" : "false"));
}

static int on_number(void *user, const char *text, size_t length)
{
	return add_scalar(user, JSON_NUMBER, text, length);
}

static int on_string(void *user, const unsigned char *text, size_t length)
{
	return add_scalar(user, JSON_STRING, text, length);
}

static int on_key(void *user, const unsigned char *text, size_t length)
{
	struct parser *parser = user;
	parser->key = add_text(parser, text, length);
	return true;
}

static int begin_container(struct parser *parser, enum json_type type)
{
	size_t depth = parser->open.count;
	if (type == JSON_ARRAY && (!depth || (depth == 1 && strcmp(parser->texts.data + parser->key,
								   "traceEvents") == 0))) {
		parser->events_depth = depth + 1;
		parser->kept_bytes = parser->texts.size;
	}
	if (depth == DEEPEST_JSON)
		parser->importer->exceeded = JSON_TOO_DEEP;
	if (!add_node(parser, type, 0))
		return false;
	parser->importer->failed |= !VEC_PUSH(&parser->open, (uint32_t)parser->nodes.count - 1);
	return !parser->importer->failed;
}

static int on_object(void *user)
{
	return begin_container(user, JSON_OBJECT);
}

static int on_array(void *user)
{
	return begin_container(user, JSON_ARRAY);
}

static int on_end(void *user)
{
	struct parser *parser = user;
	if (parser->open.count == parser->events_depth)
		parser->events_depth = 0;
	return end_value(parser, parser->open.items[--parser->open.count]);
}

/* Returns the position of the first fault, or -1. */
static int64_t parse(struct parser *parser, yajl_handle handle, char *block)
{
	struct importer *importer = parser->importer;
	for (size_t got; (got = importer_read(importer, block, BLOCK_BYTES));) {
		bool is_first = importer->read_bytes == (int64_t)got;
		size_t skipped = is_first && bytes_start_with((struct bytes){ block, got, false },
							      BYTE_ORDER_MARK)
					 ? strlen(BYTE_ORDER_MARK)
					 : 0;
		if (yajl_parse(handle, (unsigned char *)block + skipped, got - skipped) !=
		    yajl_status_ok)
			return importer->read_bytes -
			       (int64_t)(got - MIN(got, skipped + yajl_get_bytes_consumed(handle)));
		/* YAJL scans an unfinished string again for each block. */
		if (importer->read_bytes - parser->progress_bytes >
		    (int64_t)LONGEST_JSON_STRING_BYTES)
			importer->exceeded = JSON_STRING_TOO_LONG;
	}
	return -1;
}

void json_read(struct importer *importer, void (*take_event)(void *user, struct json event),
	       void (*take_rest)(void *user, struct json whole), void *user)
{
	static const yajl_callbacks callbacks = { on_null,   on_boolean, NULL,      NULL,
						  on_number, on_string,  on_object, on_key,
						  on_end,    on_array,   on_end };
	struct parser parser = { importer, take_event, .user = user };
	SCOPED_FREE char *block = array_new(BLOCK_BYTES, 1);
	yajl_handle handle = block ? yajl_alloc(&callbacks, NULL, &parser) : NULL;
	add_text(&parser, "", 0);
	importer->failed |= !handle || parser.texts.failed;
	int64_t fault = -1;
	if (handle) {
		yajl_config(handle, yajl_dont_validate_strings, 1);
		fault = parse(&parser, handle, block);
		yajl_free(handle);
	}
	/* Chrome's format lets an array of events end without its bracket, or with a comma before
	 * that. */
	bool is_between_events = parser.events_depth == 1 && parser.open.count == 1;
	bool is_invalid = fault >= 0 && !(is_between_events && importer->size_bytes - fault < 4);
	importer->invalid_json_at = is_invalid ? fault : 0;
	if (is_invalid)
		importer_note(importer, NULL,
			      "The file is not valid JSON at byte %" PRId64
			      ", so everything after that is missing.",
			      fault);
	else if (parser.open.count && !is_between_events)
		importer_note(importer, NULL,
			      "The file is cut short, so its last events are missing; copy it "
			      "again if you can.");
	VEC_EACH(index, &parser.open)
		parser.nodes.items[*index].size = (uint32_t)parser.nodes.count - *index;
	if (!importer_has_failed(importer))
		take_rest(user, (struct json){ parser.nodes.count ? parser.nodes.items : NULL,
					       parser.texts.data });
	VEC_FREE(&parser.nodes);
	VEC_FREE(&parser.open);
	buffer_free(&parser.texts);
}

struct json json_member(struct json object, const char *key)
{
	JSON_EACH(member, object)
	if (*json_key(member) == *key && strcmp(json_key(member), key) == 0)
		return member;
	return (struct json){ 0 };
}

const char *json_text(struct json value)
{
	return value.node ? value.texts + value.node->text : "";
}

long double json_number(struct json value)
{
	const char *text = json_text(value);
	char *end;
	long long integer = strtoll(text, &end, 10);
	long double number =
		*end || integer == LLONG_MAX ? strtold(text, &end) : (long double)integer;
	return *text && !*end && isfinite(number) ? number : NAN;
}
