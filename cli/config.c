/* Prints the settings, and warns of each chosen plugin that does not load. */
#include "cli/config.h"

#include "cli/messages.h"
#include "config/print.h"

int command_config(struct options *options, struct error *error)
{
	VEC_EACH(plugin, &options->config.plugins)
		if (plugin_load(*plugin) != 0)
			warn("%s", (*plugin)->problem.text);
	struct buffer text = { 0 };
	config_print(&options->config, &text);
	int err = text.failed ? error_no_memory(error) : 0;
	if (!err)
		fputs(buffer_text(&text), stdout);
	buffer_free(&text);
	return err;
}
