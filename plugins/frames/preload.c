/* Finds the library, and adds it to the environment of the launched command. */
#include "preload.h"

#include <dlfcn.h>
#include <lanetop/launch.h>

#include "base/text.h"

/*
 * Appends to a variable that holds a list. `usual` is what the variable means when it is not set.
 */
static void add_to_list(const struct lanetop_host *host, const char *name, const char *usual,
			const char *item)
{
	const struct lanetop_launch *launch = host->extension(host, LANETOP_EXTENSION_LAUNCH);
	const char *before = launch->variable(host, name);
	SCOPED(buffer_free) struct buffer list = { 0 };
	before = before && *before ? before : usual;
	buffer_printf(&list, "%s%s%s", before, *before ? ":" : "", item);
	if (!list.failed)
		launch->set_variable(host, name, list.data);
}

/* The folder of helpers is next to the folder of plugins. */
static bool find_helpers(char *folder)
{
	Dl_info own;
	if (!dladdr(&lanetop_plugin_v1, &own) || !strrchr(own.dli_fname, '/'))
		return false;
	int length = (int)(text_base_name(own.dli_fname) - own.dli_fname);
	return realpath(FORMAT_PATH("%.*s../helpers", length, own.dli_fname), folder) != NULL;
}

void preload_offer(const struct lanetop_host *host)
{
	char folder[PATH_MAX];
	const char *problem =
		!find_helpers(folder)
			? "lanetop's folder of helpers is missing; install lanetop again"
		: strpbrk(folder, " :")
			? "LD_PRELOAD cannot name a folder with a space or a colon; move lanetop"
			: NULL;
	if (problem) {
		host_note(host, LANETOP_ROLE_FRAME, "No frames are seen, because %s.", problem);
		return;
	}
	add_to_list(host, "LD_PRELOAD", "", FORMAT_PATH("%s/lanetop-frames.so", folder));
	add_to_list(host, "XDG_DATA_DIRS", "/usr/local/share:/usr/share", folder);
	/*
	 * Without this, a program that was built with ASan refuses to run with a preloaded library.
	 */
	add_to_list(host, "ASAN_OPTIONS", "", "verify_asan_link_order=0");
}
