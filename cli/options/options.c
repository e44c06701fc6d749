/* Adds the settings that flags stand for, checks the symfs folder, and frees the options. */
#include "cli/options/options.h"

#include <unistd.h>

#include <unistd.h>

#include "base/text.h"

void options_add_setting(struct options *options, const char *origin, const char *setting,
			 const char *value)
{
	char name[256];
	text_copy_until(name, sizeof(name), setting, "=");
	/* The name of a preset's section contains a dot, and that dot does not start the key. */
	bool in_preset = strncasecmp(name, PRESET_PREFIX, strlen(PRESET_PREFIX)) == 0;
	char *dot = strchr(name + (in_preset ? strlen(PRESET_PREFIX) : 0), '.');
	if (dot)
		*dot = '\0';
	config_add(&options->config, LAYER_FLAGS, origin, dot ? name : SECTION_MAIN,
		   dot ? dot + 1 : name, value ? value : strchr(setting, '=') + 1);
}

int options_check_symfs(const struct options *options, struct error *error)
{
	const char *symfs = options->session.run.symbol_paths.symfs;
	if (!*symfs || access(symfs, X_OK) == 0)
		return 0;
	return error_set(error, -EUSAGE, "cannot read the symfs folder %s: %m; check its path",
			 symfs);
}

bool options_want_printing(const struct options *options)
{
	return options->headless || options->format || options->views.count ||
	       !isatty(STDOUT_FILENO);
}

void options_free(struct options *options)
{
	arena_free(&options->arena);
	config_free(&options->config);
	VEC_FREE(&options->operands);
	VEC_FREE(&options->events);
	VEC_FREE(&options->filters);
	VEC_FREE(&options->views);
	VEC_FREE(&options->triggers);
}

static const char *read_setting(const void *config, const char *plugin,
				const struct lanetop_option *option)
{
	return config_value(config, plugin, option);
}

struct plugin_choice plugins_of_config(const struct config *config)
{
	return (struct plugin_choice){ config->plugins.items, config->plugins.count, read_setting,
				       config };
}
