/* Prints each section with the values that are in force. */
#include "config/print.h"

#include "base/text.h"
#include "config/ini_file.h"

static void print_setting(const char *key, const char *value, struct buffer *out)
{
	text_escape(out, key, false);
	buffer_add_text(out, *value ? " = " : " =");
	ini_file_add_value(out, value);
	buffer_add_text(out, "\n");
}

static void print_heading(const char *prefix, const char *name, struct buffer *out)
{
	buffer_printf(out, "%s[%s", out->size ? "\n" : "", prefix);
	text_escape(out, name, false);
	buffer_add_text(out, "]\n");
}

static void print_main(const struct config *config, struct buffer *out)
{
	SCOPED(buffer_free) struct buffer plugins = { 0 };
	VEC_EACH(plugin, &config->plugins)
		buffer_printf(&plugins, "%s%s", plugins.size ? ", " : "", (*plugin)->name);
	print_heading("", SECTION_MAIN, out);
	print_setting("preset", config->preset, out);
	print_setting("plugins", buffer_text(&plugins), out);
	for (size_t i = 0; i < config_main_section.count; i++) {
		const char *key = config_main_section.options[i].name;
		if (strcmp(key, "preset") != 0 && strcmp(key, "plugins") != 0)
			print_setting(key, config_text(config, key), out);
	}

	/*
	 * All values are printed in their own sections. Even so, the output must define a preset
	 * that is not built in, or its name would be unknown when the output is read back.
	 */
	bool built_in = false;
	VEC_EACH(entry, &config->entries)
		built_in |= entry->layer == LAYER_BUILT_IN && entry->preset &&
			    strcmp(entry->preset, config->preset) == 0;
	if (!built_in) {
		print_heading(PRESET_PREFIX, config->preset, out);
		print_setting("plugins", buffer_text(&plugins), out);
	}
}

static void print_section(const struct config *config, const char *name,
			  const struct lanetop_option *options, size_t count, struct buffer *out)
{
	if (count)
		print_heading("", name, out);
	for (size_t i = 0; i < count; i++)
		print_setting(options[i].name, config_value(config, name, &options[i]), out);
}

void config_print(const struct config *config, struct buffer *out)
{
	print_main(config, out);
	VEC_EACH(entry, &config->registry.plugins) {
		struct plugin *plugin = *entry;
		if ((plugin->tried || config_has_plugin(config, plugin)) &&
		    plugin_load(plugin) == 0)
			print_section(config, plugin->name, plugin->options.items,
				      plugin->options.count, out);
	}
	print_section(config, config->keys.name, config->keys.options, config->keys.count, out);
}
