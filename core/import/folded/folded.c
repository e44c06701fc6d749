/* The import format of folded stacks, in which each line reads "root;caller;leaf COUNT". */
#include "base/text.h"
#include "import/common/lines.h"
#include "import/timeline/untimed.h"

#define EVENT "samples"
#define ONLY_TID 1
#define LARGEST_COUNT 0x1p62
/* So many frames without a line break show a stack that is longer than the start of the file. */
#define MANY_FRAMES 100

struct reading {
	struct untimed untimed;
	struct bad_lines bad;
	uint32_t lane;
};

/* Gives the length of the stack, and sets *count; or gives 0 if the line is none. */
static size_t split_line(const char *line, size_t length, double *count)
{
	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	size_t start = length;
	while (start && (isdigit((unsigned char)line[start - 1]) || line[start - 1] == '.'))
		start--;
	char *end = NULL;
	*count = start < length ? strtod(line + start, &end) : NAN;
	if (!(*count < LARGEST_COUNT) || end != line + length || !start ||
	    !isblank((unsigned char)line[start - 1]))
		return 0;
	while (start && isblank((unsigned char)line[start - 1]))
		start--;
	return start;
}

static bool recognises(struct bytes head)
{
	size_t stacks = 0;
	size_t others = 0;
	size_t separators = 0;
	if (!lines_look_like_text(head))
		return false;
	for (const char *line = head.at, *end; *line; line = end + (*end != '\0')) {
		double count;
		end = strchrnul(line, '\n');
		bool is_stack = split_line(line, (size_t)(end - line), &count) > 0;
		bool is_unended = !*end && line == head.at;
		for (const char *at = line; (is_stack || is_unended) && at < end; at++)
			separators += *at == ';';
		stacks += is_stack || (is_unended && separators > MANY_FRAMES);
		others += !is_stack && *end && *line != '#' && line + strspn(line, " \t\r") < end;
	}
	return stacks && (separators ? stacks >= others / 2 : !others);
}

/* Tools mark the kind of a frame with an ending such as _[k], and DTrace writes "module`function".
 */
static uint32_t frame_of(struct named_stacks *stacks, char *text)
{
	struct frame_name name = { .function = text };
	size_t length = strlen(text);
	char *mark = text + length - MIN(length, strlen("_[k]"));
	if (mark > text && text_starts_with(mark, "_[") && strchr("kjiw01", mark[2]) &&
	    mark[3] == ']') {
		name.module = mark[2] == 'k'            ? "[kernel]"
			      : strchr("ji01", mark[2]) ? "[jit]"
							: NULL;
		*mark = '\0';
	}
	char *tick = strchr(text, '`');
	if (tick && tick > text && tick[1] && !name.module && tick < text + strcspn(text, " :<(")) {
		*tick = '\0';
		name = (struct frame_name){ tick + 1, .module = text };
	}
	return named_stacks_frame(stacks, &name);
}

static void take_line(void *user, struct text_line line)
{
	struct reading *reading = user;
	struct named_stacks *stacks = &reading->untimed.timeline->stacks;
	double count;
	size_t length = split_line(line.text, strlen(line.text), &count);
	if (line.is_damaged || (!length && *line.text && *line.text != '#'))
		bad_lines_add(&reading->bad, line.number);
	if (!length || !count || text_starts_with(line.text, "# "))
		return;
	line.text[length] = '\0';
	uint32_t stack = 0;
	for (char *frame; (frame = strsep(&line.text, ";"));)
		if (*frame)
			stack = named_stacks_push(stacks, stack, frame_of(stacks, frame));
	untimed_add(&reading->untimed, reading->lane, stack, ceil(count), count);
}

static void read_stacks(struct timeline *timeline)
{
	struct reading reading = { .untimed.timeline = timeline,
				   .lane = TIMELINE_LANE(timeline, SAMPLES, EVENT,
							 .role = LANETOP_ROLE_SAMPLE,
							 .unit = "events", .tid = ONLY_TID) };
	known_tasks_name(&timeline->tasks, ONLY_TID, "all", 0);
	lines_read(timeline->importer, take_line, &reading);
	untimed_finish(&reading.untimed);
	bad_lines_note(&reading.bad, timeline->importer, "a stack with a count");
}

static int load(struct importer *importer, struct error *error)
{
	return timeline_read(importer, "folded stacks", read_stacks,
			     "has no stack with a count above 0", error);
}

const struct import_format folded_format = { "folded", recognises, .load = load };
