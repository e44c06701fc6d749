/* Reads the settings files into entries, and looks up the value that is in force for a key. */
#include "config/config.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/option.h"
#include "base/process/home.h"
#include "base/text.h"
#include "config/ini_file.h"

#define SYSTEM_FILE "/etc/lanetop.ini"

#define OPTION(kind, key, initial) .type = (kind), .name = (key), .fallback = (initial)

/* lanetop.ini(5) explains each of these. */
static const struct lanetop_option main_options[] = {
	{ OPTION(LANETOP_OPTION_TEXT, "preset", "profile") },
	{ OPTION(LANETOP_OPTION_TEXT, "plugins", "") },
	{ OPTION(LANETOP_OPTION_TEXT, "plugin_path", "") },
	{ OPTION(OPTION_SIZE, "memory_limit", "256M"), .min = MIB, .max = INT64_C(1) << 40 },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "demangle", "yes") },
	{ OPTION(LANETOP_OPTION_TEXT, "symfs", "") },
	{ OPTION(LANETOP_OPTION_TEXT, "symdir", "") },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "debuginfod", "yes") },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "command_lines", "yes") },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "runtimes", "yes") },
	{ OPTION(OPTION_BUDGET, "overhead", "auto") },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "whole_cpus", "yes") },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "bpf_switches", "yes") },
	{ OPTION(LANETOP_OPTION_INTEGER, "light_load", "30"), .max = 100 },
	{ OPTION(LANETOP_OPTION_INTEGER, "heavy_load", "70"), .max = 100 },
	{ OPTION(OPTION_DURATION, "redraw", "250ms"), .min = 10 * MS, .max = 3600 * SECOND },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "ascii", "no") },
	{ OPTION(LANETOP_OPTION_BOOLEAN, "mouse", "yes") },
	{ OPTION(LANETOP_OPTION_CHOICE, "pictures", "auto"), .choices = "auto|blocks|kitty|sixel" },
	{ OPTION(OPTION_DURATION, "escape_delay", "25ms"), .max = 5 * SECOND },
	{ OPTION(OPTION_DURATION, "confirm_quit", "60s"), .max = 3600 * SECOND * 24 * 365 },
	{ OPTION(OPTION_DURATION, "frame_budget", "16.7ms"), .min = MS, .max = SECOND }
};

const struct section config_main_section = { SECTION_MAIN, main_options, COUNT_OF(main_options),
					     NULL };

void config_free(struct config *config)
{
	VEC_EACH(text, &config->texts)
		free(*text);
	VEC_FREE(&config->texts);
	VEC_FREE(&config->entries);
	VEC_FREE(&config->plugins);
	registry_free(&config->registry);
}

const char *config_copy_text(struct config *config, const char *text)
{
	char *copy = strdup(text);
	if (copy && VEC_PUSH(&config->texts, copy))
		return copy;
	free(copy);
	config->failed = true;
	return "";
}

/* Copies a name in lower case, up to the first of the characters in `stops`. */
static const char *copy_name(struct config *config, const char *text, const char *stops)
{
	char name[PATH_MAX];
	text_copy_until(name, sizeof(name), text, stops);
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return config_copy_text(config, name);
}

/* Inside a preset, a key is written as "section.key". Without a dot, it is in the main section. */
void config_add(struct config *config, enum layer layer, const char *origin, const char *section,
		const char *key, const char *value)
{
	struct entry entry = { layer, .value = config_copy_text(config, value),
			       .origin = config_copy_text(config, origin) };
	bool in_preset = strncasecmp(section, PRESET_PREFIX, strlen(PRESET_PREFIX)) == 0;
	const char *dot = in_preset ? strchr(key, '.') : NULL;
	if (in_preset)
		entry.preset = copy_name(config, section + strlen(PRESET_PREFIX), "");
	entry.section = dot ? copy_name(config, key, ".")
			    : copy_name(config, in_preset ? SECTION_MAIN : section, "");
	entry.key = copy_name(config, dot ? dot + 1 : key, "");
	config->failed |= !VEC_PUSH(&config->entries, entry);
}

struct file {
	struct config *config;
	enum layer layer;
	const char *path;
};

static void add_from_file(void *user, int line, const char *section, const char *key,
			  const char *value)
{
	const struct file *file = user;
	const char *origin = FORMAT_PATH("%s:%d", file->path, line);
	config_add(file->config, file->layer, origin, section, key, value);
}

static int read_file(struct config *config, enum layer layer, const char *path, struct error *error)
{
	/* Only the file from --config must exist. After su, HOME may even be closed to us. */
	if (layer != LAYER_FILE && access(path, F_OK) != 0)
		return 0;
	int err = ini_file_read(path, add_from_file, &(struct file){ config, layer, path }, error);
	return err && err != -ENOMEM ? -EUSAGE : err;
}

static int read_presets(struct config *config, struct error *error)
{
	SCOPED(buffer_free) struct buffer folder = { 0 };
	SCOPED_FREE struct dirent **files = NULL;
	home_path("presets/", &folder);
	int count = scandir(buffer_text(&folder), &files, NULL, alphasort);
	if (count < 0)
		return error_set(error, error_code(),
				 "cannot read the presets in %s: %m; keep them next to lanetop",
				 buffer_text(&folder));
	int err = 0;
	for (int i = 0; i < count; i++) {
		const char *path = FORMAT_PATH("%s%s", buffer_text(&folder), files[i]->d_name);
		if (!err && fnmatch("*.ini", path, 0) == 0)
			err = read_file(config, LAYER_BUILT_IN, path, error);
		free(files[i]);
	}
	return err;
}

int config_read_files(struct config *config, const char *file, struct error *error)
{
	const char *config_home = secure_getenv("XDG_CONFIG_HOME");
	const char *home = secure_getenv("HOME");
	char user_file[PATH_MAX] = "";
	if (config_home && config_home[0] == '/')
		snprintf(user_file, sizeof(user_file), "%s/lanetop/lanetop.ini", config_home);
	else if (home && home[0] == '/')
		snprintf(user_file, sizeof(user_file), "%s/.config/lanetop/lanetop.ini", home);

	int err = read_presets(config, error);
	if (!err)
		err = read_file(config, LAYER_SYSTEM, SYSTEM_FILE, error);
	if (!err)
		err = read_file(config, LAYER_USER, user_file, error);
	return err || !file ? err : read_file(config, LAYER_FILE, file, error);
}

const char *config_preset_text(const struct config *config, const char *preset, const char *key)
{
	const char *text = NULL;
	VEC_EACH(entry, &config->entries)
		if (entry->preset && strcmp(entry->preset, preset) == 0 &&
		    strcmp(entry->section, SECTION_MAIN) == 0 && strcmp(entry->key, key) == 0)
			text = entry->value;
	return text;
}

bool config_has_plugin(const struct config *config, const struct plugin *plugin)
{
	VEC_EACH(chosen, &config->plugins)
		if (*chosen == plugin)
			return true;
	return false;
}

/* A preset's entries rank just below the other entries of the layer that chose the preset. */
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
	bool is_chosen = config->preset && strcmp(entry->preset, config->preset) == 0;
	return is_chosen ? 2 * (int)config->preset_layer : -1;
}

struct entry *config_entry(const struct config *config, const char *section, const char *key)
{
	struct entry *winner = NULL;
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
