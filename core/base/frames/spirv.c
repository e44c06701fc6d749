#include "base/frames/spirv.h"

#define HEADER_WORDS 5

struct spirv spirv_open(const void *bytes, size_t size_bytes)
{
	const uint32_t *words = bytes;
	bool is_spirv = size_bytes > HEADER_WORDS * sizeof(*words) && words[0] == SpvMagicNumber;
	return (struct spirv){ words, is_spirv ? size_bytes / sizeof(*words) : 0 };
}

struct instruction spirv_next(struct spirv code, struct instruction previous)
{
	size_t at = previous.operands ? (size_t)(previous.operands - code.words) + previous.count
				      : HEADER_WORDS;
	size_t length = at < code.count ? code.words[at] >> SpvWordCountShift : 0;
	if (!length || length > code.count - at)
		return (struct instruction){ 0 };
	return (struct instruction){ code.words[at] & SpvOpCodeMask, code.words + at + 1,
				     length - 1 };
}

const char *operand_text(struct instruction instruction, size_t index)
{
	if (index >= instruction.count)
		return "";
	const char *text = (const char *)(instruction.operands + index);
	return memchr(text, '\0', (instruction.count - index) * sizeof(uint32_t)) ? text : "";
}

/* Names and decorations come before all types, so a search ends at the first type. */
static bool is_type(struct instruction instruction)
{
	return instruction.op >= SpvOpTypeVoid && instruction.op <= SpvOpTypeForwardPointer;
}

/* Finds the next instruction that says something about an id, and removes the id's operands. */
static struct instruction next_about(struct spirv code, struct instruction at, SpvOp op,
				     uint32_t id, uint32_t member)
{
	size_t skipped = member == SPIRV_NONE ? 1 : 2;
	while ((at = spirv_next(code, at)).operands && !is_type(at))
		if (at.op == op && at.count >= skipped && operand(at, 0) == id &&
		    (member == SPIRV_NONE || operand(at, 1) == member))
			return (struct instruction){ op, at.operands + skipped,
						     at.count - skipped };
	return (struct instruction){ 0 };
}

const char *spirv_name(struct spirv code, uint32_t id, uint32_t member)
{
	SpvOp op = member == SPIRV_NONE ? SpvOpName : SpvOpMemberName;
	return operand_text(next_about(code, (struct instruction){ 0 }, op, id, member), 0);
}

uint32_t spirv_decoration(struct spirv code, uint32_t id, uint32_t member, SpvDecoration kind)
{
	SpvOp op = member == SPIRV_NONE ? SpvOpDecorate : SpvOpMemberDecorate;
	for (struct instruction at = { 0 }; (at = next_about(code, at, op, id, member)).operands;)
		if (operand(at, 0) == kind)
			return at.count > 1 ? operand(at, 1) : 0;
	return SPIRV_NONE;
}

bool spirv_uses(struct spirv code, uint32_t variable)
{
	SPIRV_EACH(at, code) {
		bool takes_pointer = at.op == SpvOpLoad || at.op == SpvOpImageTexelPointer ||
				     (at.op >= SpvOpAccessChain && at.op <= SpvOpArrayLength);
		if ((takes_pointer && operand(at, 2) == variable) ||
		    (at.op == SpvOpStore && operand(at, 0) == variable))
			return true;
		for (size_t i = 3; at.op == SpvOpFunctionCall && i < at.count; i++)
			if (operand(at, i) == variable)
				return true;
	}
	return false;
}
