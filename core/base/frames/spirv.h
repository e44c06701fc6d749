/* Reads a shader in SPIR-V, the binary form that Vulkan uses. The bytes may be damaged. */
#pragma once

#include <spirv/unified1/spirv.h>

#include "base/util.h"

#define SPIRV_NONE UINT32_MAX

struct spirv {
	const uint32_t *words;
	size_t count; /* 0 if the bytes are not SPIR-V */
};

/* A zeroed instruction stands for none. */
struct instruction {
	SpvOp op;
	const uint32_t *operands;
	size_t count;
};

/* The bytes must be aligned for words. */
struct spirv spirv_open(const void *bytes, size_t size_bytes);
/* Returns the instruction after the given one, or the first one after a zeroed one. */
struct instruction spirv_next(struct spirv code, struct instruction previous);
#define SPIRV_EACH(at, code) \
	for (struct instruction at = { 0 }; ((at) = spirv_next(code, at)).operands;)

static inline uint32_t operand(struct instruction instruction, size_t index)
{
	return index < instruction.count ? instruction.operands[index] : SPIRV_NONE;
}

/* Returns the text that starts at an operand, or "" if there is none. */
const char *operand_text(struct instruction instruction, size_t index);

/* The next two are about a member of a struct type, unless `member` is SPIRV_NONE. */
const char *spirv_name(struct spirv code, uint32_t id, uint32_t member);
/* Returns the decoration's number, 0 if it has none, or SPIRV_NONE if the decoration is absent. */
uint32_t spirv_decoration(struct spirv code, uint32_t id, uint32_t member, SpvDecoration kind);
/* Whether any function reads or writes this variable. */
bool spirv_uses(struct spirv code, uint32_t variable);
