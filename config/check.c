/* Finds the option that an entry sets. For a misspelt name, it suggests the nearest valid one. */
#include "config/check.h"

#include "base/nearest.h"
#include "base/option.h"
#include "base/text.h"
#include "base/units.h"

/* Appends a size in the largest unit that holds it exactly. */
static void add_size(struct buffer *out, int64_t bytes)
{
	const char *unit = " KMGT";
	for (; unit[1] && bytes % 1024 == 0; unit++)
		bytes /= 1024;
	buffer_printf(out, "%" PRId64 "%.*s", bytes, *unit != ' ', unit);
}

static int check_value(struct config *config, const struct section *section,
		       const struct lanetop_option *option, struct entry *entry,
		       struct error *error)
{
	SCOPED(buffer_free) struct buffer canonical = { 0 };
	char choice[128];
	int64_t number = 0;
	int err = section->check ? section->check(entry->value, &canonical, error)
				 : option_parse(option, entry->value, &number, error);
	if (err && entry->layer == LAYER_FLAGS)
		return error_set(error, err, "%s: %s", entry->origin, error->text);
	if (err)
		return error_set(error, err, "%s: %s: %s", entry->origin, entry->key, error->text);
	if (option->type == LANETOP_OPTION_INTEGER)
		buffer_printf(&canonical, "%" PRId64, number);
	else if (option->type == LANETOP_OPTION_BOOLEAN)
		buffer_add_text(&canonical, number ? "yes" : "no");
	else if (option->type == LANETOP_OPTION_CHOICE &&
		 option_choice(option, number, choice, sizeof(choice)))
		buffer_add_text(&canonical, choice);
	else if (option->type == OPTION_DURATION)
		buffer_add_text(&canonical, format_exact_duration(number).text);
	else if (option->type == OPTION_SIZE)
		add_size(&canonical, number);
	else if (!section->check)
		return 0;
	entry->value = config_copy_text(config, buffer_text(&canonical));
	return canonical.failed || config->failed ? error_no_memory(error) : 0;
}

static int check_in_section(struct config *config, const struct section *section,
			    struct entry *entry, struct error *error)
{
	struct nearest nearest = { .typed = entry->key };
	for (size_t i = 0; i < section->count; i++) {
		if (strcasecmp(section->options[i].name, entry->key) == 0)
			return check_value(config, section, &section->options[i], entry, error);
		nearest_offer(&nearest, section->options[i].name);
	}
	if (strcmp(entry->section, SECTION_ANY) == 0)
		return 0;
	if (!section->count)
		return error_set(error, -EUSAGE,
				 "%s: unknown key '%s'; [%s] has no options, so remove it",
				 entry->origin, entry->key, section->name);
	return error_set(error, -EUSAGE, "%s: unknown key '%s' in [%s]; the nearest is '%s'",
			 entry->origin, entry->key, section->name, nearest.best);
}

/* If the plugin does not load, the entry is accepted. The failure is reported where it is used. */
static int check_in_plugin(struct config *config, struct plugin *plugin, struct entry *entry,
			   struct error *error)
{
	if (plugin_load(plugin) != 0)
		return 0;
	struct section section = { plugin->name, plugin->options.items, plugin->options.count,
				   NULL };
	return check_in_section(config, &section, entry, error);
}

int check_entry(struct config *config, struct entry *entry, struct error *error)
{
	if (entry->preset && strcmp(entry->section, SECTION_MAIN) == 0) {
		if (text_list_has("description question answer", " ", entry->key))
			return 0;
		if (strcmp(entry->key, "preset") == 0 || strcmp(entry->key, "plugin_path") == 0)
			return error_set(error, -EUSAGE,
					 "%s: a preset cannot set %s; move it to [%s]",
					 entry->origin, entry->key, SECTION_MAIN);
	}
	if (strcmp(entry->section, SECTION_ANY) == 0) {
		int err = 0;
		VEC_EACH(plugin, &config->plugins)
			err = err ? err : check_in_plugin(config, *plugin, entry, error);
		return err;
	}
	if (!entry->section[0])
		return error_set(error, -EUSAGE,
				 "%s: '%s' is in no section; add a heading such as [%s] above it",
				 entry->origin, entry->key, SECTION_MAIN);
	if (strcmp(entry->section, SECTION_MAIN) == 0)
		return check_in_section(config, &config_main_section, entry, error);
	if (strcmp(entry->section, config->keys.name) == 0)
		return check_in_section(config, &config->keys, entry, error);

	struct nearest nearest = { .typed = entry->section };
	nearest_offer(&nearest, SECTION_MAIN);
	nearest_offer(&nearest, PRESET_PREFIX "NAME");
	nearest_offer(&nearest, config->keys.name);
	VEC_EACH(plugin, &config->registry.plugins) {
		if (strcasecmp((*plugin)->name, entry->section) == 0)
			return check_in_plugin(config, *plugin, entry, error);
		nearest_offer(&nearest, (*plugin)->name);
	}
	return error_set(error, -EUSAGE, "%s: unknown section or plugin '%s'; the nearest is '%s'",
			 entry->origin, entry->section, nearest.best);
}
