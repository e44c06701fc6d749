/* Scans the code round a region for direct calls into it, when the region is first asked about. */
#include "binary/analysis/call_targets.h"

#include "binary/x86.h"

#define REGION_BYTES (2 * MIB)
#define MARGIN_BYTES (2 * MIB)
#define PIECE_BYTES (64 * KIB)

static void scan_piece(const struct arch *arch, const uint8_t *bytes, uint64_t address,
		       size_t size_bytes, uint64_t region_start, uint64_t *bits)
{
	for (size_t at = 0; at < size_bytes; at += arch->instruction_alignment) {
		if (arch->link == NO_REGISTER &&
		    bytes[at + CALL_BYTES - X86_CALL_BYTES] != X86_CALL)
			continue;
		uint64_t end = address + at + CALL_BYTES;
		int32_t distance;
		bool calls = arch->call_before(bytes + at, end, &distance) == CALL_DIRECT;
		uint64_t into = end + (uint64_t)(int64_t)distance - region_start;
		if (calls && distance && into < REGION_BYTES)
			bits[into / 64] |= BIT(into % 64);
	}
}

static uint64_t *scan_region(const struct image *image, uint64_t start)
{
	uint64_t *bits = array_new(REGION_BYTES / 64, sizeof(*bits));
	SCOPED_FREE uint8_t *bytes = array_new(PIECE_BYTES + CALL_BYTES, 1);
	size_t budget_bytes = REGION_BYTES + 2 * MARGIN_BYTES; /* in case segments overlap */
	VEC_EACH(segment, &image->segments) {
		uint64_t at = MAX(segment->address, start - MIN(start, MARGIN_BYTES));
		uint64_t end = MIN(segment->address + segment->file_bytes,
				   start + REGION_BYTES + MARGIN_BYTES);
		for (size_t size_bytes;
		     bits && bytes && segment->executable && at < end &&
		     (size_bytes = MIN(MIN(end - at, PIECE_BYTES), budget_bytes));
		     at += size_bytes, budget_bytes -= size_bytes)
			if (image_read(image, at, bytes, size_bytes + CALL_BYTES))
				scan_piece(image->arch, bytes, at, size_bytes, start, bits);
	}
	return bits;
}

static const uint64_t *bits_of(struct call_targets *targets, const struct image *image,
			       uint64_t address)
{
	struct map_slot *slot = map_insert(&targets->regions, address / REGION_BYTES);
	if (slot && !slot->pointer)
		slot->pointer = scan_region(image, address - address % REGION_BYTES);
	return slot ? slot->pointer : NULL;
}

uint64_t call_targets_before(struct call_targets *targets, const struct image *image,
			     uint64_t lowest, uint64_t address)
{
	const uint64_t *bits = NULL;
	for (uint64_t at = address; at >= lowest && at <= address; at -= at % 64 + 1) {
		if (!bits || at % REGION_BYTES == REGION_BYTES - 1)
			bits = bits_of(targets, image, at);
		uint64_t word = bits ? bits[at % REGION_BYTES / 64] << (63 - at % 64) : 0;
		uint64_t target = word ? at - (uint64_t)__builtin_clzll(word) : 0;
		if (word)
			return target >= lowest ? target : 0;
	}
	return 0;
}

void call_targets_free(struct call_targets *targets)
{
	map_free_pointers(&targets->regions);
}
