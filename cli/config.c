/* lanetop config */
#include "cli/commands.h"

int command_config(struct options *options, struct error *error)
{
	VEC_EACH(plugin, &options->config.plugins)
		if (plugin_load(*plugin) != 0)
			warn((*plugin)->problem.text);
	struct buffer text = { 0 };
	config_print(&options->config, &text);
	int err = text.failed ? error_no_memory(error) : 0;
	if (!err)
		fputs(buffer_text(&text), stdout);
	buffer_free(&text);
	return err;
}
