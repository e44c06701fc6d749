#include "symbols/listing.h"

#include "base/names/demangle.h"
#include "base/text.h"
#include "binary/analysis/code.h"
#include "binary/pattern.h"
#include "symbols/relocations.h"

/* A damaged symbol can claim any size. The largest real functions have less than this. */
#define LARGEST_FUNCTION_BYTES MIB

/* Compilers put unrelated code after a call of one of these, which would seem to form a loop. */
#define NEVER_RETURN                                                                             \
	"abort exit _exit _Exit longjmp _longjmp siglongjmp __longjmp_chk __assert_fail "        \
	"__stack_chk_fail __fortify_fail __chk_fail __cxa_throw __cxa_rethrow _Unwind_Resume "   \
	"pthread_exit err errx std::__throw_* core::panicking::* runtime.throw runtime.gopanic " \
	"runtime.panic* runtime.morestack*"

struct reading {
	struct listing *listing;
	struct functions *functions;
	struct finder *finder;
	const char *path;
	bool demangles;
	struct extent extent;
};

static bool never_returns(const char *callee)
{
	char name[32];
	text_copy_until(name, sizeof(name), callee, "@");
	return pattern_matches(name, NEVER_RETURN);
}

static bool is_inside(const struct extent *extent, uint64_t address)
{
	return address >= extent->start && address < extent->end;
}

static const char *name_callee(struct reading *reading, const struct disassembled *read,
			       uint64_t target)
{
	struct functions *functions = reading->functions;
	SCOPED(buffer_free) struct buffer name = { 0 };
	const char *in_slot = read->slot ? relocations_name_slot(functions->image,
								 &functions->symbols, read->slot)
					 : NULL;
	bool leaves = read->instruction.flow == FLOW_CALL || !is_inside(&reading->extent, target);
	if (in_slot)
		buffer_add_text(&name, in_slot);
	else if (!target || !leaves)
		return NULL;
	else if (!functions_name(functions, reading->finder, reading->path, target, &name))
		buffer_printf(&name, "%s+0x%" PRIx64, text_base_name(reading->path), target);
	SCOPED_FREE char *readable = reading->demangles ? demangle(buffer_text(&name)) : NULL;
	return arena_copy_text(&reading->listing->memory, readable ? readable : buffer_text(&name));
}

static struct listed_instruction read_instruction(struct reading *reading, struct code *code,
						  uint64_t address)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	struct disassembled read = code_disassemble(code, address, &text);
	const struct instruction *decoded = &read.instruction;
	uint64_t without_mode = ~(uint64_t)code_image(code)->arch->thumb_bit;
	bool branches = decoded->flow == FLOW_JUMP || decoded->flow == FLOW_CALL;
	uint64_t target = branches ? decoded->target & without_mode : 0;
	const char *callee = name_callee(reading, &read, target);
	if (callee)
		buffer_printf(&text, " <%s>", callee);
	return (struct listed_instruction){
		address & without_mode,
		target,
		decoded->size_bytes,
		decoded->flow == FLOW_CALL && callee && never_returns(callee) ? FLOW_STOP
									      : decoded->flow,
		decoded->is_conditional,
		decoded->is_padding,
		arena_copy_text(&reading->listing->memory, buffer_text(&text)),
		.callee = callee
	};
}

/*
 * If the function's end is only a limit, the listing stops once it has passed `wanted` and the
 * targets of all its jumps, at an instruction that does not lead on to the next.
 */
static bool read_instructions(struct reading *reading, struct code *code, uint64_t wanted)
{
	const struct extent *extent = &reading->extent;
	uint64_t thumb_bit = code_guess_mode(code, extent->start) - extent->start;
	for (uint64_t at = extent->start; at < extent->end && code_segment(code, at);) {
		struct listed_instruction next = read_instruction(reading, code, at + thumb_bit);
		if (!VEC_PUSH(&reading->listing->instructions, next))
			return false;
		at += next.size_bytes;
		if (next.flow == FLOW_JUMP && next.is_conditional && is_inside(extent, next.target))
			wanted = MAX(wanted, next.target);
		bool leads_on =
			next.flow == FLOW_NEXT || next.flow == FLOW_CALL || next.is_conditional;
		if (extent->end_is_limit && !leads_on && at > wanted)
			break;
	}
	return true;
}

static const char *describe_missing_file(struct arena *memory, const char *path, const char *id)
{
	if (image_id_is_build_id(id))
		return arena_printf(
			memory,
			"The instructions need the file %s with build id %s, which is missing here "
			"or is another build; give --symdir a folder that has it.",
			path, id);
	return arena_printf(
		memory,
		"The instructions need the file %s as it was in the run. It has no build "
		"id, and no file here has its size and modification time; give --symdir "
		"a folder with a copy made by `cp -p`.",
		path);
}

bool listing_read(struct listing *listing, struct functions *functions, struct finder *finder,
		  const char *path, const char *id, uint64_t offset, bool demangles)
{
	struct reading reading = { listing, functions, finder, path, .demangles = demangles };
	struct arena *memory = &listing->memory;
	struct code *code = functions->image ? code_open(functions->image) : NULL;
	uint64_t address = 0;
	if (code && image_address_of(functions->image, offset, &address))
		reading.extent = functions_find_extent(functions, finder, path, address);
	struct extent *extent = &reading.extent;
	extent->end = MIN(extent->end, extent->start + LARGEST_FUNCTION_BYTES);
	listing->bias = address - offset;
	bool ok = true;
	if (!functions->image)
		listing->problem = describe_missing_file(memory, path, id);
	else if (!code)
		listing->problem = arena_printf(
			memory, "%s is for a processor whose instructions lanetop cannot read.",
			path);
	else if (is_inside(extent, address) && code_segment(code, extent->start))
		ok = read_instructions(&reading, code, address);
	if (!listing->problem && !listing->instructions.count)
		listing->problem =
			arena_printf(memory,
				     "Some of the code is not shown, because the bounds of its "
				     "function in %s are "
				     "not known; give --symdir a folder with its debug file.",
				     path);
	code_close(code);
	return ok && !memory->failed;
}

const struct listed_instruction *listing_find(const struct listing *listing, uint64_t address)
{
	const struct listed_instruction *items = listing->instructions.items;
	size_t after = BISECT(i, listing->instructions.count, items[i].address <= address);
	return after && address - items[after - 1].address < items[after - 1].size_bytes
		       ? &items[after - 1]
		       : NULL;
}

void listing_free(struct listing *listing)
{
	VEC_FREE(&listing->instructions);
	arena_free(&listing->memory);
}
