/*
 * Judges whether a word can be the return address of a stack frame that no table describes exactly.
 * The evidence is the instruction before the address that the word points to.
 */
#pragma once

#include "unwind/step.h"

enum likelihood {
	IMPOSSIBLE,
	POSSIBLE,  /* the call before it is indirect, or the code cannot be checked */
	CALLS_HERE /* the word follows a direct call to this frame's function */
};

struct candidate {
	uint64_t word;
	enum likelihood likelihood;
	bool follows_call;
	uint64_t target;       /* where that call goes, if it is a direct one */
	bool has_unwind_entry; /* the word points into code that has an FDE */
};

enum return_kind {
	RETURN_NOWHERE,
	RETURN_AFTER_CALL,
	RETURN_TO_JIT,    /* generated code, which cannot be checked */
	RETURN_TO_SIGNAL, /* a signal trampoline */
	RETURN_TO_ENTRY   /* the code that ends a fiber, put there by whatever made its stack */
};

/* Says what a word is, if it was found in the place of a return address. */
enum return_kind callers_classify(const struct step *step, uint64_t word);

/*
 * With `may_be_label`, a word that follows no call is POSSIBLE too if it points into hand-written
 * code, since such code may push the address of a label and return to it.
 */
struct candidate callers_judge(const struct step *step, uint64_t word, bool may_be_label);
/*
 * Gives the symbol of the frame's function, or NULL. Sets *here to the frame's link-time address.
 */
const struct symbol *callers_own_symbol(const struct step *step, uint64_t *here);
/* Whether the word is known to point into the frame's own function. */
bool callers_is_inside(const struct step *step, uint64_t word);
/* Removes arm64's pointer signature, or the bit that marks Thumb code, from a code address. */
uint64_t callers_plain_address(const struct step *step, uint64_t word);
