/* Keeps a Capstone handle, a few blocks of the file, and the instructions last decoded. */
#include "binary/analysis/code.h"

#include <capstone/capstone.h>

#define BLOCK_BYTES 2048
#define BLOCKS 16
#define KEPT_INSTRUCTIONS 4096
#define GUESSED_WORDS 32

struct block {
	uint64_t start;
	size_t size_bytes; /* 0 if the block is unused */
	uint8_t bytes[BLOCK_BYTES + INSTRUCTION_READ_BYTES];
};

struct code {
	const struct image *image;
	struct decoder decoder;
	decode_function *decode;
	uint64_t work;
	struct block blocks[BLOCKS];
	struct instruction instructions[KEPT_INSTRUCTIONS]; /* an unused one has size 0 */
};

static const struct {
	const struct arch *arch;
	cs_arch family;
	cs_mode mode;
	decode_function *decode;
} decoders[] = {
	{ &arch_x86_64, CS_ARCH_X86, CS_MODE_64, decode_x86 },
	{ &arch_x86, CS_ARCH_X86, CS_MODE_32, decode_x86 },
	{ &arch_arm64, CS_ARCH_ARM64, CS_MODE_ARM, decode_arm64 },
	{ &arch_arm, CS_ARCH_ARM, CS_MODE_ARM, decode_arm },
};

struct code *code_open(const struct image *image)
{
	size_t i = 0;
	while (i < COUNT_OF(decoders) && decoders[i].arch != image->arch)
		i++;
	struct code *code = i < COUNT_OF(decoders) ? calloc(1, sizeof(*code)) : NULL;
	if (!code)
		return NULL;
	struct decoder *decoder = &code->decoder;
	code->image = image;
	code->decode = decoders[i].decode;
	decoder->arch = image->arch;
	if (cs_open(decoders[i].family, decoders[i].mode, &decoder->capstone) == CS_ERR_OK &&
	    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK &&
	    (decoder->decoded = cs_malloc(decoder->capstone)))
		return code;
	code_close(code);
	return NULL;
}

void code_close(struct code *code)
{
	if (!code)
		return;
	if (code->decoder.decoded)
		cs_free(code->decoder.decoded, 1);
	cs_close(&code->decoder.capstone);
	free(code);
}

const struct image *code_image(const struct code *code)
{
	return code->image;
}

uint64_t code_work(const struct code *code)
{
	return code->work;
}

const struct segment *code_segment(const struct code *code, uint64_t address)
{
	VEC_EACH(segment, &code->image->segments)
		if (segment->executable && address - segment->address < segment->file_bytes)
			return segment;
	return NULL;
}

/* Gives at least INSTRUCTION_READ_BYTES, or NULL if there is no code at the address. */
static const uint8_t *bytes_at(struct code *code, uint64_t address)
{
	struct block *block = &code->blocks[address / BLOCK_BYTES % BLOCKS];
	if (address - block->start >= block->size_bytes) {
		const struct segment *segment = code_segment(code, address);
		if (!segment)
			return NULL;
		uint64_t aligned = address - address % BLOCK_BYTES;
		block->start = MAX(aligned, segment->address);
		block->size_bytes = MIN(BLOCK_BYTES - (block->start - aligned),
					segment->file_bytes - (block->start - segment->address));
		image_read(code->image, block->start, block->bytes, sizeof(block->bytes));
	}
	return block->bytes + (address - block->start);
}

const struct instruction *code_decode(struct code *code, uint64_t address)
{
	const struct arch *arch = code->decoder.arch;
	size_t index = address / arch->instruction_alignment % KEPT_INSTRUCTIONS;
	struct instruction *instruction = &code->instructions[index];
	code->work++;
	if (instruction->size_bytes && instruction->address == address)
		return instruction;
	uint64_t place = address & ~(uint64_t)arch->thumb_bit;
	const uint8_t *bytes = bytes_at(code, place);
	*instruction = (struct instruction){ .address = address };
	if (bytes && !image_is_stub(code->image, place)) {
		code->decode(&code->decoder, bytes, instruction);
	} else {
		instruction->size_bytes = arch->instruction_alignment;
		instruction->flow = bytes ? FLOW_TAIL_CALL : FLOW_STOP;
	}
	return instruction;
}

static uint64_t slot_of(const struct instruction *instruction, const cs_insn *decoded)
{
	if (!instruction->calls_by_slot && instruction->flow != FLOW_TAIL_CALL)
		return 0;
	const x86_op_mem *memory = &decoded->detail->x86.operands[0].mem;
	return (memory->base ? instruction_next(instruction) : 0) + (uint64_t)memory->disp;
}

/* In some AVX-512 instructions, Capstone 4 takes the index of an address for a vector register. */
static bool is_misread(const cs_insn *decoded)
{
	return strstr(decoded->op_str, "+ xmm") && !strstr(decoded->mnemonic, "gather") &&
	       !strstr(decoded->mnemonic, "scatter");
}

struct disassembled code_disassemble(struct code *code, uint64_t address, struct buffer *text)
{
	struct disassembled out = { .instruction.address = address };
	uint64_t place = address & ~(uint64_t)code->decoder.arch->thumb_bit;
	const uint8_t *bytes = bytes_at(code, place);
	code->decode(&code->decoder, bytes, &out.instruction);
	size_t size_bytes = out.instruction.size_bytes;
	cs_insn *decoded = NULL;
	size_t count = cs_disasm(code->decoder.capstone, bytes, size_bytes, place, 1, &decoded);
	if (count && decoded->size == size_bytes && !is_misread(decoded)) {
		buffer_printf(text, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
			      decoded->op_str);
		out.slot = code->decode == decode_x86 ? slot_of(&out.instruction, decoded) : 0;
	} else {
		for (size_t i = 0; i < MIN(size_bytes, LONGEST_INSTRUCTION_BYTES); i++)
			buffer_printf(text, "%s0x%02x", i ? ", " : ".byte ", bytes[i]);
	}
	cs_free(decoded, count);
	return out;
}

/*
 * A sample does not say which instruction set was running. Nearly every ARM instruction is a word
 * whose highest four bits are 0xe, for "always", or 0xf. Few words of Thumb code are like that.
 */
uint64_t code_guess_mode(struct code *code, uint64_t address)
{
	if (!code->decoder.arch->thumb_bit || address % 4)
		return address | code->decoder.arch->thumb_bit;
	int score = 0;
	for (int i = -GUESSED_WORDS / 2; i < GUESSED_WORDS / 2; i++) {
		const uint8_t *word = bytes_at(code, address + (uint64_t)(4 * i));
		bool is_integer = word && word[3] >= 0xe0 && word[3] <= 0xe5;
		int weight = GUESSED_WORDS / 2 + 1 - abs(i);
		score += !word ? 0 : is_integer ? 2 * weight : word[3] >= 0xe0 ? 0 : -weight;
	}
	return address | (score <= 0);
}
