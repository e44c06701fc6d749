/* A small cache of blocks of a process's memory. */
#include "runtimes/remote.h"

#include "base/error.h"
#include "base/map.h"
#include "binary/process_memory.h"

#define BLOCK_BYTES 256
#define MOST_BLOCKS 256
#define INDEX_SLOTS (4 * MOST_BLOCKS)
#define KINDS 8

struct block_list {
	size_t count;
	uint64_t addresses[MOST_BLOCKS];
};

struct remote {
	int32_t pid;
	int error;
	uint32_t kind;
	struct block_list loaded;
	bool is_used[MOST_BLOCKS];
	uint16_t index[INDEX_SLOTS]; /* a hash table that holds 1 + the number of a block */
	struct block_list expected[KINDS];
	uint8_t blocks[MOST_BLOCKS][BLOCK_BYTES];
};

struct remote *remote_new(int32_t pid)
{
	struct remote *remote = calloc(1, sizeof(*remote));
	if (remote)
		remote->pid = pid;
	return remote;
}

static uint16_t *slot_of(struct remote *remote, uint64_t address)
{
	size_t at = hash_number(0, address) % INDEX_SLOTS;
	while (remote->index[at] && remote->loaded.addresses[remote->index[at] - 1] != address)
		at = (at + 1) % INDEX_SLOTS;
	return &remote->index[at];
}

/* Enters the next block, whose bytes are in place. */
static void add_block(struct remote *remote, uint64_t address)
{
	remote->is_used[remote->loaded.count] = false;
	remote->loaded.addresses[remote->loaded.count++] = address;
	*slot_of(remote, address) = (uint16_t)remote->loaded.count;
}

static void forget_blocks(struct remote *remote)
{
	remote->loaded.count = 0;
	memset(remote->index, 0, sizeof(remote->index));
}

static void remember_used(struct remote *remote, struct block_list *list)
{
	list->count = 0;
	/* The blocks that were expected are sorted already, and they are nearly all of them. */
	for (size_t i = 0; i < remote->loaded.count; i++) {
		uint64_t address = remote->loaded.addresses[i];
		if (!remote->is_used[i])
			continue;
		size_t at = list->count++;
		for (; at && list->addresses[at - 1] > address; at--)
			list->addresses[at] = list->addresses[at - 1];
		list->addresses[at] = address;
	}
}

/* The kernel stops at the first block that it cannot read. */
static void fetch(struct remote *remote, const struct block_list *list)
{
	struct iovec parts[MOST_BLOCKS];
	size_t count = 0;
	for (size_t i = 0; i < list->count; i++)
		if (i && list->addresses[i] == list->addresses[i - 1] + BLOCK_BYTES)
			parts[count - 1].iov_len += BLOCK_BYTES;
		else
			parts[count++] = (struct iovec){ (void *)(uintptr_t)list->addresses[i],
							 BLOCK_BYTES };
	struct iovec local = { remote->blocks, list->count * BLOCK_BYTES };
	ssize_t got = count ? process_vm_readv(remote->pid, &local, 1, parts, count, 0) : 0;
	for (size_t i = 0; i < MIN(list->count, (size_t)MAX(got, 0) / BLOCK_BYTES); i++)
		add_block(remote, list->addresses[i]);
}

void remote_begin(struct remote *remote, uint32_t kind)
{
	if (remote->kind)
		remember_used(remote, &remote->expected[remote->kind % KINDS]);
	forget_blocks(remote);
	remote->error = 0;
	remote->kind = kind;
	if (kind)
		fetch(remote, &remote->expected[kind % KINDS]);
}

int remote_error(const struct remote *remote)
{
	return remote->error;
}

static bool read_directly(struct remote *remote, uint64_t address, void *out, size_t size_bytes)
{
	if (process_read(remote->pid, address, out, size_bytes) == size_bytes)
		return true;
	remote->error = remote->error ? remote->error : error_code();
	return false;
}

static const uint8_t *block_at(struct remote *remote, uint64_t address)
{
	size_t number = *slot_of(remote, address);
	if (!number) {
		if (remote->loaded.count == MOST_BLOCKS)
			forget_blocks(remote);
		if (!read_directly(remote, address, remote->blocks[remote->loaded.count],
				   BLOCK_BYTES))
			return NULL;
		add_block(remote, address);
		number = remote->loaded.count;
	}
	remote->is_used[number - 1] = true;
	return remote->blocks[number - 1];
}

static bool read_blocks(struct remote *remote, uint64_t address, uint8_t *out, size_t size_bytes)
{
	for (size_t done = 0, part; done < size_bytes; done += part) {
		size_t offset = (address + done) % BLOCK_BYTES;
		const uint8_t *block = block_at(remote, address + done - offset);
		if (!block)
			return false;
		part = MIN(size_bytes - done, BLOCK_BYTES - offset);
		memcpy(out + done, block + offset, part);
	}
	return true;
}

bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size_bytes)
{
	bool is_read = size_bytes > BLOCK_BYTES ? read_directly(remote, address, out, size_bytes)
						: read_blocks(remote, address, out, size_bytes);
	if (!is_read)
		memset(out, 0, size_bytes);
	return is_read;
}

uint64_t remote_number(struct remote *remote, uint64_t address, size_t size_bytes)
{
	uint64_t number = 0;
	size_t offset = address % BLOCK_BYTES;
	if (offset > BLOCK_BYTES - sizeof(number)) {
		remote_read(remote, address, &number, MIN(size_bytes, sizeof(number)));
		return number;
	}
	const uint8_t *block = block_at(remote, address - offset);
	if (block)
		memcpy(&number, block + offset, sizeof(number));
	return size_bytes < sizeof(number) ? number & (((uint64_t)1 << 8 * size_bytes) - 1)
					   : number;
}

bool remote_append(struct remote *remote, uint64_t address, uint64_t size_bytes, size_t most_bytes,
		   struct buffer *out)
{
	size_t before = out->size;
	char *room = size_bytes <= most_bytes ? buffer_extend(out, size_bytes) : NULL;
	if (room && remote_read(remote, address, room, size_bytes))
		return true;
	buffer_truncate(out, before);
	return false;
}

char *remote_text(struct remote *remote, uint64_t address, char *out, size_t size_bytes)
{
	size_t length = 0;
	while (length + 1 < size_bytes &&
	       (out[length] = (char)remote_number(remote, address + length, 1)))
		length++;
	out[length] = '\0';
	return out;
}
