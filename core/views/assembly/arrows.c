#include "views/assembly/arrows.h"

#define TIP ARROW_LANES /* the column next to the instruction */

/* All the jumps to one instruction share an arrow. */
struct arrow {
	size_t first, last, target;
	int lane; /* its column, or TIP if there is no room for it */
};

static int by_length(const void *left, const void *right)
{
	const struct arrow *a = left;
	const struct arrow *b = right;
	int order = ORDER(a->last - a->first, b->last - b->first);
	return order ? order : ORDER(a->target, b->target);
}

/* Returns the index of the instruction that one jumps to, or SIZE_MAX. */
static size_t target_of(const struct listing *listing, size_t index)
{
	const struct listed_instruction *items = listing->instructions.items;
	const struct listed_instruction *target =
		items[index].flow == FLOW_JUMP ? listing_find(listing, items[index].target) : NULL;
	return target ? (size_t)(target - items) : SIZE_MAX;
}

static int find_lane(const struct arrow *arrow, const struct margin *margins)
{
	for (int lane = TIP - 1; lane >= 0; lane--) {
		size_t row = arrow->first;
		while (row <= arrow->last && margins[row].text[lane] == ' ')
			row++;
		if (row > arrow->last)
			return lane;
	}
	return TIP;
}

/* Joins a row to the vertical line of an arrow. */
static void draw_end(struct margin *margin, int lane, char tip)
{
	char *text = margin->text;
	if (text[lane] == '|')
		text[lane] = '+';
	for (int i = lane + 1; i < TIP; i++)
		text[i] = (char)(text[i] == ' ' ? '-' : text[i]);
	text[TIP] = (char)(text[TIP] == '>' ? '>' : tip);
}

bool arrows_draw(const struct listing *listing, struct margin *margins)
{
	size_t count = listing->instructions.count;
	SCOPED_GROUPS GROUPS(struct arrow) arrows = { 0 };
	for (size_t i = 0; i < count; i++) {
		size_t to = target_of(listing, i);
		memset(margins[i].text, ' ', TIP + 1);
		if (to == SIZE_MAX)
			continue;
		struct arrow *arrow = GROUP_FOR(&arrows, to, (struct arrow){ to, to, to, TIP });
		if (!arrow)
			return false;
		arrow->first = MIN(arrow->first, i);
		arrow->last = MAX(arrow->last, i);
	}
	VEC_SORT(&arrows, by_length);
	int leftmost = TIP + 1;
	VEC_EACH(arrow, &arrows) {
		int lane = arrow->lane = find_lane(arrow, margins);
		leftmost = MIN(leftmost, lane);
		map_set_number(&arrows.index, arrow->target, (uint64_t)lane);
		for (size_t row = arrow->first; lane != TIP && row <= arrow->last; row++)
			margins[row].text[lane] = "|,'"[row == arrow->first  ? 1
							: row == arrow->last ? 2
									     : 0];
	}
	for (size_t i = 0; i < count; i++) {
		size_t to = target_of(listing, i);
		if (to == SIZE_MAX)
			continue;
		int lane = (int)map_number(&arrows.index, to);
		draw_end(&margins[i], lane, "-v^"[lane != TIP ? 0 : to > i ? 1 : 2]);
		draw_end(&margins[to], lane, '>');
	}
	for (size_t i = 0; i < count; i++)
		memmove(margins[i].text, margins[i].text + leftmost, (size_t)(TIP + 2 - leftmost));
	return true;
}
