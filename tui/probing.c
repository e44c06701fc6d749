/* The screen knows no plugin by its name, so it looks for one that has an option named "probe". */
#include "tui/probing.h"

#include "base/text.h"

/* Writes the list with the name removed, or else added. Returns whether it was added. */
static bool toggle_name(const char *list, const char *function, struct buffer *out)
{
	bool adds = true;
	for (char name[PATH_MAX]; text_split(&list, ";", name, sizeof(name));)
		if (strcmp(name, function) == 0)
			adds = false;
		else
			buffer_printf(out, "%s%s", out->size ? ";" : "", name);
	if (adds)
		buffer_printf(out, "%s%s", out->size ? ";" : "", function);
	return adds;
}

bool probing_toggle(struct session *session, struct ui *ui, const char *function)
{
	struct plugin *plugin = NULL;
	const struct lanetop_option *option = session_find_option(session, "probe", &plugin);
	if (!option) {
		ui_warn(ui, "A probe needs a live run, and the plugin probes.");
		return false;
	}
	bool was_on = session_plugin_is_on(session, plugin);
	SCOPED(buffer_free) struct buffer list = { 0 };
	bool adds =
		toggle_name(was_on ? session_option(session, plugin, option) : "", function, &list);
	struct error error;
	if (session_set_option(session, plugin, option, buffer_text(&list), &error) != 0 ||
	    (!was_on && session_enable_plugin(session, plugin, &error) != 0)) {
		ui_warn(ui, "%s", error.text);
		return false;
	}
	if (adds)
		ui_inform(ui, "Each call is timed from now on. %s on the same function stops that.",
			  ui_key(ui, ACTION_PROBE).text);
	else
		ui_inform(ui, "The probe is off.");
	return adds;
}
