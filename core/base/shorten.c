/* Removes the less important parts of a function's name. */
#include "base/shorten.h"

#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)::"

/*
 * Returns the length of the operator name that starts at `at`, or 0. The brackets in names such as
 * "operator<<" and "operator()" must not be counted as opening brackets.
 */
static size_t operator_length(const char *at)
{
	size_t length = strlen("operator");
	if (strncmp(at, "operator", length) != 0)
		return 0;
	return length + (strncmp(at + length, "()", 2) == 0 ? 2 : strspn(at + length, "<>=-*"));
}

/*
 * Appends the name without the text between one kind of brackets. Brackets at the start of a scope
 * are kept, because they are the scope's name, as in Rust's "<T as Trait>::f" and Go's "p.(*T).f".
 */
static void add_without(struct buffer *out, const char *name, const char *brackets)
{
	int depth = 0;
	for (const char *at = name; *at;) {
		size_t length = MAX(operator_length(at), 1);
		bool opens = length == 1 && *at == brackets[0] &&
			     (depth || (at > name && !strchr(".: ", at[-1])));
		if (text_starts_with(at, ANONYMOUS))
			length = strlen(ANONYMOUS);
		else if (!depth && (strcmp(at, " const") == 0 || text_starts_with(at, " [clone ")))
			return;
		else if (!depth && !opens)
			buffer_add(out, at, length);
		else if (length == 1)
			depth += opens - (*at == brackets[1] && at[-1] != '-');
		at += length;
	}
}

void shorten_name(struct buffer *out, const char *name, size_t width)
{
	struct buffer steps[2] = { 0 };
	const char *best = name;
	for (size_t i = 0; i < COUNT_OF(steps) && strlen(best) > width && name[0] != '['; i++) {
		add_without(&steps[i], best, i ? "<>" : "()");
		best = steps[i].size ? steps[i].data : best;
	}
	const char *trait_end = best[0] == '<' && strlen(best) > width ? strstr(best, ">::") : NULL;
	best = trait_end ? trait_end + strlen(">::") : best;
	for (const char *scope; strlen(best) > width && (scope = strstr(best, "::")) && scope[2];)
		best = scope + 2;
	buffer_add_text(out, best);
	buffer_free(&steps[0]);
	buffer_free(&steps[1]);
}
