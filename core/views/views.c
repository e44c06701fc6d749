#include "views/views.h"

#include "base/nearest.h"

const struct view *const views[] = { VIEWS(&VIEW_NAMED), NULL };

int view_find(const char *name, const struct view **out, struct error *error)
{
	struct nearest nearest = { .typed = name };
	for (const struct view *const *view = views; *view; view++) {
		if (strcmp((*view)->name, name) == 0) {
			*out = *view;
			return 0;
		}
		nearest_offer(&nearest, (*view)->name);
	}
	return error_set(
		error, -EUSAGE,
		"unknown view '%s'; the nearest is '%s', and `lanetop list views` has them all",
		name, nearest.best);
}
