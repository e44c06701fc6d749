/* The import format of Perfetto. */
#include "import/perfetto/packets.h"
#include "import/perfetto/trace.h"
#include "import/timeline/kernel_events.h"

static void note_unread_fields(struct importer *importer, const Pf__Packet *packet)
{
	static const char *const names[] = { [37] = "a native heap profile",
					     [39] = "Android's log",
					     [40] = "power rails",
					     [54] = "stack samples of Chrome's own",
					     [56] = "a Java heap dump",
					     [61] = "symbols that were added afterwards",
					     [95] = "events of Windows",
					     [117] = "scheduling events in the generic form",
					     [135] = "stack samples in the generic form" };
	for (unsigned i = 0; i < packet->base.n_unknown_fields; i++) {
		uint32_t number = packet->base.unknown_fields[i].tag;
		if (number < COUNT_OF(names) && names[number])
			importer_note(importer, NULL,
				      "This trace also has %s, which lanetop does not read.",
				      names[number]);
	}
}

static void read_packet(void *user, const Pf__Packet *packet)
{
	struct trace *trace = user;
	trace->packet = packet;
	if (packet->machine)
		importer_note(trace->timeline->importer, NULL,
			      "This trace is of several machines, and only the one that recorded "
			      "it is shown.");
	if (packet->machine || !trace_begin_packet(trace))
		return;
	trace_read_system(trace);
	trace_read_ftrace(trace);
	trace_read_track_events(trace);
	trace_read_samples(trace);
	trace_read_graphics(trace);
	note_unread_fields(trace->timeline->importer, packet);
}

static int64_t read_events(struct timeline *timeline)
{
	struct trace trace = { timeline, .ftrace_first_ns = INT64_MAX };
	timeline_announce(timeline, LANETOP_TRACK_SLICES, "markers", LANETOP_ROLE_MARKER, NULL);
	packets_read(timeline->importer, read_packet, &trace);
	if (trace.ftrace_whole_ns > trace.ftrace_first_ns)
		kernel_loss((struct kernel_origin){ timeline, .time_ns = trace.ftrace_whole_ns },
			    trace.ftrace_first_ns, 0);
	if (trace.lacking_state)
		importer_note(timeline->importer, NULL,
			      "The trace's buffer overflowed, and lost the names that some events "
			      "need; those are left out: %" PRIu64 ".",
			      trace.lacking_state);
	int64_t shift_ns = trace_shift_to_monotonic(&trace);
	trace_free(&trace);
	return shift_ns;
}

static void read_trace(struct timeline *timeline)
{
	read_events(timeline);
}

static int load(struct importer *importer, struct error *error)
{
	return timeline_read(importer, "Perfetto", read_trace,
			     "is a Perfetto trace, but has none of the events that lanetop shows; "
			     "it may be cut short, or hold only a heap profile",
			     error);
}

const struct import_format perfetto_format = { "perfetto", packets_recognise, load, read_events };
