/* Asks Android's own tools about each app that the user has installed. */
#include "cli/app_list.h"

#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/messages.h"

#define PREFIX "package:"

struct listed_app {
	const char *package;
	enum app_kind kind;
};
typedef VEC(struct listed_app) app_list;

enum app_kind app_kind_of(const char *package)
{
	SCOPED(buffer_free) struct buffer answer = { 0 };
	if (spawn_ask((const char *[]){ "simpleperf_app_runner", package, "--show-app-type", NULL },
		      &answer) == 0)
		return text_starts_with(buffer_text(&answer), "debuggable")    ? APP_DEBUGGABLE
		       : text_starts_with(buffer_text(&answer), "profileable") ? APP_PROFILEABLE
									       : APP_CLOSED;
	return spawn_ask((const char *[]){ "run-as", package, "sh", "-c", ":", NULL }, &answer) == 0
		       ? APP_DEBUGGABLE
		       : APP_UNKNOWN;
}

static int by_package(const void *left, const void *right)
{
	return strcmp(((const struct listed_app *)left)->package,
		      ((const struct listed_app *)right)->package);
}

static void find_apps(struct arena *arena, app_list *apps)
{
	SCOPED(buffer_free) struct buffer lines = { 0 };
	char line[256];
	spawn_ask((const char *[]){ "pm", "list", "packages", "-3", NULL }, &lines);
	for (const char *rest = buffer_text(&lines); text_split(&rest, "\n", line, sizeof(line));) {
		const char *package = text_starts_with(line, PREFIX) ? line + strlen(PREFIX) : NULL;
		struct listed_app app = { .kind = package ? app_kind_of(package) : APP_CLOSED };
		if (app.kind >= APP_PROFILEABLE && (app.package = arena_copy_text(arena, package)))
			(void)VEC_PUSH(apps, app);
	}
	VEC_SORT(apps, by_package);
}

/* Returns the number that was typed, or 0 for none. */
static size_t ask_number(size_t count)
{
	for (char typed[32];;) {
		fputs("Type an app's number, or only Enter for none: ", stderr);
		ssize_t got = read(STDIN_FILENO, typed, sizeof(typed) - 1);
		if (got <= 0)
			return 0;
		typed[got] = '\0';
		char *end;
		size_t number = strtoul(typed, &end, 10);
		if (number <= count && *end == '\n')
			return number;
	}
}

char *app_list_offer(const struct options *options)
{
	if (!options->lacks_target || !system_is_android())
		return NULL;
	SCOPED(arena_free) struct arena arena = { 0 };
	SCOPED_VEC app_list apps = { 0 };
	find_apps(&arena, &apps);
	if (!apps.count) {
		warn("no app is debuggable or known to be profileable; see lanetop-adb(1)");
		return NULL;
	}
	warn("these apps can be profiled with --app:");
	for (size_t i = 0; i < apps.count; i++)
		fprintf(stderr, "%3zu  %-11s  %s\n", i + 1,
			apps.items[i].kind == APP_DEBUGGABLE ? "debuggable" : "profileable",
			apps.items[i].package);
	size_t number = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? ask_number(apps.count) : 0;
	return number ? strdup(apps.items[number - 1].package) : NULL;
}
