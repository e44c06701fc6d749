/*
 * Turns the store's stack ids into lists of named stack frames, inlined functions included, for one
 * query. [holds the read lock]
 */
#pragma once

#include "base/buffer.h"
#include "query/stacks/profile.h"
#include "symbols/sources.h"

#define NAME_TRUNCATED "[truncated]"
#define NAME_UNSAMPLED "[unsampled]"

/* A function is known by its names, so it is the same function in other builds and processes. */
struct function {
	const char *dso_path, *symbol;
	uint64_t dso_id, symbol_id; /* see name_id */
	bool chosen;                /* It passes the filters on modules and functions. */
};

struct named_frame {
	uint32_t function; /* an index into the reader's functions */
	int line;
	const char *file; /* NULL if it is not known */
	/* If it is inlined, the frame that follows is the one it lies in. */
	struct frame_traits traits;
	bool is_shared; /* The code is that of several functions, and it is not known which one ran.
			 */
	bool is_last;   /* of the frames of its location */
	uint32_t location; /* 0 for a placeholder */
	uint32_t node;     /* the same; it is set only in a stack */
};

typedef VEC(struct named_frame) named_frame_list;

/* Set the first three members, and zero the rest. */
struct stack_reader {
	const struct store *store;
	const struct query *query;
	enum effort effort;
	struct profile profile; /* set by stack_reader_gather */
	named_frame_list stack; /* the stack that was read last, with its leaf first */
	/* A copy of it, from which the next stack takes the outer frames that both have. */
	named_frame_list earlier;
	bool hides_runtime; /* in those two */
	GROUPS(struct function) functions;
	GROUPS(struct code_ref) modules;
	named_frame_list frames;  /* of each location that has been met, innermost first */
	struct pages by_location; /* 1 + the index of a location's first frame */
	struct pool pool;         /* for those pages */
	struct map by_caller;     /* the same for shared code, by its caller and its location */
	struct map by_pointers;   /* 1 + the index of a function, by the addresses of its names */
	struct map hot_modules; /* Their debug information is worth loading, however large it is. */
	struct map hot_leaves;  /* Their instructions are checked for a spin loop. */
	bool has_jit;
};

void stack_reader_free(struct stack_reader *reader);

#define WALK_BY_THREAD 1U
#define WALK_UNSAMPLED 2U /* Adds the CPU time that no sample covers. */
/* Any frame may match the filters on code, and not only the leaf. `children` also asks for this. */
#define WALK_ANY_FRAME 4U
#define WALK_PLAIN_WAITS 8U /* A wait does not end in a frame for its kind, such as "[mutex]". */

/*
 * Gathers the query's profile, and reads no stack. A reader may gather again, and keeps the names
 * that it has found. Returns false if memory ran out.
 */
bool stack_reader_gather(struct stack_reader *reader, unsigned options);
/*
 * Gathers the query's profile, then reads each stack and calls `visit`, if not NULL, for those that
 * pass the filters. Both return false if memory ran out. The visits stop once query_will_repeat.
 */
bool stack_reader_walk(struct stack_reader *reader, unsigned options,
		       bool (*visit)(void *user, const struct weighed_stack *weighed), void *user);

/* These fill `stack`, which is then never empty. They return false if memory ran out. */
bool stack_read(struct stack_reader *reader, uint32_t stack);
bool stack_read_weighed(struct stack_reader *reader, const struct weighed_stack *weighed);

/* These are about the stack that was read last. */
bool stack_is_chosen(const struct stack_reader *reader, bool by_any_frame);
/* The call site: the innermost frame in the program's own code, or the nearest thing to that. */
const struct named_frame *stack_call_site(const struct stack_reader *reader);
/* If the leaf is inside a spin or a lock call, the outermost frame of that. Otherwise NULL. */
const struct named_frame *stack_overhead_frame(const struct stack_reader *reader);
/* How many frames are left without the start-up code at the root, which every thread has. */
size_t stack_depth_without_start_up(const struct stack_reader *reader);
/* Appends the stack as "root;...;leaf". A semicolon in a name becomes a colon. */
void stack_fold(const struct stack_reader *reader, struct buffer *out);

/* The place in a module where a frame is. */
struct code_ref stack_frame_code(struct stack_reader *reader, struct named_frame frame);
/* "file.c:12", or NULL if the line is not known. */
const char *frame_place(struct named_frame frame, struct arena *arena);
/* The user-mode part of a stack. */
uint32_t stack_without_kernel(const struct store *store, uint32_t stack);

/* Whether it stands in for a function, as "[unknown]", "[truncated]" and "[mutex]" do. */
static inline bool function_is_placeholder(const struct function *function)
{
	return function->symbol[0] == '[';
}

static inline const struct function *function_of(const struct stack_reader *reader,
						 struct named_frame frame)
{
	return &reader->functions.items[frame.function];
}
