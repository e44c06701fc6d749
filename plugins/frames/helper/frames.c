#include "frames.h"

#include "replacements.h"

static struct {
	pthread_mutex_t lock;
	uint64_t run, count;
	pid_t pid;
	uint32_t snapshot_requests;
	bool has_taken_numbered, prefers_vulkan;
} own;

/* Frames are counted anew in a forked child, and for each lanetop that an app meets. */
static void start_over_if_new(struct orders orders)
{
	if (own.run == orders.run && own.pid == getpid())
		return;
	own.run = orders.run;
	own.pid = getpid();
	own.count = 0;
	own.snapshot_requests = orders.snapshot_requests;
	own.has_taken_numbered = false;
}

bool frames_follow(enum api api)
{
	enum api chosen = sender_orders().api;
	if (chosen == API_ANY && __atomic_load_n(&own.prefers_vulkan, __ATOMIC_RELAXED))
		chosen = API_VULKAN;
	return chosen == API_ANY || chosen == api;
}

void frames_prefer_vulkan(void)
{
	__atomic_store_n(&own.prefers_vulkan, true, __ATOMIC_RELAXED);
}

uint64_t frames_count(void)
{
	LOCK_FOR_BLOCK(&own.lock);
	start_over_if_new(sender_orders());
	return ++own.count;
}

void frames_end(uint64_t surface, uint64_t frame, bool had_snapshot)
{
	int64_t now_ns = lanetop_now_ns();
	sender_put(had_snapshot ? MESSAGE_SNAPSHOT_FRAME : MESSAGE_FRAME, surface, frame, "", 0,
		   now_ns);
	sender_poll();
	replacements_end_frame(frame, now_ns, had_snapshot);
}

struct snapshot *frames_begin_snapshot(bool between_frames)
{
	if (!sender_is_on())
		return NULL;
	LOCK_FOR_BLOCK(&own.lock);
	struct orders orders = sender_orders();
	start_over_if_new(orders);
	bool is_numbered = !own.has_taken_numbered && orders.snapshot_frame == own.count + 1;
	bool is_asked = between_frames && orders.snapshot_requests != own.snapshot_requests;
	own.has_taken_numbered |= is_numbered;
	own.snapshot_requests = is_asked ? orders.snapshot_requests : own.snapshot_requests;
	if (is_numbered || is_asked)
		return parts_begin(false);
	return between_frames && replacements_need_times() ? parts_begin(true) : NULL;
}

void frames_abandon_snapshot(struct snapshot *snapshot)
{
	LOCK_FOR_BLOCK(&own.lock);
	own.has_taken_numbered &= !snapshot;
	parts_free(snapshot);
}
