/* Finds the files beside the program, and sets up the locale and the terminal descriptions. */
#include "base/process/home.h"

#include <locale.h>

#include "base/system.h"
#include "base/text.h"

/*
 * In a folder made by `make dist`, /proc/self/exe is our own dynamic loader. That loader is in the
 * same folder as the program, so the result is still right.
 */
void home_path(const char *name, struct buffer *path)
{
	char program[PATH_MAX] = "";
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		program[0] = '\0';
	buffer_printf(path, "%.*s/%s", (int)MAX(text_base_name(program) - program - 1, 0), program,
		      name);
}

static char **copy_environment(void)
{
	size_t count = 0;
	while (environ[count])
		count++;
	char **copy = calloc(count + 1, sizeof(*copy));
	for (size_t from = 0, to = 0; copy && from < count; from++)
		if (!text_starts_with(environ[from], OWN_VARIABLE))
			copy[to++] = environ[from];
	return copy;
}

static void add_to_search_path(const char *variable, const char *folder)
{
	SCOPED(buffer_free) struct buffer list = { 0 };
	if (getenv(variable))
		buffer_printf(&list, "%s:", getenv(variable));
	size_t start = list.size;
	home_path(folder, &list);
	if (!list.failed && access(list.data + start, X_OK) == 0)
		setenv(variable, list.data, true);
}

static const char *named_locale(void)
{
	static const char *const variables[] = { OWN_VARIABLE "LOCALE", "LC_ALL", "LC_CTYPE",
						 "LANG" };
	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *name = getenv(variables[i]);
		if (name && *name)
			return name;
	}
	return system_is_phone() ? "C.UTF-8" : "C";
}

char **home_settle(void)
{
	static char **original;
	original = copy_environment();
	if (original)
		add_to_search_path("TERMINFO_DIRS", "terminfo");
	/* ssh forwards the name of the client's locale, and the server may not have that locale. */
	const char *name = named_locale();
	if (!setlocale(LC_CTYPE, name) && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"))) {
		if (original)
			add_to_search_path("LOCPATH", "locale");
		setlocale(LC_CTYPE, "C.UTF-8");
	}
	return original ? original : environ;
}
