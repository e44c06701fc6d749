#include "views/waits/call_sites.h"

#include "base/text.h"

#define MANY_CALLERS UINT64_MAX
/* A stripped file does not name its static functions, and a few of them may lie between wrappers.
 */
#define MOST_UNNAMED 2

static bool is_wrapper_name(const char *readable)
{
	static const char *const words[] = { "wait",   "lock",    "unlock",  "sleep",  "poll",
					     "latch",  "park",    "unpark",  "sem_",   "semaphore",
					     "cond",   "mutex",   "futex",   "signal", "wake",
					     "notify", "release", "acquire", "suspend" };
	struct plain_name name;
	plain_name_of(readable, &name);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (text_has_word(name.text, strlen(name.text), words[i]))
			return true;
	return false;
}

/* A managed stack may have nothing but the standard library's code. */
static bool may_follow(struct frame_traits first, struct frame_traits later)
{
	return first.is_managed ? later.is_managed && later.kind == first.kind
				: frame_is_own_code(later);
}

struct site_candidates site_candidates_of(const struct stack_reader *reader)
{
	struct site_candidates found = { .count = 0 };
	const struct named_frame *end = reader->stack.items + stack_depth_without_start_up(reader);
	const struct named_frame *frame = stack_call_site(reader);
	do {
		const struct function *function = function_of(reader, *frame);
		if (found.count && (!may_follow(found.frames[0].traits, frame->traits) ||
				    function_is_placeholder(function) ||
				    frame->function == found.frames[found.count - 1].function))
			continue;
		found.is_wrapper[found.count] =
			!frame->traits.is_unnamed && is_wrapper_name(function->symbol);
		found.frames[found.count++] = *frame;
	} while (++frame < end && found.count < MOST_SITE_FRAMES);
	return found;
}

/* Whether a candidate is a wrapper, or is one of a few unnamed functions that a wrapper calls. */
static bool only_waits(const struct site_candidates *candidates, size_t index)
{
	size_t end = MIN(index + MOST_UNNAMED + 1, candidates->count);
	while (index + 1 < end && candidates->frames[index].traits.is_unnamed)
		index++;
	return candidates->is_wrapper[index];
}

size_t site_past_wrappers(const struct site_candidates *candidates)
{
	/* The innermost function makes the system call, whatever its name. */
	size_t site = candidates->count > 1 && candidates->is_wrapper[1];
	while (site + 1 < candidates->count && only_waits(candidates, site))
		site++;
	for (size_t named = site; named < MIN(site + MOST_UNNAMED + 1, candidates->count); named++)
		if (!candidates->frames[named].traits.is_unnamed)
			return named;
	return site && candidates->is_wrapper[site - 1] ? site - 1 : site;
}

bool site_forks_add(struct site_forks *forks, uint64_t kind,
		    const struct site_candidates *candidates)
{
	uint64_t run = kind;
	for (size_t i = 1; i < candidates->count; i++) {
		run = hash_number(run, candidates->frames[i - 1].function);
		uint64_t caller = (uint64_t)candidates->frames[i].function + 1;
		struct map_slot *slot = map_insert(&forks->callers, run);
		if (!slot)
			return false;
		slot->number = slot->number && slot->number != caller ? MANY_CALLERS : caller;
	}
	return true;
}

size_t site_forks_choose(const struct site_forks *forks, uint64_t kind,
			 const struct site_candidates *candidates, bool has_object)
{
	uint64_t run = kind;
	size_t site = 0;
	for (size_t i = 1;
	     i < candidates->count && (only_waits(candidates, i - 1) || (!has_object && !site));
	     i++) {
		run = hash_number(run, candidates->frames[i - 1].function);
		site = map_number(&forks->callers, run) == MANY_CALLERS ? i : site;
	}
	return site;
}

void site_forks_free(struct site_forks *forks)
{
	map_free(&forks->callers);
}
