/* The settings in force: built-in values, then files, then flags. See lanetop.ini(5). */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "base/buffer.h"
#include "base/map.h"
#include "scheduler/registry.h"

#define SECTION_MAIN "lanetop"
#define SECTION_ANY "*" /* from a flag: every plugin that has this key */
#define PRESET_PREFIX "preset."

enum layer {
	LAYER_BUILT_IN,
	LAYER_SYSTEM,
	LAYER_USER,
	LAYER_FILE,
	LAYER_FLAGS
};

struct entry {
	enum layer layer;
	char *preset; /* NULL unless it applies only with this preset */
	char *section, *key, *value;
	char *origin; /* "file:line", or a flag */
};

/* The keys that a section may have: the main one, a plugin's, or one in `sections`. */
struct section {
	const char *name;
	const struct lanetop_option *options;
	size_t count;
	/* Optional: checks a text value, and appends it as it is usually written. */
	int (*check)(const char *value, struct buffer *usual, struct error *error);
};

/* A zeroed one is empty. */
struct config {
	VEC(struct entry) entries;
	VEC(struct section) sections; /* those that are neither the main one nor a plugin's */
	struct registry registry;
	/* Set by config_resolve. */
	const char *preset;
	enum layer preset_layer;
	VEC(struct plugin *) plugins; /* those chosen, which may not load */
};

void config_free(struct config *config);
int config_add(struct config *config, enum layer layer, const char *origin, const char *section,
	       const char *key, const char *value);
/* The presets, the system's file, the user's, and then `file` if it is not NULL. */
int config_read_files(struct config *config, const char *file, struct error *error);

/* resolve.c: finds the plugins, checks every entry, and chooses the preset. */
int config_resolve(struct config *config, struct error *error);
bool config_has_plugin(const struct config *config, const struct plugin *plugin);

/* The entry that wins, or NULL. */
const struct entry *config_entry(const struct config *config, const char *section, const char *key);
/* How strong an entry is for a key; -1 if it does not apply. Of equals, the later wins. */
int config_rank(const struct config *config, const struct entry *entry, const char *section,
		const char *key);
const char *config_value(const struct config *config, const char *section,
			 const struct lanetop_option *option);
/* These read the main section. */
const char *config_text(const struct config *config, const char *key);
int64_t config_number(const struct config *config, const char *key);
extern const struct section config_main_section;

/* print.c: appends the settings in force, as a file that gives the same. */
void config_print(const struct config *config, struct buffer *out);

#endif
