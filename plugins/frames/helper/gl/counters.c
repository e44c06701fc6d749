#include "counters.h"

#define MOST_GROUPS 32
#define MOST_IN_GROUP 8
#define WORDS_IN_RESULT 4 /* the group, the counter, and a value of one or two words */

/* A group can count only some of its counters at once. We take its first ones. */
void counters_open(struct context *context)
{
	GLuint groups[MOST_GROUPS];
	GLint group_count = 0;
	context->monitor = 0;
	if (context->has_counters)
		context->gl.GetPerfMonitorGroupsAMD(&group_count, MOST_GROUPS, groups);
	if (group_count)
		context->gl.GenPerfMonitorsAMD(1, &context->monitor);
	for (GLint i = 0; i < MIN(group_count, MOST_GROUPS); i++) {
		GLuint counters[MOST_IN_GROUP];
		GLint count = 0;
		GLint most_at_once = 0;
		context->gl.GetPerfMonitorCountersAMD(groups[i], &count, &most_at_once,
						      MOST_IN_GROUP, counters);
		context->gl.SelectPerfMonitorCountersAMD(
			context->monitor, GL_TRUE, groups[i],
			MIN(MIN(count, most_at_once), MOST_IN_GROUP), counters);
	}
}

void counters_close(struct context *context)
{
	if (context->monitor)
		context->gl.DeletePerfMonitorsAMD(1, &context->monitor);
	context->monitor = 0;
}

void counters_start(struct context *context)
{
	if (!context->monitor)
		return;
	context_drop_error(context);
	context->gl.BeginPerfMonitorAMD(context->monitor);
	if (!context_drop_error(context))
		return;
	parts_note(context->snapshot, "The driver has counters, but refused to start them.");
	counters_close(context);
}

void counters_stop(struct context *context)
{
	if (context->monitor)
		context->gl.EndPerfMonitorAMD(context->monitor);
}

void counters_write(struct context *context)
{
	GLuint words[MOST_GROUPS * MOST_IN_GROUP * WORDS_IN_RESULT + 1];
	GLint size_bytes = 0;
	if (!context->monitor)
		return;
	context->gl.Finish();
	context->gl.GetPerfMonitorCounterDataAMD(context->monitor, GL_PERFMON_RESULT_AMD,
						 sizeof(words) - sizeof(*words), words,
						 &size_bytes);
	for (size_t at = 0; at + 3 <= (size_t)size_bytes / sizeof(*words); at += 3) {
		char name[128] = "";
		GLuint type = 0;
		uint64_t wide;
		context->gl.GetPerfMonitorCounterStringAMD(words[at], words[at + 1],
							   sizeof(name) - 1, NULL, name);
		context->gl.GetPerfMonitorCounterInfoAMD(words[at], words[at + 1],
							 GL_COUNTER_TYPE_AMD, &type);
		memcpy(&wide, words + at + 2, sizeof(wide));
		if (type == GL_UNSIGNED_INT64_AMD)
			parts_add_value(context->snapshot, name, "%" PRIu64, wide);
		else
			parts_add_numbers(context->snapshot, name,
					  type == GL_UNSIGNED_INT ? 'u' : 'f', words + at + 2, 1);
		at += type == GL_UNSIGNED_INT64_AMD;
	}
	parts_end_values(context->snapshot, "counter", "draw", context->snapshot->draws);
}
