/*
 * A new edit first waits for some frames that use its shader. These give the frame time before the
 * change, and one more frame gives the time of the draws. The same is then measured with the edit.
 * Frame times are medians, so the one frame in which the edit is compiled does not count.
 */
#include "replacements.h"

#include "base/map.h"

#define COMPARED_FRAMES 10 /* after the change, if no frames were ordered before it */
#define MOST_COMPARED_FRAMES 1000

struct times {
	int64_t frame_ns, draws_ns; /* 0 if not known */
};

struct replacement {
	const struct edit *newest;
	const struct edit *in_use, *fallback; /* NULL means the program's own shader */
	enum {
		WAITING,
		APPLIED,
		SETTLED
	} state;
	bool is_used;     /* in this frame */
	int64_t draws_ns; /* in this frame */
	VEC(int64_t) frames_ns;
	struct times before;
	uint64_t first_frame;
};

static struct {
	pthread_mutex_t lock;
	struct replacement all[MOST_REPLACEMENTS];
	size_t count;
	uint64_t run;
	size_t baseline_frames;
	int64_t frame_end_ns;
	bool has_started;
} own;

#define EACH_REPLACEMENT(each) \
	for (struct replacement *each = own.all; (each) < own.all + own.count; (each)++)

struct shader_id shader_id_of(const char *api, const char *stage, const void *code,
			      size_t size_bytes)
{
	struct shader_id id;
	uint64_t hash = hash_bytes(0, code, size_bytes);
	snprintf(id.text, sizeof(id.text), "%s-%s-%08x", api, stage, (uint32_t)(hash ^ hash >> 32));
	return id;
}

static struct replacement *find(const struct shader_id *shader)
{
	EACH_REPLACEMENT(each)
		if (strcmp(each->newest->shader.text, shader->text) == 0)
			return each;
	return NULL;
}

static void add_time(struct buffer *part, const char *key, int64_t ns)
{
	if (ns)
		buffer_printf(part, "\t%s=%" PRId64, key, ns);
}

static void report(const struct replacement *replacement, const char *state, struct times after,
		   const char *error)
{
	SCOPED(buffer_free) struct buffer part = { 0 };
	replacement_part(&part, replacement->newest->number, &replacement->newest->shader, state,
			 error);
	add_time(&part, "frame", (int64_t)replacement->first_frame);
	add_time(&part, "frame_before_ns", replacement->before.frame_ns);
	add_time(&part, "draws_before_ns", replacement->before.draws_ns);
	add_time(&part, "frame_after_ns", after.frame_ns);
	add_time(&part, "draws_after_ns", after.draws_ns);
	sender_put_parts(&part);
}

static void apply(struct replacement *replacement)
{
	replacement->fallback = replacement->in_use;
	replacement->in_use = replacement->newest;
	replacement->state = APPLIED;
	replacement->frames_ns.count = 0;
}

/* Returns the replacement that an order asks for. It continues an earlier one for that shader. */
static struct replacement continued(const struct replacement_order *order, const char *code)
{
	struct replacement *earlier = find(&order->shader);
	struct replacement next = earlier ? *earlier : (struct replacement){ 0 };
	if (earlier)
		earlier->frames_ns = (__typeof__(earlier->frames_ns)){ 0 };
	struct edit *edit = next.newest && next.newest->number == order->edit
				    ? NULL
				    : calloc(1, sizeof(*edit) + order->size_bytes + 1);
	if (!edit)
		return next;
	*edit = (struct edit){ order->shader, order->edit, order->size_bytes };
	memcpy(edit->code, code, order->size_bytes);
	VEC_FREE(&next.frames_ns);
	next = (struct replacement){ edit, next.in_use, .state = WAITING };
	if (!own.baseline_frames)
		apply(&next);
	return next;
}

static void take_orders(void)
{
	SCOPED(buffer_free) struct buffer orders = { 0 };
	struct replacement next[MOST_REPLACEMENTS];
	size_t count = 0;
	if (!sender_take_replacements(&orders))
		return;
	own.baseline_frames = MIN(sender_orders().baseline_frames, MOST_COMPARED_FRAMES);
	bool is_same_run = own.run == sender_orders().run;
	own.run = sender_orders().run;
	size_t earlier_count = own.count;
	__atomic_store_n(&own.count, is_same_run ? own.count : 0, __ATOMIC_RELAXED);
	struct replacement_order order;
	for (size_t at = 0; at < orders.size; at += sizeof(order) + order.size_bytes) {
		memcpy(&order, orders.data + at, sizeof(order));
		order.shader.text[sizeof(order.shader.text) - 1] = '\0';
		next[count] = continued(&order, orders.data + at + sizeof(order));
		count += next[count].newest != NULL;
	}
	for (size_t i = 0; i < earlier_count; i++)
		VEC_FREE(&own.all[i].frames_ns);
	memcpy(own.all, next, count * sizeof(*next));
	__atomic_store_n(&own.count, count, __ATOMIC_RELAXED);
}

bool replacements_exist(void)
{
	if (!__atomic_load_n(&own.has_started, __ATOMIC_ACQUIRE)) {
		LOCK_FOR_BLOCK(&own.lock);
		take_orders();
		__atomic_store_n(&own.has_started, true, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&own.count, __ATOMIC_RELAXED) > 0;
}

const struct edit *replacements_use(const struct shader_id *shader)
{
	LOCK_FOR_BLOCK(&own.lock);
	struct replacement *replacement = find(shader);
	if (!replacement)
		return NULL;
	replacement->is_used = true;
	return replacement->in_use;
}

void replacements_fail(const struct edit *edit, const char *why)
{
	LOCK_FOR_BLOCK(&own.lock);
	struct replacement *replacement = find(&edit->shader);
	if (!replacement || replacement->in_use != edit)
		return;
	replacement->in_use = replacement->fallback;
	replacement->fallback = NULL;
	if (replacement->newest != edit)
		return;
	replacement->state = SETTLED;
	report(replacement, "failed", (struct times){ 0 }, why);
}

static bool has_enough_frames(const struct replacement *replacement)
{
	return replacement->state != SETTLED &&
	       replacement->frames_ns.count >=
		       (own.baseline_frames ? own.baseline_frames : COMPARED_FRAMES);
}

bool replacements_need_times(void)
{
	LOCK_FOR_BLOCK(&own.lock);
	EACH_REPLACEMENT(each)
		if (has_enough_frames(each))
			return true;
	return false;
}

void replacements_add_time(const struct shader_id *shader, uint64_t gpu_ns)
{
	LOCK_FOR_BLOCK(&own.lock);
	struct replacement *replacement = find(shader);
	if (replacement)
		replacement->draws_ns += (int64_t)gpu_ns;
}

static int compare_times(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Call this after the frame that follows the counted ones, whose draws were timed if possible. */
static void finish_measuring(struct replacement *replacement)
{
	VEC_SORT(&replacement->frames_ns, compare_times);
	struct times times = { replacement->frames_ns.items[replacement->frames_ns.count / 2],
			       replacement->draws_ns };
	if (replacement->state == WAITING) {
		replacement->before = times;
		apply(replacement);
	} else {
		replacement->state = SETTLED;
		report(replacement, "compared", times, NULL);
	}
}

void replacements_end_frame(uint64_t frame, int64_t now_ns, bool had_snapshot)
{
	LOCK_FOR_BLOCK(&own.lock);
	EACH_REPLACEMENT(each) {
		if (each->is_used && each->state == APPLIED && !each->first_frame) {
			each->first_frame = frame;
			report(each, "applied", (struct times){ 0 }, NULL);
		}
		if (has_enough_frames(each))
			finish_measuring(each);
		else if (each->is_used && each->state != SETTLED && !had_snapshot &&
			 own.frame_end_ns)
			(void)VEC_PUSH(&each->frames_ns, now_ns - own.frame_end_ns);
		each->is_used = false;
		each->draws_ns = 0;
	}
	take_orders();
	own.frame_end_ns = now_ns;
}
