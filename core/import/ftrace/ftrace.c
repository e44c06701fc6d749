/* The import format of ftrace's text, by itself or inside the web page that systrace writes. */
#include "base/text.h"
#include "import/common/lines.h"
#include "import/timeline/ftrace_lines.h"

struct reading {
	struct ftrace_lines lines;
	struct bad_lines bad;
	bool is_page, is_in_data, is_in_string, is_cut;
};

static bool is_page(const char *start)
{
	start += strspn(start, BYTE_ORDER_MARK " \t\r\n");
	return strncasecmp(start, "<!DOCTYPE html", strlen("<!DOCTYPE html")) == 0 ||
	       strncasecmp(start, "<html", strlen("<html")) == 0 ||
	       text_starts_with(start, "<!-- BEGIN TRACE");
}

static bool recognises(struct bytes head)
{
	char line[512];
	if (!lines_look_like_text(head))
		return false;
	for (const char *rest = head.at; text_split(&rest, "\n", line, sizeof(line));)
		if (text_starts_with(line, "# tracer: ") || ftrace_line_is_event(line))
			return true;
	return is_page(head.at);
}

/*
 * The page has megabytes of scripts, and then the text in elements of the class trace-data. Before
 * 2015 the text was a JavaScript string instead. Returns whether the line is part of the text.
 */
static bool unwrap(struct reading *reading, char *line)
{
	static const char string_ending[] = "\\n\\";
	const char *start = line + strspn(line, " \t");
	size_t length = strlen(line);
	if (!reading->is_in_data) {
		reading->is_in_string = text_starts_with(start, "var linuxPerfData = \"");
		reading->is_in_data = reading->is_in_string ||
				      text_starts_with(start, "<script class=\"trace-data\"");
		return false;
	}
	char *end = reading->is_in_string ? strstr(line, "\\n\";") : strstr(line, "</script>");
	reading->is_in_data =
		!end && !(reading->is_in_string && text_starts_with(start, "</script>"));
	if (reading->is_in_string && length >= strlen(string_ending) &&
	    strcmp(line + length - strlen(string_ending), string_ending) == 0)
		end = line + length - strlen(string_ending);
	if (end)
		*end = '\0';
	/* Some elements hold JSON about the recording itself, or the start of a table. */
	return *start && !strchr("{[", *start) && strcmp(start, "PROCESS DUMP") != 0 &&
	       (end || reading->is_in_data);
}

static void take_line(void *user, struct text_line line)
{
	struct reading *reading = user;
	if (!reading->lines.events && is_page(line.text))
		reading->is_page = true;
	if (reading->is_page && !unwrap(reading, line.text) &&
	    !(line.is_damaged && reading->is_in_data))
		return;
	if (line.is_damaged || !ftrace_lines_take(&reading->lines, line.text))
		bad_lines_add(&reading->bad, line.number);
	reading->is_cut = line.is_unended;
}

static void read_text(struct timeline *timeline)
{
	struct reading reading = { .lines.timeline = timeline };
	timeline_announce(timeline, LANETOP_TRACK_SLICES, "markers", LANETOP_ROLE_MARKER, NULL);
	lines_read(timeline->importer, take_line, &reading);
	bad_lines_note(&reading.bad, timeline->importer, "an event");
	if (reading.is_page ? reading.is_in_data : reading.is_cut)
		importer_note(timeline->importer, NULL,
			      "The file seems to be cut short, so its last event may be wrong; "
			      "copy it again if you can.");
	if (reading.is_page && !reading.lines.events)
		timeline->refusal = "a web page without the text of a systrace; open the trace "
				    "that it was made from";
	ftrace_lines_free(&reading.lines);
}

static int load(struct importer *importer, struct error *error)
{
	return timeline_read(importer, "ftrace", read_text,
			     "is a trace of ftrace, but has none of the events that lanetop shows; "
			     "record sched_switch, sched_waking, cpu_frequency or markers",
			     error);
}

const struct import_format ftrace_format = { "ftrace", recognises, .load = load };
