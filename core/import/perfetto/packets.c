/* A trace is a list of packets, some of which hold compressed packets. */
#include "import/perfetto/packets.h"

#include <zlib.h>
#include <zstd.h>

#include "base/threads/pipeline.h"
#include "import/common/limits.h"
#include "import/common/lines.h"
#include "import/common/messages.h"

#define FIELD_PACKET 1
#define PACKET_TAG 0x0a
#define BLOCK_BYTES MIB
#define LONGEST_HEADER_BYTES 16
/* After damage, a packet is believed only if this many more follow it. Real ones are under 1M. */
#define PACKETS_IN_ROW 3
#define SEARCH_BYTES (4 * MIB)
#define GROUP_BYTES (512 * KIB) /* the decoded size of the packets that are passed on together */

struct group {
	struct unpacker unpacker;
	VEC(const Pf__Packet *) packets;
};

struct reading {
	struct group groups[PIPELINE_SLOTS];

	/* These belong to the stage that decodes. It reads through a copy of the importer. */
	struct pipeline *pipeline;
	struct importer file;
	struct buffer window, unpacked;
	uint64_t unpacked_bytes, packed_bytes;
	uint64_t damages;
	int64_t first_damage;
	bool is_cut;

	/* These belong to the stage that takes the packets. */
	const struct importer *importer;
	void (*take)(void *user, const Pf__Packet *packet);
	void *user;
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
bool packets_recognise(struct bytes head)
{
	struct bytes rest = head;
	struct field first = field_take(&rest);
	if (!is_packet(first))
		return false;
	if (rest.overrun)
		return first.length > UINT16_MAX && first.length < LARGEST_MESSAGE_BYTES &&
		       !lines_look_like_text(head);
	bool is_convincing = first.length >= 16 && !lines_look_like_text(head);
	return first.length && has_only_fields(first.body) &&
	       (is_convincing || starts_packets(head));
}

static void count_damage(struct reading *reading, int64_t position)
{
	reading->first_damage = reading->damages++ ? reading->first_damage : position;
}

/* Returns NULL if the field is no valid packet. The packet is valid until the next call. */
static const Pf__Packet *decode(struct reading *reading, struct field field)
{
	if (!is_packet(field) || field.body.overrun)
		return NULL;
	struct group *group = &reading->groups[pipeline_slot(reading->pipeline)];
	if (group->unpacker.total_bytes > GROUP_BYTES) {
		reading->file.failed |= !pipeline_pass(reading->pipeline);
		group = &reading->groups[pipeline_slot(reading->pipeline)];
		group->packets.count = 0;
		unpacker_clear(&group->unpacker);
	}
	const Pf__Packet *packet =
		unpacker_unpack(&group->unpacker, &pf__packet__descriptor, field.body);
	reading->file.failed |=
		group->unpacker.failed || (packet && !VEC_PUSH(&group->packets, packet));
	return packet;
}

/* Gives room for more output, or NULL if the output has passed a limit. */
static char *make_room(struct reading *reading)
{
	struct importer *importer = &reading->file;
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
	while (rest.left && !importer_has_failed(&reading->file))
		if (!decode(reading, field_take(&rest)))
			return false;
	return is_whole;
}

/* Reads on until that many bytes are left, or the file ends. */
static void fill(struct reading *reading, struct bytes *rest, size_t wanted_bytes)
{
	struct importer *importer = &reading->file;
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

static void decode_all(void *user, struct pipeline *pipeline)
{
	struct reading *reading = user;
	struct bytes rest = { "", 0, false };
	reading->pipeline = pipeline;
	while (fill(reading, &rest, LONGEST_HEADER_BYTES),
	       rest.left && !importer_has_failed(&reading->file)) {
		struct field field = field_take(&(struct bytes){ rest.at, rest.left, false });
		if (is_packet(field) && field.length < LARGEST_MESSAGE_BYTES)
			fill(reading, &rest, field.length + LONGEST_HEADER_BYTES);
		struct bytes after = rest;
		int64_t position = reading->file.read_bytes - (int64_t)rest.left;
		field = field_take(&after);
		const Pf__Packet *packet = decode(reading, field);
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
		if ((packet->has_deflated_packets || packet->has_zstd_packets) &&
		    !read_compressed(reading, packet))
			count_damage(reading, position);
		rest = after;
	}
	pipeline_pass(pipeline);
}

static bool take_group(void *user, size_t slot)
{
	struct reading *reading = user;
	VEC_EACH(packet, &reading->groups[slot].packets)
		reading->take(reading->user, *packet);
	return !importer_has_failed(reading->importer);
}

void packets_read(struct importer *importer, void (*take)(void *user, const Pf__Packet *packet),
		  void *user)
{
	struct reading reading = {
		.file = *importer, .importer = importer, .take = take, .user = user
	};
	pipeline_run(&(struct pipeline_stages){
		importer->size_bytes > (int64_t)BLOCK_BYTES ? "lanetop-decode" : NULL, decode_all,
		take_group, &reading });
	importer->failed |= reading.file.failed;
	importer->read_error = reading.file.read_error;
	importer->exceeded = importer->exceeded ? importer->exceeded : reading.file.exceeded;
	if (reading.damages)
		importer_note(importer, NULL,
			      "The file is damaged near byte %" PRId64
			      ", and all packets that are still valid are shown; copy it again if "
			      "you can.",
			      reading.first_damage);
	if (reading.is_cut)
		importer_note(importer, NULL,
			      "The file is cut short, so its last events and perhaps the names of "
			      "its processes are missing; copy it again if you can.");
	for (size_t i = 0; i < PIPELINE_SLOTS; i++) {
		unpacker_free(&reading.groups[i].unpacker);
		VEC_FREE(&reading.groups[i].packets);
	}
	buffer_free(&reading.window);
	buffer_free(&reading.unpacked);
}
