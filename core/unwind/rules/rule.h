/*
 * A rule says how to get from a stack frame to its caller. It is worked out from a module's unwind
 * tables once for each address, and then kept. [one thread for each cache]
 */
#pragma once

#include "runtimes/go/golang.h"

enum rule_kind {
	RULE_NONE,     /* the caller cannot be found */
	RULE_NO_TABLE, /* no table covers the address, or the code has no file */
	RULE_SIMPLE,   /* the members of struct rule describe the whole step */
	RULE_COMPLEX,  /* the table has a DWARF expression, or marks a signal frame */
	RULE_EXIDX,    /* a 32-bit ARM file's .ARM.exidx covers the address */
	RULE_SIGNAL,   /* a signal trampoline; the saved registers are at the CFA */
	RULE_ROOT,     /* the function is the first of its thread, and has no caller */
};

#define SLOT_UNCHANGED 0

/*
 * The CFA (canonical frame address) is the value that the stack pointer had in the caller. It is a
 * register plus an offset. A slot is the place of a saved register, in bytes from the CFA.
 */
struct rule {
	uint8_t kind;
	uint8_t signal_frame;
	uint8_t in_eh_frame; /* so libunwind could take the step too */
	uint8_t cfa_register;
	uint8_t return_is_linked; /* the return address is still in the link register */
	uint8_t go_role;          /* an enum go_role */
	/* In an interpreter of ART, 1 + the register that points to the bytecode. Otherwise 0. */
	uint8_t bytecode_register;
	/* If this is not 0, the register is first replaced by the word this far from where it
	 * points. */
	int8_t cfa_slot;
	int16_t slots[ARCH_MOST_SAVED]; /* in the order of arch.saved */
	int32_t return_slot;
	int32_t cfa_offset;
};

/*
 * Whether the function has saved arm64's frame record: the frame pointer, then the return address.
 */
static inline bool rule_has_frame_record(const struct arch *arch, const struct rule *rule)
{
	return arch == &arch_arm64 && rule->slots[0] != SLOT_UNCHANGED &&
	       rule->return_slot == rule->slots[0] + arch->word_bytes;
}

/* Whether the rule is that of a function's first instruction, before it has made a frame. */
static inline bool rule_is_empty(const struct arch *arch, const struct rule *rule)
{
	return rule->kind == RULE_SIMPLE && rule->cfa_register == arch->sp &&
	       rule->cfa_offset == (arch->link == NO_REGISTER ? arch->word_bytes : 0);
}

struct Dwarf_CFI_s;
/* Looks an address up in a table that libdw has opened. Returns false if no entry covers it. */
bool rule_from_table(const struct arch *arch, struct Dwarf_CFI_s *table, uint64_t address,
		     struct rule *rule);

struct rules;

/* Opens the separate debug file of the image, or returns NULL. It is called at most once. */
typedef struct image *debug_opener(void *user);

/* The image must outlive the cache. Returns NULL if memory ran out. */
struct rules *rules_new(const struct image *image, struct go_table go, debug_opener *open_debug,
			void *user);
void rules_free(struct rules *rules);
/*
 * A known offset costs one hash lookup. The rule is valid until the next call. Returns NULL if
 * memory ran out.
 */
const struct rule *rules_find(struct rules *rules, uint64_t offset);
