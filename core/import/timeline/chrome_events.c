#include "import/timeline/chrome_events.h"

static enum event_type type_of(char phase)
{
	return phase == 'X'           ? EVENT_SPAN
	       : strchr("BbS", phase) ? EVENT_BEGIN
	       : strchr("EeF", phase) ? EVENT_END
				      : EVENT_INSTANT;
}

void chrome_event_add(struct timeline *timeline, const struct chrome_event *event)
{
	struct event added = { event->time_ns, .more = event->arguments,
			       .type = type_of(event->phase) };
	if (added.type != EVENT_END)
		added.name = timeline_label(timeline, event->name);
	if (added.type == EVENT_INSTANT) {
		added.subject = TIMELINE_LANE(timeline, INSTANTS, "Instants",
					      .role = LANETOP_ROLE_MARKER, .tid = event->tid);
	} else if (strchr("BEX", event->phase)) {
		added.subject = TIMELINE_LANE(timeline, SLICES, "Markers",
					      .role = LANETOP_ROLE_MARKER, .tid = event->tid);
		added.length_ns = added.type == EVENT_SPAN ? event->length_ns : 0;
	} else {
		/* Slices of the phase b nest if they have one id. The older ones are paired by name
		 * too. */
		added.subject = TIMELINE_LANE(timeline, SLICES, "Async",
					      .role = LANETOP_ROLE_MARKER, .pid = event->pid);
		added.key = (uint32_t)hash_text(
			event->id, isupper(event->phase) && event->name ? event->name : "");
	}
	timeline_add(timeline, &added);
}
