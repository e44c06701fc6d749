/*
 * The settings from the built-in presets, the settings files and the flags, and the rules for
 * which of them wins. lanetop.ini(5) describes the settings.
 */
#pragma once

#include "base/buffer.h"
#include "scheduler/registry.h"

#define SECTION_MAIN "lanetop"
#define SECTION_ANY "*" /* Only flags use this. It means every plugin that has the key. */
#define PRESET_PREFIX "preset."

/* Where an entry comes from. A later layer overrides an earlier one. */
enum layer {
	LAYER_BUILT_IN,
	LAYER_SYSTEM,
	LAYER_USER,
	LAYER_FILE,
	LAYER_FLAGS,
	LAYER_SCREEN /* Only a preset that the user chooses during the run has this layer. */
};

/* One `key = value` line, or one flag. */
struct entry {
	enum layer layer;
	const char *preset; /* The preset that the entry belongs to, or NULL. */
	const char *section, *key, *value;
	const char *origin; /* "file:line" or the name of a flag, for error messages. */
};

/* The name of a section, and the keys that the section may have. */
struct section {
	const char *name;
	const struct lanetop_option *options;
	size_t count;
	/* Optional. Checks a value, and appends its canonical form. */
	int (*check)(const char *value, struct buffer *canonical, struct error *error);
};

/* A zeroed config is empty. */
struct config {
	VEC(struct entry) entries;
	struct section keys; /* The screen's key bindings. Set this before config_resolve. */
	struct registry registry;
	VEC(char *) texts; /* Owns the strings of the entries. */
	bool failed;       /* Memory ran out. This stays set, and config_resolve reports it. */
	/* config_resolve sets the rest. */
	const char *preset;
	enum layer preset_layer;
	VEC(struct plugin *) plugins; /* The chosen plugins. Some of them may fail to load. */
};

void config_free(struct config *config);
/* Adds an entry with copies of the strings. config_resolve checks the entry later. */
void config_add(struct config *config, enum layer layer, const char *origin, const char *section,
		const char *key, const char *value);
/* Reads the presets, the system's file, the user's file, and then `file` unless it is NULL. */
int config_read_files(struct config *config, const char *file, struct error *error);
/* Returns a copy that lasts as long as the config. If memory runs out, it sets `failed`. */
const char *config_copy_text(struct config *config, const char *text);

/* Returns one of a preset's own keys, such as its description, or NULL. */
const char *config_preset_text(const struct config *config, const char *preset, const char *key);
/* Whether the plugin is among the chosen ones. */
bool config_has_plugin(const struct config *config, const struct plugin *plugin);
/* Returns the entry that decides the value of a key, or NULL if the key has its default. */
struct entry *config_entry(const struct config *config, const char *section, const char *key);
/*
 * Returns an entry's priority for a key, or -1 if the entry does not apply to the key. The highest
 * rank wins. If two entries have the same rank, the later one wins.
 */
int config_rank(const struct config *config, const struct entry *entry, const char *section,
		const char *key);
/* Returns the value of an option, which is the option's default if no entry sets it. */
const char *config_value(const struct config *config, const char *section,
			 const struct lanetop_option *option);
/* These two read a key of the main section. The key must be one of config_main_section's. */
const char *config_text(const struct config *config, const char *key);
int64_t config_number(const struct config *config, const char *key);
extern const struct section config_main_section;
