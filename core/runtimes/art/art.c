/*
 * ART, the runtime of Android's apps. Each Java method has a native frame with an unwind table, and
 * ART publishes what names them. So nothing depends on its private layouts, or must be read at
 * once.
 */
#include "runtimes/art/compiled.h"
#include "runtimes/art/dex.h"

#define DEX_DESCRIPTOR "__dex_debug_descriptor"
#define JIT_DESCRIPTOR "__jit_debug_descriptor"

struct art {
	struct debug_list dex, compiled;
};

static void close_art(void *state)
{
	struct art *art = state;
	if (!art)
		return;
	debug_list_free(&art->dex);
	debug_list_free(&art->compiled);
	free(art);
}

static int open_art(struct runtime *runtime, struct runtime_symbols symbols, struct error *why)
{
	struct art *art = runtime->state = NEW(struct art, dex_list(), .compiled = compiled_list());
	if (!art)
		return -ENOMEM;
	if (debug_list_open(&art->dex, runtime->remote,
			    runtime_find_symbol(symbols, DEX_DESCRIPTOR).start) ||
	    debug_list_open(&art->compiled, runtime->remote,
			    runtime_find_symbol(symbols, JIT_DESCRIPTOR).start))
		return error_set(why, -ENOTSUP,
				 "this ART lists its code in a form that is not known");
	return 0;
}

static int step(struct runtime *runtime, struct runtime_step *frame)
{
	struct art *art = runtime->state;
	bool is_found = frame->bytecode       ? dex_find(runtime, &art->dex, frame)
			: frame->is_generated ? compiled_find(runtime, &art->compiled, frame)
					      : false;
	return is_found ? RUNTIME_STEP_BY_TABLE : -ENOENT;
}

const struct runtime_type runtime_art = {
	"ART",
	"Java",
	"interpreted and JIT-compiled Java and Kotlin methods, without lines",
	"lanetop does not read them from ART",
	DEX_DESCRIPTOR,
	DEX_DESCRIPTOR " " JIT_DESCRIPTOR,
	.open = open_art,
	.close = close_art,
	.step = step
};
