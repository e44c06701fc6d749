/* The import format of Perfetto. A trace is a list of packets, some of which hold compressed
 * packets. */
#include <zlib.h>
#include <zstd.h>

#include "import/perfetto/trace.h"
#include "import/timeline/kernel_events.h"

#define FIELD_PACKET 1
#define PACKET_TAG 0x0a
#define BLOCK_BYTES MIB
#define LONGEST_HEADER_BYTES 16
/* After damage, a packet is believed only if this many more follow it. Real ones are under 1M. */
#define PACKETS_IN_ROW 3
#define SEARCH_BYTES (4 * MIB)

struct reading {
	struct trace trace;
	struct unpacker outer, inner;
	struct buffer window, unpacked;
	uint64_t unpacked_bytes, packed_bytes;
	uint64_t damages, of_other_machines;
	int64_t first_damage;
	bool is_cut;
};

static bool is_packet(struct field field)
{
	return field.number == FIELD_PACKET && field.has_length;
}

static bool has_only_fields(struct bytes bytes)
{
	while (bytes.left)
		if (!field_take(&bytes).number || bytes.overrun)
			return false;
	return true;
}

static bool starts_packets(struct bytes bytes)
{
	for (int i = 0; i <= PACKETS_IN_ROW && bytes.left; i++) {
		struct field field = field_take(&bytes);
		if (!is_packet(field) || (bytes.overrun ? !i : !has_only_fields(field.body)))
			return false;
	}
	return true;
}

/* The first packet may be longer than the start of the file that is looked at. */
static bool recognises(struct bytes head)
{
	struct bytes rest = head;
	struct field first = field_take(&rest);
	if (!is_packet(first))
		return false;
	if (rest.overrun)
		return first.length > 0xffff && first.length < LARGEST_MESSAGE_BYTES &&
		       memchr(head.at, '\0', head.left);
	return has_only_fields(first.body) && (first.length || rest.left) &&
	       (!rest.left || *rest.at == PACKET_TAG) &&
	       (starts_packets(head) || memchr(head.at, '\0', head.left));
}

static void count_damage(struct reading *reading, int64_t position)
{
	reading->first_damage = reading->damages++ ? reading->first_damage : position;
}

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

static void read_packet(struct reading *reading, const Pf__Packet *packet)
{
	struct trace *trace = &reading->trace;
	trace->packet = packet;
	reading->of_other_machines += packet->machine != 0;
	if (packet->machine || !trace_begin_packet(trace))
		return;
	trace_read_system(trace);
	trace_read_ftrace(trace);
	trace_read_track_events(trace);
	trace_read_samples(trace);
	trace_read_graphics(trace);
	note_unread_fields(trace->timeline->importer, packet);
}

/* Gives room for more output, or NULL if the output has passed a limit. */
static char *make_room(struct reading *reading)
{
	struct importer *importer = reading->trace.timeline->importer;
	if (reading->unpacked.size >= LARGEST_MESSAGE_BYTES)
		importer->exceeded = MESSAGE_TOO_LARGE;
	if (expands_too_much(reading->packed_bytes,
			     reading->unpacked_bytes + reading->unpacked.size))
		importer->exceeded = EXPANDS_TOO_MUCH;
	char *room = importer->exceeded ? NULL : buffer_extend(&reading->unpacked, BLOCK_BYTES);
	importer->failed |= reading->unpacked.failed;
	return room;
}

static bool inflate_packets(struct reading *reading, ProtobufCBinaryData data)
{
	z_stream stream = { .next_in = data.data, .avail_in = (uInt)data.len };
	int status = inflateInit(&stream);
	while (status == Z_OK && (stream.next_out = (Bytef *)make_room(reading))) {
		stream.avail_out = BLOCK_BYTES;
		status = inflate(&stream, Z_NO_FLUSH);
		buffer_truncate(&reading->unpacked, reading->unpacked.size - stream.avail_out);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool unzstd_packets(struct reading *reading, ProtobufCBinaryData data)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { data.data, data.len, 0 };
	ZSTD_outBuffer out = { .size = BLOCK_BYTES, .pos = BLOCK_BYTES };
	size_t status = 1;
	while (stream && status && !ZSTD_isError(status) && out.pos == out.size &&
	       (out.dst = make_room(reading))) {
		out.pos = 0;
		status = ZSTD_decompressStream(stream, &out, &in);
		buffer_truncate(&reading->unpacked, reading->unpacked.size - out.size + out.pos);
	}
	ZSTD_freeDStream(stream);
	return status == 0;
}

/* Returns false if anything is damaged. Packets are not compressed twice. */
static bool read_compressed(struct reading *reading, const Pf__Packet *outer)
{
	ProtobufCBinaryData data =
		outer->has_zstd_packets ? outer->zstd_packets : outer->deflated_packets;
	buffer_truncate(&reading->unpacked, 0);
	reading->packed_bytes += data.len;
	bool is_whole = (outer->has_zstd_packets ? unzstd_packets : inflate_packets)(reading, data);
	reading->unpacked_bytes += reading->unpacked.size;
	struct bytes rest = { buffer_text(&reading->unpacked), reading->unpacked.size, false };
	while (rest.left && !importer_has_failed(reading->trace.timeline->importer)) {
		struct field field = field_take(&rest);
		const Pf__Packet *packet =
			is_packet(field) && !rest.overrun
				? unpacker_unpack(&reading->inner, &pf__packet__descriptor,
						  field.body)
				: NULL;
		if (!packet)
			return false;
		read_packet(reading, packet);
	}
	return is_whole;
}

/* Reads on until that many bytes are left, or the file ends. */
static void fill(struct reading *reading, struct bytes *rest, size_t wanted_bytes)
{
	struct importer *importer = reading->trace.timeline->importer;
	struct buffer *window = &reading->window;
	if (rest->left >= wanted_bytes || importer->read_bytes == importer->size_bytes)
		return;
	if (rest->left)
		memmove(window->data, rest->at, rest->left);
	buffer_truncate(window, rest->left);
	size_t more_bytes = MIN(wanted_bytes + BLOCK_BYTES,
				(size_t)(importer->size_bytes - importer->read_bytes));
	char *room = buffer_extend(window, more_bytes);
	importer->failed |= !room;
	*rest = (struct bytes){ buffer_text(window),
				rest->left + (room ? importer_read(importer, room, more_bytes) : 0),
				false };
}

/* Returns whether any packet follows. */
static bool skip_damage(struct reading *reading, struct bytes *rest)
{
	do {
		bytes_take(rest, 1);
		fill(reading, rest, SEARCH_BYTES);
	} while (rest->left && (*rest->at != PACKET_TAG || rest->left < 2 || !rest->at[1] ||
				!starts_packets((struct bytes){
					rest->at, MIN(rest->left, SEARCH_BYTES), false })));
	return rest->left > 0;
}

static void read_packets(struct reading *reading)
{
	struct importer *importer = reading->trace.timeline->importer;
	struct bytes rest = { "", 0, false };
	while (fill(reading, &rest, LONGEST_HEADER_BYTES),
	       rest.left && !importer_has_failed(importer)) {
		struct field field = field_take(&(struct bytes){ rest.at, rest.left, false });
		if (is_packet(field) && field.length < LARGEST_MESSAGE_BYTES)
			fill(reading, &rest, field.length + LONGEST_HEADER_BYTES);
		struct bytes after = rest;
		int64_t position = importer->read_bytes - (int64_t)rest.left;
		field = field_take(&after);
		const Pf__Packet *packet =
			is_packet(field) && !after.overrun
				? unpacker_unpack(&reading->outer, &pf__packet__descriptor,
						  field.body)
				: NULL;
		importer->failed |= reading->outer.failed || reading->inner.failed;
		if (!packet) {
			bool has_more = skip_damage(reading, &rest);
			/* What looks like packets inside a last packet that is cut short are its
			 * events. */
			reading->is_cut = is_packet(field) && after.overrun &&
					  (!has_more || field.length < BLOCK_BYTES);
			if (reading->is_cut)
				break;
			count_damage(reading, position);
			continue;
		}
		if (!packet->has_deflated_packets && !packet->has_zstd_packets)
			read_packet(reading, packet);
		else if (!read_compressed(reading, packet))
			count_damage(reading, position);
		rest = after;
	}
}

static void add_notes(const struct reading *reading)
{
	struct importer *importer = reading->trace.timeline->importer;
	if (reading->damages)
		importer_note(importer, NULL,
			      "The file is damaged near byte %" PRId64
			      ", and all packets that are still valid are shown; copy it again if "
			      "you can.",
			      reading->first_damage);
	if (reading->is_cut)
		importer_note(importer, NULL,
			      "The file is cut short, so its last events and perhaps the names of "
			      "its processes are missing; copy it again if you can.");
	if (reading->trace.lacking_state)
		importer_note(importer, NULL,
			      "The trace's buffer overflowed, and lost the names that some events "
			      "need; those are left out: %" PRIu64 ".",
			      reading->trace.lacking_state);
	if (reading->of_other_machines)
		importer_note(importer, NULL,
			      "This trace is of several machines, and only the one that recorded "
			      "it is shown.");
}

static void read_trace(struct timeline *timeline)
{
	struct reading reading = { .trace = { timeline, .ftrace_first_ns = INT64_MAX } };
	timeline_announce(timeline, LANETOP_TRACK_SLICES, "markers", LANETOP_ROLE_MARKER, NULL);
	read_packets(&reading);
	if (reading.trace.ftrace_whole_ns > reading.trace.ftrace_first_ns)
		kernel_loss((struct kernel_origin){ timeline,
						    .time_ns = reading.trace.ftrace_whole_ns },
			    reading.trace.ftrace_first_ns, 0);
	add_notes(&reading);
	trace_free(&reading.trace);
	unpacker_free(&reading.outer);
	unpacker_free(&reading.inner);
	buffer_free(&reading.window);
	buffer_free(&reading.unpacked);
}

static int load(struct importer *importer, struct error *error)
{
	return timeline_read(importer, "Perfetto", read_trace,
			     "is a Perfetto trace, but has none of the events that lanetop shows; "
			     "it may be cut short, or hold only a heap profile",
			     error);
}

const struct import_format perfetto_format = { "perfetto", recognises, load };
