/* Says why functions have no names, and what gives them some. */
#include <stdlib.h>

#include "base/text.h"
#include "query/stacks/stack_reader.h"

/* A JIT's module has its runtime and its pid in place of a build id. */
static void note_jit(const char *description, struct table *table)
{
	const char *pid = description + strcspn(description, " ");
	if (strncmp(description, "java ", strlen("java ")) == 0)
		table_note(table,
			   "Java methods have no names until the JVM writes its map: run `jcmd%s "
			   "Compiler.perfmap`, or start it with `-XX:+UnlockDiagnosticVMOptions "
			   "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer`.",
			   pid);
	else if (strncmp(description, "node ", strlen("node ")) == 0)
		table_note(table, "JavaScript functions have no names: start node with "
				  "`--perf-basic-prof --interpreted-frames-native-stack`.");
	else
		table_note(table,
			   "Generated code has no names until its runtime lists it in "
			   "/tmp/perf-%s.map.",
			   pid + (*pid != '\0'));
}

static void note_unnamed(const struct frames *frames, const struct profile *profile,
			 struct table *table)
{
	const struct store *store = frames->store;
	struct map samples = { 0 };
	VEC_EACH(weighed, &profile->stacks)
		for (struct node node = store_node(store, weighed->stack); node.location;
		     node = store_node(store, node.parent)) {
			struct location location = store_location(store, node.location);
			if (strcmp(store_module_path(store, location.module), "[jit]") != 0)
				continue;
			struct map_slot *slot =
				frames_is_unnamed("[jit]", store_string(store, location.name))
					? map_insert(&samples, location.module)
					: NULL;
			if (slot && (slot->number += (uint64_t)weighed->samples) * 20 >
					    (uint64_t)profile->samples)
				note_jit(
					store_string(store,
						     store_module(store, location.module).build_id),
					table);
			break;
		}
	map_free(&samples);
}

static void note_python(const struct frames *frames, struct table *table)
{
	VEC_EACH(function, &frames->functions) {
		const char *version = strstr(text_base_name(function->dso_path), "python3.");
		if (version && strcmp(function->symbol, "_PyEval_EvalFrameDefault") == 0 &&
		    strtol(version + strlen("python3."), NULL, 10) >= 12 && !frames->has_jit)
			table_note(table, "Python functions are not shown, only the interpreter's: "
					  "start it with `python3 -X perf`.");
	}
}

static void add_note(void *table, const char *note)
{
	table_note(table, "%s", note);
}

void frames_add_notes(const struct frames *frames, const struct profile *profile,
		      struct table *table)
{
	profile_add_notes(frames->store, frames->query, profile, table);
	if (frames->has_jit)
		note_unnamed(frames, profile, table);
	note_python(frames, table);
	if (frames->query->sources)
		sources_visit_notes(frames->query->sources, add_note, table);
}
