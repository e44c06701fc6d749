/* The rule cache: how to get from a frame to its caller, worked out once per address. */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "binary/arch.h"

struct module;

enum rule_kind {
	RULE_NONE,     /* the caller cannot be known */
	RULE_NO_TABLE, /* no table covers the address, or there is no file */
	RULE_SIMPLE,
	RULE_COMPLEX, /* an expression or a signal frame: libunwind takes the step */
	RULE_INDEXED, /* by a 32-bit ARM file's index */
	RULE_CONTEXT, /* arm64's signal trampoline, which has no table */
	RULE_ROOT,
};

#define SLOT_UNCHANGED 0

/* The canonical frame address is a register plus an offset; slots are bytes from it. */
struct rule {
	uint8_t kind;
	uint8_t signal_frame;
	uint8_t in_eh_frame; /* so libunwind could take the step too */
	uint8_t cfa_register;
	uint8_t return_is_linked; /* it is still in the link register */
	int16_t slots[ARCH_MOST_SAVED];
	int32_t return_slot;
	int32_t cfa_offset;
};

/* Whether it has saved the frame pointer and the return address side by side, as arm64 does. */
static inline bool rule_has_frame_record(const struct arch *arch, const struct rule *rule)
{
	return arch == &arch_arm64 && rule->slots[0] != SLOT_UNCHANGED &&
	       rule->return_slot == rule->slots[0] + arch->word_bytes;
}

/* A hit is one hash lookup; a miss asks libdw. Valid until the next call. */
const struct rule *rule_find(const struct arch *arch, struct module *module, uint64_t offset);

#endif
