#include "registry.h"

#include <sys/uio.h>
#include <vulkan/vk_layer.h>

#define MOST_CAREFUL_BYTES MIB /* An ignored pointer can lead to any count, or into a cycle. */
#define LONGEST_TEXT 256
#define MOST_DESCRIBED_ITEMS 16

#define EACH_MEMBER(member, type) \
	for (const struct member *member = (type)->members; (member)->name; (member)++)

const struct format *registry_format(VkFormat format)
{
	static const struct format unknown = { .layout = "" };
	for (const struct format *at = formats; at->layout; at++)
		if (at->format == format)
			return at;
	return &unknown;
}

void *chain_find(const void *chain, VkStructureType tag)
{
	const VkBaseInStructure *at = chain;
	while (at && at->sType != tag)
		at = at->pNext;
	return (void *)at;
}

static const struct chained_type *chained_type_of(VkStructureType tag)
{
	const struct chained_type *at = chained_types;
	while (at->size_bytes && at->tag != tag)
		at++;
	return at;
}

void *chain_copy_until(struct arena *arena, const void **chain, VkStructureType tag)
{
	VkBaseOutStructure *at = (void *)*chain;
	size_t size_bytes = at->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO
				    ? sizeof(VkLayerDeviceCreateInfo)
				    : chained_type_of(at->sType)->size_bytes;
	if (!size_bytes || !(at = arena_copy(arena, at, size_bytes)))
		return NULL;
	*chain = at;
	return at->sType == tag ? at : chain_copy_until(arena, (const void **)&at->pNext, tag);
}

static uint64_t number_at(const void *data, size_t offset, size_t size_bytes)
{
	uint64_t number = 0;
	memcpy(&number, (const char *)data + offset, MIN(size_bytes, sizeof(number)));
	return number;
}

static void *pointer_at(const void *data, const struct member *member)
{
	return (void *)(uintptr_t)number_at(data, member->offset, sizeof(void *));
}

static size_t count_of(const struct member *member, const void *owner)
{
	return member->count_bytes
		       ? howmany(number_at(owner, member->count_offset, member->count_bytes),
				 member->divisor)
		       : member->count;
}

static size_t stride_of(const struct member *member, const void *owner)
{
	return member->stride_offset ? number_at(owner, member->stride_offset, sizeof(uint32_t))
				     : member->item_bytes;
}

/* Returns how many bytes could be read. */
static size_t read_bytes(struct copier *copier, void *to, const void *from, size_t size_bytes)
{
	copier->copied_bytes += MAX(size_bytes, KIB);
	if (!copier->is_careful)
		return memcpy(to, from, size_bytes) ? size_bytes : 0;
	ssize_t got = process_vm_readv(getpid(), &(struct iovec){ to, size_bytes }, 1,
				       &(struct iovec){ (void *)from, size_bytes }, 1, 0);
	copier->is_incomplete |= got < 0 && errno != EFAULT;
	return (size_t)MAX(got, 0);
}

static bool has_room(const struct copier *copier, size_t size_bytes)
{
	return !copier->is_careful ||
	       (size_bytes < MOST_CAREFUL_BYTES && copier->copied_bytes < MOST_CAREFUL_BYTES);
}

static void *copy_bytes(struct copier *copier, const void *from, size_t size_bytes)
{
	void *copy = size_bytes && has_room(copier, size_bytes)
			     ? arena_new(copier->arena, size_bytes)
			     : NULL;
	return copy && read_bytes(copier, copy, from, size_bytes) == size_bytes ? copy : NULL;
}

static const char *copy_text(struct copier *copier, const char *from)
{
	char text[LONGEST_TEXT + 1] = "";
	read_bytes(copier, text, from,
		   copier->is_careful ? LONGEST_TEXT : strnlen(from, LONGEST_TEXT));
	return arena_copy_text(copier->arena, text);
}

static void *copy_chain(struct copier *copier, const void *from)
{
	for (VkBaseInStructure head; from && has_room(copier, 0) &&
				     read_bytes(copier, &head, from, sizeof(head)) == sizeof(head);
	     from = head.pNext) {
		/* This one has a shader's code, which the pipelines keep in their own way. */
		if (head.sType == VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)
			continue;
		const struct type *type = chained_type_of(head.sType)->type;
		if (type)
			return registry_copy(copier, type, from);
		copier->is_incomplete = true;
	}
	return NULL;
}

/* Only one of the three arrays of a write is valid. */
static void clear_ignored(VkWriteDescriptorSet *write)
{
	VkDescriptorType type = write->descriptorType;
	if (type > VK_DESCRIPTOR_TYPE_STORAGE_IMAGE && type != VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
		write->pImageInfo = NULL;
	if (type < VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ||
	    type > VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
		write->pBufferInfo = NULL;
	if (type != VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER &&
	    type != VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
		write->pTexelBufferView = NULL;
}

/* Makes the pointers in a copied struct point to copies. */
static void deepen(struct copier *copier, const struct type *type, char *data)
{
	if (type == &type_VkWriteDescriptorSet)
		clear_ignored((void *)data);
	EACH_MEMBER(member, type)
	{
		size_t count = count_of(member, data);
		size_t stride = stride_of(member, data);
		void *items = member->is_pointer ? pointer_at(data, member) : data + member->offset;
		if (member->is_pointer && items) {
			copier->is_incomplete |= member->kind == MEMBER_OPAQUE;
			items = member->kind == MEMBER_CHAIN  ? copy_chain(copier, items)
				: member->kind == MEMBER_TEXT ? (void *)copy_text(copier, items)
				: count                       ? copy_bytes(copier, items,
									   (count - 1) * stride + member->item_bytes)
							      : NULL;
			memcpy(data + member->offset, &items, sizeof(items));
		}
		for (size_t i = 0; items && member->kind == MEMBER_STRUCT && i < count; i++)
			deepen(copier, member->type, (char *)items + i * stride);
	}
}

void *registry_copy(struct copier *copier, const struct type *type, const void *from)
{
	void *copy = copy_bytes(copier, from, type->size_bytes);
	if (copy)
		deepen(copier, type, copy);
	return copier->arena->failed ? NULL : copy;
}

uint64_t registry_read(const struct type *type, const void *data, const char *name,
		       uint64_t fallback)
{
	EACH_MEMBER(member, type)
	if (!member->is_pointer && strcmp(member->name, name) == 0)
		return number_at(data, member->offset, member->item_bytes);
	EACH_MEMBER(member, type)
	if (member->kind == MEMBER_STRUCT && member->is_pointer && pointer_at(data, member))
		return registry_read(member->type, pointer_at(data, member), name, fallback);
	return fallback;
}

struct constant_name registry_name(const struct constant *constants, int64_t value)
{
	struct constant_name name;
	while (constants->name && constants->value != value)
		constants++;
	if (constants->name)
		snprintf(name.text, sizeof(name.text), "%s", constants->name);
	else
		snprintf(name.text, sizeof(name.text), "unknown %" PRId64, value);
	return name;
}

struct constant_name registry_name_flags(const struct constant *constants, uint32_t flags)
{
	struct constant_name names = { "none" };
	for (size_t length = 0; flags && length < sizeof(names.text); flags &= flags - 1)
		length += (size_t)snprintf(names.text + length, sizeof(names.text) - length, "%s%s",
					   length ? "|" : "",
					   registry_name(constants, flags & -flags).text);
	return names;
}

static void describe_item(struct snapshot *snapshot, const char *name, const struct member *member,
			  const void *item)
{
	uint64_t number = number_at(item, 0, member->item_bytes);
	if (member->kind == MEMBER_STRUCT)
		registry_describe(snapshot, name, member->type, item);
	else if (member->kind == MEMBER_FLOAT || member->kind == MEMBER_SIGNED)
		parts_add_numbers(snapshot, name, member->kind == MEMBER_FLOAT ? 'f' : 'i', item,
				  1);
	else if (member->kind == MEMBER_UNSIGNED)
		parts_add_value(snapshot, name, "%" PRIu64, number);
	else if (member->kind == MEMBER_BOOLEAN)
		parts_add_value(snapshot, name, number ? "yes" : "no");
	else if (member->kind == MEMBER_CONSTANT)
		parts_add_value(snapshot, name, "%s",
				registry_name(member->constants, (int32_t)number).text);
	else if (member->kind == MEMBER_FLAGS)
		parts_add_value(snapshot, name, "%s",
				registry_name_flags(member->constants, (uint32_t)number).text);
}

void registry_describe(struct snapshot *snapshot, const char *prefix, const struct type *type,
		       const void *data)
{
	EACH_MEMBER(member, type)
	{
		const char *items = member->is_pointer ? pointer_at(data, member)
						       : (const char *)data + member->offset;
		size_t count = MIN(count_of(member, data), MOST_DESCRIBED_ITEMS);
		for (size_t i = 0; items && i < count; i++) {
			char name[160];
			char index[16] = "";
			if (count > 1)
				snprintf(index, sizeof(index), "[%u]", (unsigned)i);
			/* The name of a pointer starts with a "p", which says nothing here. */
			snprintf(name, sizeof(name), "%s%s%s%s", prefix, *prefix ? "." : "",
				 member->name + (member->is_pointer && member->name[0] == 'p'),
				 index);
			describe_item(snapshot, name, member, items + i * stride_of(member, data));
		}
	}
}
