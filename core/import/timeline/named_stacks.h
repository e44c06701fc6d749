/*
 * Stacks whose frames another tool has named already. They are kept here until their samples are
 * played, because the journal's ids last only for an epoch. The stack 0 is the empty one.
 */
#pragma once

#include "import/common/importer.h"

/* A root of this frame marks a stack as truncated. */
#define FRAME_TRUNCATED 0

struct frame_name {
	const char *function;
	const char *module; /* a program file; or for managed code, its source file; may be NULL */
	const char *file;   /* the source file of native code; may be NULL */
	uint32_t line;
	bool is_inlined, is_managed;
};

struct named_node {
	uint32_t parent, frame;
	uint32_t id; /* the journal's id of this stack, when it was last asked for */
};

/* Set `importer`, and zero the rest. */
struct named_stacks {
	struct importer *importer;
	GROUPS(struct stack_frame) frames;
	GROUPS(struct named_node) nodes;
	struct stack *scratch;
};

void named_stacks_free(struct named_stacks *stacks);
uint32_t named_stacks_frame(struct named_stacks *stacks, const struct frame_name *name);
/* Gives the stack in which `caller` calls the frame. */
uint32_t named_stacks_push(struct named_stacks *stacks, uint32_t caller, uint32_t frame);
/* Gives the id for a record. */
uint32_t named_stacks_id(struct named_stacks *stacks, uint32_t stack);
