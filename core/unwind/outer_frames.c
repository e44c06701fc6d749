#include "unwind/outer_frames.h"

#define FEWEST_FRAMES 12
#define MOST_THREADS 128
/* A stack that was cut is reused only if its copy reaches at most this much further. */
#define MOST_FURTHER_BYTES 512

struct outer_frame {
	struct stack_frame frame;
	struct frame_place place;
	uint64_t return_address, saved_fp; /* the words at the place's two slots */
};

/* The root comes first. A map of the space owns this, and frees it with free(). */
struct outer_frames {
	const struct arch *arch;
	enum cut cut;
	uint64_t copy_end;
	uint64_t changes; /* the space's */
	size_t count, capacity;
	struct outer_frame items[];
};

static bool has_word(const struct step *step, uint64_t address, uint64_t expected)
{
	uint64_t word = 0;
	return !address || (step_read(step, address, &word) && word == expected);
}

struct outer_match outer_frames_check(struct space *space, int32_t tid, const struct step *step)
{
	struct outer_frames *frames = map_pointer(&space->outer_frames, (uint32_t)tid);
	uint64_t copy_end = step->memory.start + step->memory.size_bytes;
	struct outer_match match = { frames, .changes = space->changes };
	if (!frames || step->runtime || frames->arch != step->arch ||
	    frames->changes != space->changes || !frames->count ||
	    (frames->cut && copy_end > frames->copy_end + MOST_FURTHER_BYTES))
		return match;
	const struct outer_frame *items = frames->items;
	/* The last frame of a stack that is cut is the first whose return address is not copied. */
	while (frames->cut && match.first + 1 < frames->count &&
	       items[match.first + 1].place.return_at >= copy_end)
		match.first++;
	for (match.end = match.first + 1; match.end < frames->count; match.end++) {
		const struct outer_frame *item = &items[match.end];
		if (!has_word(step, item->place.return_at, item->return_address) ||
		    !has_word(step, item->place.fp_at, item->saved_fp))
			break;
	}
	return match;
}

bool outer_frames_reuse(struct outer_match *match, struct step *step, struct stack *stack)
{
	if (match->end <= match->first)
		return false;
	const struct outer_frame *items = match->frames->items;
	uint64_t *values = step->registers.values;
	while (match->end > match->first && items[match->end - 1].place.sp < values[step->arch->sp])
		match->end--;
	size_t count = match->end - match->first;
	const struct frame_place *place = count ? &items[match->end - 1].place : NULL;
	if (!place || place->sp != values[step->arch->sp] || place->address != step->address ||
	    place->fp != step_fp(step) || stack->count + count > MOST_FRAMES)
		return false;
	for (size_t i = match->end; i-- > match->first; stack->count++) {
		stack->frames[stack->count] = items[i].frame;
		stack->places[stack->count] = items[i].place;
	}
	stack->cut = match->frames->cut;
	values[step->arch->sp] = items[match->first].place.sp;
	match->reused = count;
	return true;
}

static struct outer_frames *make_room(struct space *space, int32_t tid, size_t count)
{
	if (space->outer_frames.count >= MOST_THREADS &&
	    !map_find(&space->outer_frames, (uint32_t)tid))
		map_free_pointers(&space->outer_frames);
	struct map_slot *slot = map_insert(&space->outer_frames, (uint32_t)tid);
	struct outer_frames *frames = slot ? slot->pointer : NULL;
	if (!slot || (frames && frames->capacity >= count))
		return frames;
	frames = realloc(frames, sizeof(*frames) + 2 * count * sizeof(frames->items[0]));
	if (!frames)
		return NULL;
	frames->capacity = 2 * count;
	return slot->pointer = frames;
}

void outer_frames_keep(struct space *space, int32_t tid, const struct outer_match *match,
		       const struct step *step, const struct stack *stack, size_t first)
{
	size_t count = stack->count - first;
	if (!tid || step->runtime || count < FEWEST_FRAMES || stack->cut > CUT_BY_COPY ||
	    stack->count == MOST_FRAMES)
		return;
	struct outer_frames *frames = make_room(space, tid, count);
	if (!frames)
		return;
	if (match->reused && match->first)
		memmove(frames->items, frames->items + match->first,
			match->reused * sizeof(frames->items[0]));
	if (!match->reused || match->first)
		frames->copy_end = step->memory.start + step->memory.size_bytes;
	frames->arch = step->arch;
	frames->changes = match->changes;
	frames->cut = stack->cut;
	for (frames->count = match->reused; frames->count < count; frames->count++) {
		size_t at = stack->count - 1 - frames->count;
		struct outer_frame item = { stack->frames[at], .place = stack->places[at] };
		if (!item.place.is_plain)
			break;
		step_read(step, item.place.return_at, &item.return_address);
		step_read(step, item.place.fp_at, &item.saved_fp);
		frames->items[frames->count] = item;
	}
}
