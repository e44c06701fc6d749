/* lanetop, with no command word. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/run.h"

int command_live(struct options *options, struct error *error)
{
	bool prints = options->headless || options->format || options->views.count ||
		      !isatty(STDOUT_FILENO);
	return prints ? run_headless(options, error) : run_screen(options, error);
}
