/* Tells the user why stacks are truncated or have no names, and what to do about it. [collector] */
#pragma once

#include "store/catalog.h"
#include "unwind/module.h"
#include "unwind/unwind.h"

/* A zeroed one is ready for use. Free its maps at the end. */
struct stack_notes {
	uint64_t stacks;
	struct map cuts;      /* how many stacks each cause has truncated */
	struct map announced; /* the ids of the modules that have been defined */
	struct map
		problems; /* how many stacks lack a runtime's frames, by the string of the reason */
};

/* Counts a stack. A cause of truncation gets a note once it affects 1% of all stacks. */
void stack_notes_count(struct stack_notes *notes, struct catalog *catalog,
		       const struct stack *stack);
/* Defines a module the first time, with a note if the module's file could not be read. */
void stack_notes_announce_module(struct stack_notes *notes, struct catalog *catalog,
				 const struct module_info *module);
/* Adds a note for each reason why many stacks lack a runtime's frames. */
void stack_notes_settle(struct stack_notes *notes, struct catalog *catalog, bool is_final);
