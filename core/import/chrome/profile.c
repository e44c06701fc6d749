#include "import/chrome/profile.h"

#include "base/text.h"

#define EVENT "cpu"
#define WEIGHT_OF_A_LONE_SAMPLE_NS MS

struct profile_node {
	uint64_t parent; /* a key in `nodes`, or 0 */
	uint32_t frame, stack;
	bool has_frame, is_idle, has_stack;
};

struct profile_sample {
	int64_t time_ns;
	uint64_t node;
	int32_t tid;
};

static uint64_t key_of(struct json id)
{
	return *json_text(id) ? hash_text(0, json_text(id)) : 0;
}

static struct profile_node *node_for(struct cpu_profile *profile, uint64_t key)
{
	struct profile_node *node = map_find_or_allocate(&profile->nodes, key, sizeof(*node));
	profile->timeline->importer->failed |= !node;
	return node;
}

/* V8 has the pseudo-functions (root), (idle), (program) and (garbage collector). */
static void name_node(struct cpu_profile *profile, struct profile_node *node, const char *function,
		      const char *url, long double line)
{
	char anonymous[NAME_MAX + 48];
	struct frame_name name = { function, *url ? url : "[v8]",
				   .line = line > 0 && line < INT32_MAX ? (uint32_t)line : 0,
				   .is_managed = true };
	name.module += text_starts_with(url, "file://") ? strlen("file://") : 0;
	if (!*function)
		name.function =
			*url ? text_format(anonymous, sizeof(anonymous), "(anonymous %.255s:%u)",
					   text_base_name(url), name.line)
			     : "(anonymous)";
	node->is_idle = strcmp(function, "(idle)") == 0;
	node->has_frame = strcmp(function, "(root)") != 0 && strcmp(function, "[root]") != 0;
	node->frame = named_stacks_frame(&profile->timeline->stacks, &name);
}

/* A node names its parent or its children. In the oldest form it contains them, and lines count
 * from 1. */
static void add_node(struct cpu_profile *profile, struct json value, uint64_t parent)
{
	uint64_t key = key_of(json_member(value, "id"));
	struct profile_node *node = key ? node_for(profile, key) : NULL;
	if (!node)
		return;
	struct json call = json_member(value, "callFrame");
	bool counts_from_0 = call.node != NULL;
	call = call.node ? call : value;
	name_node(profile, node, json_member_text(call, "functionName"),
		  json_member_text(call, "url"),
		  json_number(json_member(call, "lineNumber")) + counts_from_0);
	parent = parent ? parent : key_of(json_member(value, "parent"));
	node->parent = parent ? parent : node->parent;
	JSON_EACH(child, json_member(value, "children"))
	{
		if (json_is(child, JSON_OBJECT))
			add_node(profile, child, key);
		else if ((node = node_for(profile, key_of(child))))
			node->parent = key;
	}
}

void cpu_profile_add_stack_frames(struct cpu_profile *profile, struct json frames)
{
	JSON_EACH(frame, frames)
	{
		struct profile_node *node = node_for(profile, hash_text(0, json_key(frame)));
		if (!node)
			return;
		name_node(profile, node, json_member_text(frame, "name"),
			  json_member_text(frame, "category"), NAN);
		node->parent = key_of(json_member(frame, "parent"));
	}
}

void cpu_profile_add_sample(struct cpu_profile *profile, int32_t tid, int64_t time_ns,
			    struct json node_id)
{
	profile->timeline->bad_times += time_ns == INT64_MAX;
	profile->timeline->importer->failed |=
		time_ns != INT64_MAX &&
		!VEC_PUSH(&profile->samples,
			  (struct profile_sample){ time_ns, key_of(node_id), tid });
}

void cpu_profile_add(struct cpu_profile *profile, struct json part, struct json time_deltas)
{
	struct json head = json_member(part, "head");
	struct json times = head.node ? json_member(part, "timestamps") : time_deltas;
	int64_t start_ns = json_time_ns(json_member(part, "startTime"));
	int64_t end_ns = json_time_ns(json_member(part, "endTime"));
	profile->time_ns = start_ns == INT64_MAX ? profile->time_ns : start_ns;
	profile->end_ns = end_ns == INT64_MAX || head.node ? profile->end_ns : end_ns;
	add_node(profile, head, 0);
	JSON_EACH(node, json_member(part, "nodes"))
	add_node(profile, node, 0);

	struct json time = { times.node ? times.node + 1 : NULL, times.texts };
	JSON_EACH(id, json_member(part, "samples"))
	{
		bool has_time = time.node && time.node < times.node + times.node->size;
		int64_t ns = has_time ? json_time_ns(time) : INT64_MAX;
		if (ns != INT64_MAX && llabs(profile->time_ns) < INT64_C(1) << 62)
			ns = profile->time_ns = head.node ? ns : profile->time_ns + ns;
		cpu_profile_add_sample(profile, profile->tid, ns, id);
		time.node = has_time ? time.node + time.node->size : NULL;
	}
}

/* A damaged tree can have a cycle, which the limit on the depth ends. */
static uint32_t stack_of(struct cpu_profile *profile, struct profile_node *node, size_t depth)
{
	struct named_stacks *stacks = &profile->timeline->stacks;
	if (!node || depth == MOST_FRAMES)
		return named_stacks_push(stacks, 0, FRAME_TRUNCATED);
	if (!node->has_stack) {
		uint32_t caller =
			node->parent ? stack_of(profile, map_pointer(&profile->nodes, node->parent),
						depth + 1)
				     : 0;
		node->stack =
			node->has_frame ? named_stacks_push(stacks, caller, node->frame) : caller;
		node->has_stack = true;
	}
	return node->stack;
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct profile_sample *a = left;
	const struct profile_sample *b = right;
	return a->tid != b->tid ? ORDER(a->tid, b->tid) : ORDER(a->time_ns, b->time_ns);
}

/* As in Chrome's DevTools, a sample stands for the time until the next one. */
void cpu_profile_finish(struct cpu_profile *profile)
{
	struct timeline *timeline = profile->timeline;
	double weight_ns = WEIGHT_OF_A_LONE_SAMPLE_NS;
	VEC_SORT(&profile->samples, by_thread_and_time);
	VEC_EACH(sample, &profile->samples) {
		struct profile_node *node = map_pointer(&profile->nodes, sample->node);
		if (sample < VEC_LAST(&profile->samples) && sample[1].tid == sample->tid)
			weight_ns = (double)((long double)sample[1].time_ns - sample->time_ns);
		else if (profile->end_ns > sample->time_ns)
			weight_ns = fmin(weight_ns,
					 (double)((long double)profile->end_ns - sample->time_ns));
		if (weight_ns < (double)SECOND && sample->time_ns < INT64_C(1) << 60)
			timeline->last_ns =
				MAX(timeline->last_ns, sample->time_ns + (int64_t)weight_ns - 1);
		if (!node || !node->is_idle)
			TIMELINE_ADD(timeline, SAMPLE, sample->time_ns, .value = weight_ns,
				     .name = stack_of(profile, node, 0), .more = 1,
				     .subject = TIMELINE_LANE(timeline, SAMPLES, EVENT,
							      .role = LANETOP_ROLE_SAMPLE,
							      .unit = "ns", .tid = sample->tid));
	}
	if (profile->samples.count)
		importer_note(timeline->importer, LANETOP_ROLE_SAMPLE,
			      "These samples were taken by the wall clock, so they include the "
			      "time in which a thread waited, unless it was idle.");
	VEC_FREE(&profile->samples);
	map_free_pointers(&profile->nodes);
}
