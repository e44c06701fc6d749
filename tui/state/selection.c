/* Changes the selection, and turns it into a query. */
#include "tui/state/selection.h"

#include "base/names/shorten.h"
#include "base/text.h"
#include "query/stacks/profile.h"

#define MAX_TAGS 256

static const struct grouping {
	const char *name;
	struct sort_keys flat, tree;
} groupings[] = {
	{ "function", { { 0 }, 0 }, { { 0 }, 0 } },
	{ "module", { { KEY_DSO }, 1 }, { { KEY_DSO }, 1 } },
	{ "thread", { { KEY_TID, KEY_COMM }, 2 }, { { KEY_TID, KEY_SYMBOL }, 2 } },
	{ "process", { { KEY_PID }, 1 }, { { KEY_PID, KEY_SYMBOL }, 2 } },
};

struct highlight highlight_of(int kind, const char *name)
{
	if (!name)
		return (struct highlight){ 0 };
	struct highlight highlight = { kind, .id = name_id(name) };
	SCOPED(buffer_free) struct buffer shortened = { 0 };
	shorten_name(&shortened, name, NAME_WIDTH_IN_SENTENCE);
	text_copy(highlight.name, sizeof(highlight.name), buffer_text(&shortened));
	return highlight;
}

struct highlight highlight_of_object(const char *name, uint64_t address, int64_t pid)
{
	struct highlight highlight = highlight_of(HIGHLIGHT_WAIT, name);
	highlight.address = pid == UNKNOWN ? 0 : address;
	highlight.pid = pid;
	return highlight;
}

void selection_init(struct selection *selection, const struct query *initial)
{
	*selection = (struct selection){ initial, .event = initial->event,
					 .runtime_frames = initial->runtime_frames };
	viewport_init(&selection->view);
	if (initial->from_ns || initial->to_ns != FOREVER)
		viewport_set_range(&selection->view,
				   (struct time_span){ initial->from_ns, initial->to_ns });
}

void selection_free(struct selection *selection)
{
	arena_free(&selection->memory);
	VEC_FREE(&selection->steps);
}

void selection_query(const struct selection *selection, struct query *query)
{
	struct time_span span = viewport_selected_span(&selection->view);
	/* Questions are compared as bytes, so the padding must be copied too. */
	memcpy(query, selection->initial, sizeof(*query));
	query->from_ns = span.from_ns;
	query->to_ns = span.to_ns;
	query->event = selection->event;
	query->runtime_frames = selection->runtime_frames;
	query->filter = selection_filter(selection);
	query->filter.tasks = selection->tag_count ? selection->tags : NULL;
	query->filter.task_count = selection->tag_count;
}

bool selection_is_tagged(const struct selection *selection, const struct task *task)
{
	for (size_t i = 0; i < selection->tag_count; i++)
		if (selection->tags[i] == task->def.id)
			return true;
	return false;
}

void selection_toggle_tag(struct selection *selection, const struct task *task, struct ui *ui)
{
	uint32_t tags[MAX_TAGS + 1];
	size_t count = 0;
	for (size_t i = 0; i < selection->tag_count; i++)
		if (selection->tags[i] != task->def.id)
			tags[count++] = selection->tags[i];
	if (count == selection->tag_count)
		tags[count++] = task->def.id;
	if (count > MAX_TAGS) {
		ui_warn(ui, "At most %d lanes can be tagged; tag their process instead.", MAX_TAGS);
		return;
	}
	selection->tags = arena_copy(&selection->memory, tags, count * sizeof(*tags));
	selection->tag_count = selection->tags ? count : 0;
}

struct filter selection_filter(const struct selection *selection)
{
	return selection->steps.count ? VEC_LAST(&selection->steps)->filter
				      : selection->initial->filter;
}

bool selection_push_filter(struct selection *selection, struct filter filter, const char *name)
{
	filter_describe(&filter, name, &selection->memory);
	struct filter_step step = { filter, arena_copy_text(&selection->memory, name), false };
	return step.name && VEC_PUSH(&selection->steps, step);
}

bool selection_push_process(struct selection *selection, const struct task *process)
{
	if (selection->steps.count && VEC_LAST(&selection->steps)->is_from_lane)
		selection->steps.count--;
	struct arena *memory = &selection->memory;
	struct filter filter = selection_filter(selection);
	filter.process_ids = NULL;
	const char *name = arena_printf(memory, "%s (%d)", process->def.name, process->def.pid);
	if (!id_set_add(memory, &filter.process_ids, (uint64_t)process->def.pid) ||
	    !selection_push_filter(selection, filter, name))
		return false;
	VEC_LAST(&selection->steps)->is_from_lane = true;
	return true;
}

void selection_apply_grouping(const struct selection *selection, struct query *query, bool is_tree)
{
	const struct grouping *grouping = &groupings[selection->grouping];
	if (selection->grouping)
		memcpy(&query->sort, is_tree ? &grouping->tree : &grouping->flat,
		       sizeof(query->sort));
}

const char *selection_grouping(const struct selection *selection)
{
	return groupings[selection->grouping].name;
}

const char *selection_next_grouping(struct selection *selection)
{
	selection->grouping = (selection->grouping + 1) % COUNT_OF(groupings);
	return selection_grouping(selection);
}

void selection_next_event(struct selection *selection, const struct store *store)
{
	const char *events[MOST_SAMPLED + 2] = { "" };
	size_t count = sampled_events(store, events);
	count = MAX(count, 1);
	events[count++] = EVENT_OFF_CPU;
	events[count++] = EVENT_BOTH;
	size_t at = 0;
	while (selection->event && at + 1 < count && strcmp(events[at], selection->event) != 0)
		at++;
	selection->event =
		at + 1 < count ? arena_copy_text(&selection->memory, events[at + 1]) : NULL;
}
