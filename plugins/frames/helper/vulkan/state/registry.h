/*
 * Describes Vulkan's commands, structs, constants and formats, so that one piece of code can copy
 * or list any of them. make_registry.py writes the tables from Khronos's vk.xml.
 */
#pragma once

#include <vulkan/vulkan_core.h>

#include "base/arena.h"
#include "frames/helper/parts.h"

/* Each table ends with a zeroed entry. */
struct constant {
	int64_t value;
	const char *name;
};

struct member {
	const char *name;
	size_t offset, item_bytes;
	enum {
		MEMBER_BYTES,
		MEMBER_FLOAT,
		MEMBER_SIGNED,
		MEMBER_UNSIGNED,
		MEMBER_BOOLEAN,
		MEMBER_TEXT,
		MEMBER_STRUCT,
		MEMBER_CONSTANT,
		MEMBER_FLAGS,
		MEMBER_CHAIN,
		MEMBER_OPAQUE /* a pointer to something that cannot be copied */
	} kind;
	const struct type *type;
	const struct constant *constants;
	bool is_pointer;
	/* The number of items is either fixed, or another member divided by `divisor`. */
	size_t count, count_offset, count_bytes, divisor;
	size_t stride_offset; /* of the member that has the distance between the items, or 0 */
};

struct type {
	size_t size_bytes;
	const struct member *members;
};

#include <registry_tables.h>

struct command_type {
	const char *name;
	enum command_id original; /* of which this one is an alias, or else its own id */
	const struct type *arguments;
	PFN_vkVoidFunction hook;
	VkResult (*call)(PFN_vkVoidFunction next, VkCommandBuffer buffer, const void *arguments);
};

/* A struct that can be in a pNext chain. If the type is NULL, only its size is known. */
struct chained_type {
	VkStructureType tag;
	size_t size_bytes;
	const struct type *type;
};

struct format {
	VkFormat format;
	const char *layout; /* as for a picture; "" if the bytes are not plain channels */
	size_t size_bytes;
	int channels;
	bool is_compressed, is_srgb, has_stencil;
};

extern const struct command_type command_types[];
extern const struct chained_type chained_types[];
extern const struct format formats[];
extern const char *const extensions[];

/* An unknown format has no layout and no size. */
const struct format *registry_format(VkFormat format);
/* Returns the struct of this type in a chain, or NULL. */
void *chain_find(const void *chain, VkStructureType tag);
#define CHAINED(chain, name) chain_find(chain, VK_STRUCTURE_TYPE_##name)
/*
 * Copies the structs of a chain up to the one of this type, and returns that one's copy. Returns
 * NULL if an earlier one is unknown. The chain is valid in either case.
 */
void *chain_copy_until(struct arena *arena, const void **chain, VkStructureType tag);

struct copier {
	struct arena *arena;
	bool is_careful;    /* Pointers that Vulkan ignores may be invalid. They become NULL. */
	bool is_incomplete; /* Something was of an unknown type, and was left out. */
	size_t copied_bytes;
};

/* Copies a struct with everything that it points to. Returns NULL if memory ran out. */
void *registry_copy(struct copier *copier, const struct type *type, const void *from);
/* Reads a number or a handle by its name, from a struct or from the first struct that it points to.
 */
uint64_t registry_read(const struct type *type, const void *data, const char *name,
		       uint64_t fallback);

struct constant_name {
	char text[160];
};

struct constant_name registry_name(const struct constant *constants, int64_t value);
struct constant_name registry_name_flags(const struct constant *constants, uint32_t flags);
/* Adds each setting in a struct to the snapshot's values. */
void registry_describe(struct snapshot *snapshot, const char *prefix, const struct type *type,
		       const void *data);
