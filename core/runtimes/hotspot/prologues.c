/*
 * A prologue is either `push rbp; sub rsp, N` or `sub rsp, N; mov [rsp + N - 8], rbp`. An epilogue
 * is `add rsp, N; pop rbp`, a check for a safepoint, and `ret`.
 */
#include "runtimes/hotspot/prologues.h"

#define WORD_BYTES 8
#define BEFORE_BYTES 128
#define AFTER_BYTES 16
#define LONGEST_CHECK_BYTES 14
#define SUBTRACT 0xec
#define ADD 0xc4
#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define RET 0xc3
#define MOVE_SP_TO_FP "\x48\x8b\xec"
#define STORE "\x48\x89"

/* Gives the length of the instruction if it adds `amount` to rsp or subtracts it, and else 0. */
static size_t moves_sp(const uint8_t *code, uint8_t operation, uint64_t amount)
{
	if (code[0] != 0x48 || code[2] != operation)
		return 0;
	return code[1] == 0x83 && code[3] == amount               ? 4
	       : code[1] == 0x81 && code_word(code + 3) == amount ? 7
								  : 0;
}

static struct frame_state in_prologue(const uint8_t *first, const uint8_t *pc, uint64_t frame_bytes)
{
	const uint64_t whole = frame_bytes - WORD_BYTES;
	for (const uint8_t *at = first; at < pc; at++) {
		size_t length = moves_sp(at, SUBTRACT, whole);
		if (length || moves_sp(at, SUBTRACT, whole - WORD_BYTES))
			return (struct frame_state){ whole, at + length != pc ||
								    memcmp(pc, STORE, 2) != 0 };
	}
	bool has_pushed = moves_sp(pc, SUBTRACT, whole - WORD_BYTES) ||
			  (memcmp(pc, MOVE_SP_TO_FP, 3) == 0 && pc[-1] == PUSH_RBP);
	return (struct frame_state){ has_pushed ? WORD_BYTES : 0, has_pushed };
}

static struct frame_state in_body(const uint8_t *pc, uint64_t frame_bytes)
{
	for (const uint8_t *at = pc - LONGEST_CHECK_BYTES - WORD_BYTES; at < pc; at++) {
		size_t length = moves_sp(at, ADD, frame_bytes - 2 * WORD_BYTES);
		const uint8_t *pop = at + length;
		if (!length || *pop != POP_RBP || pop > pc)
			continue;
		if (pop == pc)
			return (struct frame_state){ WORD_BYTES, true };
		const uint8_t *ret = memchr(pop, RET, LONGEST_CHECK_BYTES + 1);
		if (ret && ret >= pc)
			return (struct frame_state){ 0, false };
	}
	return *pc == RET ? (struct frame_state){ 0, false }
			  : (struct frame_state){ frame_bytes - WORD_BYTES, true };
}

struct frame_state vm_frame_state_at(struct remote *remote, const struct blob *blob, uint64_t pc)
{
	uint8_t code[BEFORE_BYTES + AFTER_BYTES];
	const uint8_t *here = code + BEFORE_BYTES;
	remote_begin(remote, 0);
	if (!remote_read(remote, pc - BEFORE_BYTES, code, sizeof(code)))
		return (struct frame_state){ blob->frame_bytes - WORD_BYTES, true };
	if (pc >= blob->frame_complete)
		return in_body(here, blob->frame_bytes);
	return in_prologue(here - MIN(pc - blob->code, BEFORE_BYTES), here, blob->frame_bytes);
}
