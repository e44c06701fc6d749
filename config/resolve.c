/* Works out which preset and which plugins the entries choose. */
#include "config/resolve.h"

#include <sys/auxv.h>

#include "base/nearest.h"
#include "base/process/home.h"
#include "base/text.h"
#include "config/check.h"

/* Expands "~". A relative path in a settings file is relative to that file, not to our folder. */
static void locate_folder(const struct entry *entry, const char *folder, struct buffer *path)
{
	const char *home = secure_getenv("HOME");
	if (folder[0] == '~' && (folder[1] == '/' || !folder[1]) && home)
		buffer_printf(path, "%s%s", home, folder + 1);
	else if (folder[0] != '/' && entry->layer != LAYER_FLAGS)
		buffer_printf(path, "%.*s%s", (int)(text_base_name(entry->origin) - entry->origin),
			      entry->origin, folder);
	else
		buffer_add_text(path, folder);
}

static int scan_plugin_path(struct config *config, struct entry *entry, struct error *error)
{
	SCOPED(buffer_free) struct buffer folders = { 0 };
	char folder[PATH_MAX];
	char real[PATH_MAX];
	for (const char *list = entry->value; text_split(&list, ":", folder, sizeof(folder));) {
		SCOPED(buffer_free) struct buffer path = { 0 };
		locate_folder(entry, folder, &path);
		bool exists = realpath(buffer_text(&path), real);
		int err = exists ? registry_scan(&config->registry, real) : error_code();
		if (err)
			return error_set(error, -EUSAGE,
					 "%s: cannot read the plugin folder %s: %s; check its path",
					 entry->origin, buffer_text(&path), strerror(-err));
		buffer_printf(&folders, "%s%s", folders.size ? ":" : "", real);
	}
	entry->value = config_copy_text(config, buffer_text(&folders));
	return folders.failed || config->failed ? error_no_memory(error) : 0;
}

static int find_plugins(struct config *config, struct error *error)
{
	SCOPED(buffer_free) struct buffer own = { 0 };
	home_path("plugins", &own);
	int err = registry_scan(&config->registry, buffer_text(&own));
	if (err)
		return error_set(error, err,
				 "cannot read the plugins in %s: %s; keep them next to lanetop",
				 buffer_text(&own), strerror(-err));
	/* If lanetop has privileges that its user lacks, it must not run that user's plugins. */
	struct entry *entry = config_entry(config, SECTION_MAIN, "plugin_path");
	return entry && !getauxval(AT_SECURE) ? scan_plugin_path(config, entry, error) : 0;
}

static int choose_preset(struct config *config, struct error *error)
{
	const struct entry *choice = config_entry(config, SECTION_MAIN, "preset");
	struct nearest nearest = { .typed = config_text(config, "preset") };
	VEC_EACH(entry, &config->entries) {
		if (entry->preset && strcasecmp(entry->preset, nearest.typed) == 0) {
			config->preset = entry->preset;
			config->preset_layer = choice ? choice->layer : LAYER_BUILT_IN;
			return 0;
		}
		if (entry->preset)
			nearest_offer(&nearest, entry->preset);
	}
	return error_set(error, -EUSAGE,
			 "%s: unknown preset '%s'; the nearest is '%s', and `lanetop list presets` "
			 "lists all of them",
			 choice ? choice->origin : "the default", nearest.typed, nearest.best);
}

/* Adds the plugin that `item` names, or removes it if the name starts with a minus sign. */
static int choose_plugin(struct config *config, const struct entry *entry, const char *item,
			 struct error *error)
{
	struct nearest nearest = { .typed = item + (item[0] == '+' || item[0] == '-') };
	VEC_EACH(plugin, &config->registry.plugins) {
		nearest_offer(&nearest, (*plugin)->name);
		if (strcasecmp((*plugin)->name, nearest.typed) != 0)
			continue;
		for (size_t i = config->plugins.count; i--;)
			if (config->plugins.items[i] == *plugin)
				VEC_REMOVE(&config->plugins, i, 1);
		bool is_done = item[0] == '-' || VEC_PUSH(&config->plugins, *plugin);
		return is_done ? 0 : error_no_memory(error);
	}
	return error_set(error, -EUSAGE,
			 "%s: unknown plugin '%s'; the nearest is '%s', and --plugin-path adds a "
			 "folder of plugins",
			 entry->origin, nearest.typed, nearest.best);
}

static bool changes_list(const struct entry *entry)
{
	return entry->value[0] == '+' || entry->value[0] == '-';
}

static int apply_list(struct config *config, const struct entry *entry, struct error *error)
{
	char item[NAME_MAX];
	int err = 0;
	if (!changes_list(entry))
		config->plugins.count = 0;
	for (const char *list = entry->value;
	     !err && text_split(&list, ", \t", item, sizeof(item));)
		err = choose_plugin(config, entry, item, error);
	return err;
}

/* Applies every `plugins` entry, lowest rank first, since each may change the list so far. */
static int choose_plugins(struct config *config, struct error *error)
{
	int err = 0;
	for (int rank = 0; rank <= 2 * LAYER_SCREEN; rank++)
		VEC_EACH(entry, &config->entries)
			if (!err && config_rank(config, entry, SECTION_MAIN, "plugins") == rank)
				err = apply_list(config, entry, error);
	return err;
}

/* Entries for SECTION_ANY can be checked only after the plugins have been chosen. */
static int check_entries(struct config *config, bool for_any_plugin, struct error *error)
{
	int err = 0;
	VEC_EACH(entry, &config->entries)
		if (!err && (strcmp(entry->section, SECTION_ANY) == 0) == for_any_plugin)
			err = check_entry(config, entry, error);
	return err;
}

int config_resolve(struct config *config, struct error *error)
{
	int err = config->failed ? error_no_memory(error) : find_plugins(config, error);
	if (!err)
		err = check_entries(config, false, error);
	if (!err)
		err = choose_preset(config, error);
	if (!err)
		err = choose_plugins(config, error);
	return err ? err : check_entries(config, true, error);
}

int config_with_preset(const struct config *config, const char *preset, struct config *copy,
		       struct error *error)
{
	*copy = (struct config){ .keys = config->keys,
				 .registry = config->registry,
				 .preset = preset,
				 .preset_layer = LAYER_SCREEN };
	copy->entries = config->entries;
	int err = choose_plugins(copy, error);
	VEC_EACH(entry, &config->entries)
		if (!err && !entry->preset && changes_list(entry) &&
		    config_rank(copy, entry, SECTION_MAIN, "plugins") >= 0)
			err = apply_list(copy, entry, error);
	return err;
}
