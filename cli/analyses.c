/* Resolves the settings once for each such preset. */
#include "cli/analyses.h"

#include "cli/options/options.h"
#include "config/resolve.h"
#include "views/views.h"

#define FULL_PRESET "profile"

static const struct analysis *named(const struct analyses *analyses, const char *preset)
{
	VEC_EACH(analysis, &analyses->list)
		if (strcmp(analysis->preset, preset) == 0)
			return analysis;
	return NULL;
}

static int add(const struct config *config, const char *preset, struct analyses *analyses,
	       struct error *error)
{
	const char *answer = config_preset_text(config, preset, "answer");
	struct analysis analysis = { config_preset_text(config, preset, "question"), preset,
				     text_or_empty(
					     config_preset_text(config, preset, "description")),
				     .answer = &view_findings };
	struct config *resolved =
		VEC_RESERVE(&analyses->configs, 1) ? calloc(1, sizeof(*resolved)) : NULL;
	if (!resolved)
		return error_no_memory(error);
	analyses->configs.items[analyses->configs.count++] = resolved;
	int err = config_with_preset(config, preset, resolved, error);
	/* A preset that names a missing plugin must not stop a run that does not use it. */
	if (err == -EUSAGE)
		return 0;
	if (!err && answer && (err = view_find(answer, &analysis.answer, error)))
		error_format(error, "the answer of the preset %s: %s", preset, error->text);
	analysis.plugins = plugins_of_config(resolved);
	return err || VEC_PUSH(&analyses->list, analysis) ? err : error_no_memory(error);
}

static size_t place_of(const struct analysis *analysis)
{
	size_t place = 0;
	while (views[place] != analysis->answer)
		place++;
	return place;
}

/* The list of views begins with those that are needed most, so the analyses follow its order. */
static int by_answer(const void *left, const void *right)
{
	int order = ORDER(place_of(left), place_of(right));
	return order ? order
		     : strcmp(((const struct analysis *)left)->preset,
			      ((const struct analysis *)right)->preset);
}

int analyses_find(const struct config *config, struct analyses *analyses,
		  struct tui_options *screen, struct error *error)
{
	int err = 0;
	VEC_EACH(entry, &config->entries)
		if (!err && entry->preset &&
		    config_preset_text(config, entry->preset, "question") &&
		    !named(analyses, entry->preset))
			err = add(config, entry->preset, analyses, error);
	VEC_SORT(&analyses->list, by_answer);
	screen->analyses = analyses->list.items;
	screen->analysis_count = (int)analyses->list.count;
	const struct entry *plugins = config_entry(config, SECTION_MAIN, "plugins");
	bool follows_preset = !plugins || plugins->preset || strchr("+-", plugins->value[0]);
	screen->running = follows_preset ? named(analyses, config->preset) : NULL;
	screen->full = named(analyses, FULL_PRESET);
	return err;
}

void analyses_free(struct analyses *analyses)
{
	VEC_EACH(config, &analyses->configs) {
		VEC_FREE(&(*config)->plugins);
		free(*config);
	}
	VEC_FREE(&analyses->configs);
	VEC_FREE(&analyses->list);
}
