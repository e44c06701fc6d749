/* Puts waits and locks into words. */
#include "query/waiting.h"
#include "tui/screen.h"
#include "views/waits/blame.h"

struct wait wait_of_slice(const struct screen *screen, const struct track *track,
			  const struct cursor *at)
{
	struct span span = event_span(screen, at);
	int64_t time_ns = screen->view.cursor_ns;
	if (time_ns < span.from_ns || time_ns >= span.to_ns)
		time_ns = span.from_ns + (span.to_ns - span.from_ns) / 2;
	/* A runnable slice belongs to a wait that it ends, and a polled wait can overlap anything.
	 */
	return track->task && track_has_role(track, LANETOP_ROLE_STATE) &&
			       at->row->state != STATE_RUNNING
		       ? wait_at(track->task, time_ns)
		       : (struct wait){ 0 };
}

struct holder holder_of_wait(const struct screen *screen, const struct wait *wait)
{
	int64_t end_ns = MIN(wait->to_ns, screen->store->end_ns);
	int64_t time_ns = screen->view.cursor_ns;
	if (time_ns < wait->from_ns || time_ns >= end_ns)
		time_ns = wait->from_ns + (end_ns - wait->from_ns) / 2;
	const struct task *thread = wait->track->task;
	struct holder holder = holder_at(thread->process, wait->row->address, time_ns);
	return holder.tid && holder.tid != thread->def.tid
		       ? holder
		       : (struct holder){ .tid = wait->row->tid };
}

void wait_describe(const struct screen *screen, const struct wait *wait, struct buffer *out)
{
	struct label room;
	const char *kind = wait->track->name;
	const char *object =
		object_name(screen->store, wait->row->label, wait->row->address, &room);
	struct holder holder = holder_of_wait(screen, wait);
	bool names_call = !wait->row->address && track_waits(wait->track) != WAITS_IO;
	buffer_printf(
		out, "%s %s%s ", wait->row->flags & ROW_DEADLOCKED ? "deadlocked" : "waits",
		wait->track->def.estimated ? "~" : "",
		format_duration(MIN(wait->to_ns, screen->store->end_ns) - wait->from_ns).text);
	if (strcmp(kind, "join") == 0 && holder.tid)
		buffer_add_text(out, "for the end of ");
	else
		buffer_printf(out, "%s %s%s",
			      names_call && strcmp(kind, "join") != 0 ? "in" : "for",
			      object ? object : kind, holder.tid ? ", held by " : "");
	if (holder.tid)
		add_thread_name(screen, holder.tid, wait->from_ns, out);
}

void lock_describe(const struct screen *screen, const struct track *track, const struct cursor *at,
		   struct buffer *out)
{
	struct label room;
	struct holder holder = holder_of_step(track, *at);
	buffer_printf(out, "%s%.0f %s", track->def.estimated ? "~" : "", at->row->value,
		      at->row->value == 1 ? "waits" : "wait");
	if (!track->def.address && at->row->address)
		buffer_printf(out, " for %s",
			      object_name(screen->store, at->row->label, at->row->address, &room));
	if (holder.tid) {
		buffer_add_text(out, ", held by ");
		add_thread_name(screen, holder.tid, at->row->time_ns, out);
	}
}
