#include "perf/sampling/switch_order.h"

#include "base/system.h"

/* One part in this many of the target's running time may be missed, and a little more at once. */
#define ALLOWED_DIVISOR 100
#define MOST_DOUBTFUL_NS (20 * MS)

bool switch_order_follows(struct switch_order *order, const void *event)
{
	order->event = order->event ? order->event : event;
	return order->event == event;
}

bool switch_order_add(struct switch_order *order, uint32_t cpu, struct reported_switch reported)
{
	struct reported_switch *last = GROUP_FOR(
		&order->last, cpu,
		(struct reported_switch){ reported.time_ns, .next_tid = reported.previous_tid });
	if (!last)
		return false;
	bool is_missing = last->next_tid != reported.previous_tid;
	int64_t length_ns = reported.time_ns - last->time_ns;
	*last = reported;
	if (!reported.is_from_target)
		return false;
	order->doubtful_ns = MAX(
		order->doubtful_ns + (is_missing ? length_ns : -length_ns / ALLOWED_DIVISOR), 0);
	order->is_unreliable = order->doubtful_ns > (order->is_unreliable ? 0 : MOST_DOUBTFUL_NS);
	return is_missing;
}

void switch_order_forget(struct switch_order *order)
{
	order->event = NULL;
	GROUPS_FREE(&order->last);
}
