#include "config/config.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/option.h"
#include "base/process/home.h"
#include "base/text.h"
#include "config/ini_file.h"

#define SYSTEM_FILE "/etc/lanetop.ini"
#define OPTION(...)                                        \
	{                                                  \
		sizeof(struct lanetop_option), __VA_ARGS__ \
	}

static const struct lanetop_option main_options[] = {
	OPTION(LANETOP_OPTION_TEXT, "preset", "profile",
	       "The set of plugins and options to start from", 0, 0, NULL),
	OPTION(LANETOP_OPTION_TEXT, "plugins", "",
	       "The plugins to run; +name adds one to the preset's, and -name removes one", 0, 0,
	       NULL),
	OPTION(LANETOP_OPTION_TEXT, "plugin_path", "",
	       "More folders of plugins, separated by colons", 0, 0, NULL),
	OPTION(OPTION_SIZE, "memory_limit", "256M", "Memory for what has been collected", 1 << 20,
	       INT64_C(1) << 40, NULL),
	OPTION(LANETOP_OPTION_BOOLEAN, "demangle", "yes",
	       "Show C++ and Rust names as in their source", 0, 0, NULL),
	OPTION(LANETOP_OPTION_TEXT, "symfs", "",
	       "A copy of the profiled machine's root, for symbols and source", 0, 0, NULL),
	OPTION(LANETOP_OPTION_TEXT, "symdir", "",
	       "Folders of programs, debug files and source, separated by colons", 0, 0, NULL),
	OPTION(LANETOP_OPTION_BOOLEAN, "debuginfod", "yes",
	       "Fetch debug files, if DEBUGINFOD_URLS is set", 0, 0, NULL),
	OPTION(LANETOP_OPTION_INTEGER, "light_load", "30",
	       "A thread that runs under this percentage of 100 ms is lightly loaded", 0, 100,
	       NULL),
	OPTION(LANETOP_OPTION_INTEGER, "heavy_load", "70",
	       "One that runs over this percentage is heavily loaded", 0, 100, NULL),
	OPTION(OPTION_DURATION, "redraw", "250ms", "Time between frames of the live screen",
	       10 * MS, 3600 * SECOND, NULL),
	OPTION(LANETOP_OPTION_BOOLEAN, "ascii", "no", "Draw with ASCII even in a UTF-8 locale", 0,
	       0, NULL),
	OPTION(LANETOP_OPTION_BOOLEAN, "mouse", "yes",
	       "Take the mouse; without it the terminal can select text", 0, 0, NULL),
	OPTION(OPTION_DURATION, "escape_delay", "25ms",
	       "How long Esc waits to become another key; raise it on a slow link", 0, 5 * SECOND,
	       NULL),
};

const struct section config_main_section = { SECTION_MAIN, main_options, COUNT_OF(main_options),
					     NULL };

static void free_entry(struct entry *entry)
{
	free(entry->preset);
	free(entry->section);
	free(entry->key);
	free(entry->value);
	free(entry->origin);
}

void config_free(struct config *config)
{
	VEC_EACH(entry, &config->entries)
		free_entry(entry);
	VEC_FREE(&config->entries);
	VEC_FREE(&config->sections);
	VEC_FREE(&config->plugins);
	registry_free(&config->registry);
}

static char *copy_lower(const char *text, size_t length)
{
	char *copy = strndup(text, length);
	for (char *letter = copy; letter && *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return copy;
}

/* In a preset a key is "section.key", or a key of the main section alone. */
int config_add(struct config *config, enum layer layer, const char *origin, const char *section,
	       const char *key, const char *value)
{
	struct entry entry = { .layer = layer, .value = strdup(value), .origin = strdup(origin) };
	bool in_preset = strncasecmp(section, PRESET_PREFIX, strlen(PRESET_PREFIX)) == 0;
	const char *dot = in_preset ? strchr(key, '.') : NULL;
	if (in_preset)
		entry.preset = copy_lower(section + strlen(PRESET_PREFIX), PATH_MAX);
	entry.section = dot ? copy_lower(key, (size_t)(dot - key))
			    : copy_lower(in_preset ? SECTION_MAIN : section, PATH_MAX);
	entry.key = copy_lower(dot ? dot + 1 : key, PATH_MAX);
	if (entry.value && entry.origin && entry.section && entry.key &&
	    in_preset == (entry.preset != NULL) && VEC_PUSH(&config->entries, entry))
		return 0;
	free_entry(&entry);
	return -ENOMEM;
}

struct file {
	struct config *config;
	enum layer layer;
	const char *path;
};

static int add_from_file(void *user, int line, const char *section, const char *key,
			 const char *value)
{
	const struct file *file = user;
	char origin[PATH_MAX + 16];
	snprintf(origin, sizeof(origin), "%s:%d", file->path, line);
	return config_add(file->config, file->layer, origin, section, key, value);
}

static int read_file(struct config *config, enum layer layer, const char *path, struct error *error)
{
	/* After su or setpriv, HOME may be a folder that we cannot enter. */
	if (layer != LAYER_FILE && access(path, F_OK) != 0)
		return 0;
	int err = ini_file_read(path, add_from_file, &(struct file){ config, layer, path }, error);
	return err && err != -ENOMEM ? -EUSAGE : err;
}

static int is_ini(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');
	return dot && strcmp(dot, ".ini") == 0;
}

static int read_presets(struct config *config, struct error *error)
{
	struct buffer path = { 0 };
	home_path("presets/", &path);
	size_t folder_length = path.size;
	struct dirent **files = NULL;
	int count = scandir(buffer_text(&path), &files, is_ini, alphasort);
	int err = count < 0 ? error_set(error, error_code(),
					"cannot read the presets in %s: %m; keep that folder "
					"beside the program",
					buffer_text(&path))
			    : 0;
	for (int i = 0; i < count; i++) {
		buffer_truncate(&path, folder_length);
		buffer_add_text(&path, files[i]->d_name);
		if (!err)
			err = read_file(config, LAYER_BUILT_IN, buffer_text(&path), error);
		free(files[i]);
	}
	free(files);
	buffer_free(&path);
	return err;
}

int config_read_files(struct config *config, const char *file, struct error *error)
{
	const char *config_home = secure_getenv("XDG_CONFIG_HOME");
	const char *home = secure_getenv("HOME");
	char users[PATH_MAX] = "";
	if (config_home && config_home[0] == '/')
		snprintf(users, sizeof(users), "%s/lanetop/lanetop.ini", config_home);
	else if (home && home[0] == '/')
		snprintf(users, sizeof(users), "%s/.config/lanetop/lanetop.ini", home);

	int err = read_presets(config, error);
	if (!err)
		err = read_file(config, LAYER_SYSTEM, SYSTEM_FILE, error);
	if (!err)
		err = read_file(config, LAYER_USER, users, error);
	return err || !file ? err : read_file(config, LAYER_FILE, file, error);
}

/* A preset acts as if its lines stood at the top of the layer that chose it. */
int config_rank(const struct config *config, const struct entry *entry, const char *section,
		const char *key)
{
	bool in_section =
		strcasecmp(entry->section, section) == 0 ||
		(strcmp(entry->section, SECTION_ANY) == 0 && strcmp(section, SECTION_MAIN) != 0);
	if (!in_section || strcasecmp(entry->key, key) != 0)
		return -1;
	if (!entry->preset)
		return 2 * (int)entry->layer + 1;
	return config->preset && strcmp(entry->preset, config->preset) == 0
		       ? 2 * (int)config->preset_layer
		       : -1;
}

const struct entry *config_entry(const struct config *config, const char *section, const char *key)
{
	const struct entry *winner = NULL;
	int best = 0;
	VEC_EACH(entry, &config->entries) {
		int rank = config_rank(config, entry, section, key);
		if (rank >= best) {
			best = rank;
			winner = entry;
		}
	}
	return winner;
}

const char *config_value(const struct config *config, const char *section,
			 const struct lanetop_option *option)
{
	const struct entry *entry = config_entry(config, section, option->name);
	return entry ? entry->value : option->fallback;
}

static const struct lanetop_option *main_option(const char *key)
{
	const struct lanetop_option *option = main_options;
	while (strcmp(option->name, key) != 0)
		option++;
	return option;
}

const char *config_text(const struct config *config, const char *key)
{
	return config_value(config, SECTION_MAIN, main_option(key));
}

int64_t config_number(const struct config *config, const char *key)
{
	int64_t number;
	option_parse(main_option(key), config_text(config, key), &number, &(struct error){ 0 });
	return number;
}
