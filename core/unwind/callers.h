/* Whether a word can be the return address of a frame that no table describes exactly. */
#ifndef UNWIND_CALLERS_H
#define UNWIND_CALLERS_H

#include "unwind/unwind.h"

enum likelihood {
	IMPOSSIBLE,
	POSSIBLE,
	CALLS_HERE
};

/* A word, judged as this frame's return address. */
struct candidate {
	uint64_t word;
	enum likelihood likelihood;
	bool follows_call;
	uint64_t target; /* of its call, if that is known */
	bool tabled;     /* it returns into code with an unwind entry */
};

const struct image *callers_image_at(const struct space *space, uint64_t address, uint64_t *linked);
/* The symbol of this frame's function, or NULL. */
const struct symbol *callers_own_symbol(const struct step *step, uint64_t *here);
/* Whether it is known to return into this frame's own function. */
bool callers_is_inside(const struct step *step, uint64_t word);
/* Hand-written code also resumes at labels that it has pushed itself. */
struct candidate callers_judge(const struct step *step, uint64_t word, bool may_be_label);
/* Without arm64's signature and the mark of Thumb code. */
uint64_t callers_plain_address(const struct arch *arch, const struct space *space, uint64_t word);

#endif
