/* Code is freed and its memory used again, so a remembered blob is checked from time to time. */
#include "runtimes/hotspot/blobs.h"

#include "binary/pattern.h"
#include "runtimes/hotspot/numbers.h"

#define TRUST_NS (100 * MS)
#define FREE_SEGMENT 0xff
#define MOST_HOPS 4096
#define LARGEST_BLOB_BYTES (16 * MIB)
#define LARGEST_TABLE_BYTES (4 * MIB)
#define LARGEST_FRAME_BYTES MIB
#define MOST_CACHED_BYTES (32 * MIB)

static void add_heap(struct remote *remote, const struct vm_layout *layout, struct blobs *blobs,
		     uint64_t heap)
{
	uint64_t memory = heap + layout->heap_memory.at;
	blobs->heaps[blobs->heap_count++] =
		(struct code_heap){ { vm_read(remote, memory, layout->space_low),
				      vm_read(remote, memory, layout->space_high) },
				    vm_read(remote, heap + layout->heap_segments.at,
					    layout->space_low),
				    vm_read(remote, heap, layout->heap_segment_bits) % 32 };
}

bool blobs_open(struct remote *remote, const struct vm_layout *layout, struct blobs *blobs)
{
	uint64_t array = vm_read(remote, 0, layout->heaps);
	uint64_t count = array ? vm_read(remote, array, layout->array_length) : 0;
	for (size_t i = 0; i < MIN(count, MOST_CODE_HEAPS); i++)
		add_heap(remote, layout, blobs,
			 remote_word(remote, vm_read(remote, array, layout->array_data) +
						     i * sizeof(uint64_t)));
	if (!array && layout->one_heap.size_bytes)
		add_heap(remote, layout, blobs, vm_read(remote, 0, layout->one_heap));
	return blobs->heap_count > 0;
}

static size_t bytes_of(const struct blob *blob)
{
	return sizeof(*blob) + blob->places.capacity + blob->scopes.capacity +
	       blob->metadata.capacity;
}

static void free_blob(struct blob *blob)
{
	buffer_free(&blob->places);
	buffer_free(&blob->scopes);
	buffer_free(&blob->metadata);
	free(blob);
}

static void forget(struct blobs *blobs, size_t at)
{
	blobs->bytes -= bytes_of(blobs->known.items[at]);
	free_blob(blobs->known.items[at]);
	VEC_REMOVE(&blobs->known, at, 1);
}

void blobs_free(struct blobs *blobs)
{
	while (blobs->known.count)
		forget(blobs, blobs->known.count - 1);
	VEC_FREE(&blobs->known);
}

static const struct code_heap *heap_of(const struct blobs *blobs, uint64_t address)
{
	for (size_t i = 0; i < blobs->heap_count; i++)
		if (range_has(blobs->heaps[i].range, address))
			return &blobs->heaps[i];
	return NULL;
}

bool blobs_cover(const struct blobs *blobs, uint64_t address)
{
	return heap_of(blobs, address) != NULL;
}

/* Returns 0 if the address is in no blob. */
static uint64_t find_start(struct remote *remote, const struct vm_layout *layout,
			   const struct code_heap *heap, uint64_t address)
{
	uint64_t segment = (address - heap->range.start) >> heap->segment_bits;
	for (int hops = 0; hops < MOST_HOPS; hops++) {
		uint64_t back = remote_number(remote, heap->segments + segment, 1);
		uint64_t block = heap->range.start + (segment << heap->segment_bits);
		if (back == FREE_SEGMENT || back > segment || remote_error(remote))
			return 0;
		if (!back)
			return vm_read(remote, block, layout->block_is_used)
				       ? block + layout->heap_block_bytes
				       : 0;
		segment -= back;
	}
	return 0;
}

static uint64_t identity_of(struct remote *remote, const struct vm_layout *layout,
			    const struct blob *blob)
{
	uint64_t start = blob->range.start;
	return hash_number(hash_number(vm_read(remote, start, layout->blob_name),
				       vm_read(remote, start, layout->blob_bytes)),
			   blob->kind == BLOB_METHOD ? vm_read(remote, start, layout->compile_id)
						     : 0);
}

static void read_table(struct remote *remote, uint64_t start, uint64_t end, struct buffer *out)
{
	remote_append(remote, start, end - start, LARGEST_TABLE_BYTES, out);
}

/* JDK 23 has moved the places and the scopes out of the blob, and JDK 25 the metadata. */
static void read_debug_tables(struct remote *remote, const struct vm_layout *layout,
			      struct blob *blob)
{
	uint64_t start = blob->range.start;
#define READ(field) vm_read(remote, start, layout->field)
	bool has_moved = layout->immutable_data.size_bytes;
	uint64_t base = has_moved ? READ(immutable_data) : start;
	uint64_t places = base + READ(places_offset);
	uint64_t scopes =
		layout->scopes_begin.size_bytes ? READ(scopes_begin) : base + READ(scopes_offset);
	read_table(remote, places, has_moved ? scopes : base + READ(dependencies_offset),
		   &blob->places);
	read_table(remote, scopes, has_moved ? base + READ(immutable_bytes) : places,
		   &blob->scopes);
	if (layout->mutable_data.size_bytes)
		read_table(remote, READ(mutable_data) + READ(relocation_bytes),
			   READ(mutable_data) + READ(mutable_bytes), &blob->metadata);
	else if (has_moved)
		read_table(remote, start + READ(data_offset) + READ(metadata_offset),
			   blob->range.end, &blob->metadata);
	else
		read_table(remote, start + READ(metadata_offset), scopes, &blob->metadata);
}

static bool read_blob(struct runtime *runtime, const struct vm_layout *layout, struct blob *blob)
{
	struct remote *remote = runtime->remote;
	uint64_t start = blob->range.start;
	char name[80];
	remote_text(remote, READ(blob_name), name, sizeof(name));
	blob->range.end = start + MIN(READ(blob_bytes), LARGEST_BLOB_BYTES);
	blob->kind = pattern_matches(name, "nmethod native?nmethod") ? BLOB_METHOD
		     : strcmp(name, "Interpreter") == 0              ? BLOB_INTERPRETER
								     : BLOB_STUB;
	blob->code = layout->code_begin.size_bytes ? READ(code_begin) : start + READ(code_offset);
	blob->frame_bytes = READ(frame_words) * sizeof(uint64_t);
	blob->frame_bytes = blob->frame_bytes < LARGEST_FRAME_BYTES ? blob->frame_bytes : 0;
	blob->frame_complete = blob->code + (uint64_t)MAX((int16_t)READ(frame_complete), 0);
	blob->identity = identity_of(remote, layout, blob);
	if (blob->kind == BLOB_METHOD) {
		blob->method = READ(method);
		blob->handlers = start + READ(stub_offset);
		blob->original_pc = READ(original_pc);
		read_debug_tables(remote, layout, blob);
	} else if (!remote_error(remote)) {
		blob->stub = managed_function_for(runtime->functions, name, "[java]", true);
	}
	return !remote_error(remote) && range_has(blob->range, blob->code);
}

static size_t first_ending_after(const struct blobs *blobs, uint64_t address)
{
	return BISECT(i, blobs->known.count, blobs->known.items[i]->range.end <= address);
}

static const struct blob *add_blob(struct runtime *runtime, const struct vm_layout *layout,
				   struct blobs *blobs, uint64_t address, int64_t now_ns)
{
	const struct code_heap *heap = heap_of(blobs, address);
	uint64_t start = heap ? find_start(runtime->remote, layout, heap, address) : 0;
	if (blobs->bytes > MOST_CACHED_BYTES)
		blobs_free(blobs);
	struct blob *blob = start && VEC_RESERVE(&blobs->known, 1)
				    ? NEW(struct blob, .range.start = start, .checked_ns = now_ns)
				    : NULL;
	if (!blob)
		return NULL;
	if (!read_blob(runtime, layout, blob) || !range_has(blob->range, address)) {
		free_blob(blob);
		return NULL;
	}
	size_t at = first_ending_after(blobs, start);
	while (at < blobs->known.count && blobs->known.items[at]->range.start < blob->range.end)
		forget(blobs, at);
	struct blob **items = blobs->known.items;
	memmove(items + at + 1, items + at,
		(blobs->known.count++ - at) * VEC_ITEM_BYTES(&blobs->known));
	blobs->bytes += bytes_of(blob);
	return items[at] = blob;
}

/* A freed blob keeps its header for a while, so the map of segments must still lead to it too. */
const struct blob *blobs_find(struct runtime *runtime, const struct vm_layout *layout,
			      struct blobs *blobs, uint64_t address, int64_t now_ns)
{
	const struct code_heap *heap = heap_of(blobs, address);
	size_t at = first_ending_after(blobs, address);
	struct blob *blob = at < blobs->known.count ? blobs->known.items[at] : NULL;
	blob = blob && range_has(blob->range, address) ? blob : NULL;
	if (!heap || (blob && now_ns - blob->checked_ns < TRUST_NS))
		return blob;
	remote_begin(runtime->remote, 0);
	if (!blob)
		return add_blob(runtime, layout, blobs, address, now_ns);
	blob->checked_ns = now_ns;
	if ((identity_of(runtime->remote, layout, blob) == blob->identity &&
	     find_start(runtime->remote, layout, heap, blob->range.start) == blob->range.start) ||
	    remote_error(runtime->remote) == -ESRCH)
		return blob;
	forget(blobs, at);
	return add_blob(runtime, layout, blobs, address, now_ns);
}

static int32_t member_of_place(const struct blob *blob, const struct vm_layout *layout,
			       size_t place, struct vm_field field)
{
	struct memory table = { 0, (const uint8_t *)blob->places.data, blob->places.size };
	int32_t value = 0;
	memory_read(&table, place * layout->place_bytes + field.at, &value, sizeof(value));
	return value;
}

/*
 * A place describes the instructions that end at its address. The JVM keeps places only for calls
 * and safepoints, unless it runs with -XX:+DebugNonSafepoints.
 */
size_t blob_scopes_at(const struct blob *blob, const struct vm_layout *layout, uint64_t address,
		      struct scope scopes[MOST_INLINED_FRAMES])
{
	size_t places = layout->place_bytes ? blob->places.size / layout->place_bytes : 0;
	int64_t offset = (int64_t)(address - blob->code);
	size_t place =
		BISECT(i, places, member_of_place(blob, layout, i, layout->place_pc) <= offset);
	uint32_t at = (uint32_t)member_of_place(blob, layout, place, layout->place_scope);
	struct memory metadata = { sizeof(uint64_t), (const uint8_t *)blob->metadata.data,
				   blob->metadata.size };
	size_t count = 0;
	for (; at && count < MOST_INLINED_FRAMES; count++) {
		struct bytes scope = { buffer_text(&blob->scopes), blob->scopes.size, false };
		bytes_take(&scope, at);
		at = vm_take_number(&scope, layout->version);
		uint64_t number = vm_take_number(&scope, layout->version);
		/* The index is stored plus one, because -1 stands for the method's entry. */
		uint32_t index = vm_take_number(&scope, layout->version);
		scopes[count] = (struct scope){ memory_word(&metadata, number * sizeof(uint64_t)),
						index - (index > 0) };
		if (scope.overrun)
			return 0;
	}
	return count && !at && scopes[count - 1].method == blob->method ? count : 0;
}
