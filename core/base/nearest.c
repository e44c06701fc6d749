/* Ranks names by their edit distance from what the user typed. */
#include "base/nearest.h"

#include "base/text.h"

#define LONGEST 64

/*
 * Returns the edit distance. An omitted letter costs half as much as any other mistake, so that
 * "freq" is close to "frequency".
 */
static size_t distance_between(const char *typed, const char *name)
{
	size_t length = strnlen(name, LONGEST);
	size_t row[LONGEST + 1];
	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; typed[i] && i < LONGEST; i++) {
		size_t diagonal = row[0];
		row[0] += 2;
		for (size_t j = 1; j <= length; j++) {
			size_t replaced =
				diagonal + (strncasecmp(typed + i, name + j - 1, 1) ? 2 : 0);
			size_t skipped = MIN(row[j] + 2, row[j - 1] + 1);
			diagonal = row[j];
			row[j] = MIN(replaced, skipped);
		}
	}
	return row[length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	char *names[] = { nearest->best, nearest->next[0], nearest->next[1] };
	size_t *distances = nearest->distances;
	size_t distance = distance_between(nearest->typed, name);
	size_t rank = 0;
	while (rank < COUNT_OF(names) && *names[rank] && distances[rank] <= distance)
		if (strncmp(names[rank++], name, sizeof(nearest->best) - 1) == 0)
			return;
	for (size_t i = COUNT_OF(names); i-- > rank;) {
		text_copy(names[i], sizeof(nearest->best), i > rank ? names[i - 1] : name);
		distances[i] = i > rank ? distances[i - 1] : distance;
	}
}

struct nearest_list nearest_list(const struct nearest *nearest)
{
	struct nearest_list list;
	const char *format = *nearest->next[1]   ? "'%s', '%s' and '%s'"
			     : *nearest->next[0] ? "'%s' and '%s'"
						 : "'%s'";
	snprintf(list.text, sizeof(list.text), format, nearest->best, nearest->next[0],
		 nearest->next[1]);
	return list;
}
