
#include "query/stacks/naming_notes.h"
#include "base/text.h"
#include "query/stacks/stripped_note.h"
#include "query/stacks/unsampled.h"

/* In place of a build id, the module of a JIT has the name of its runtime and its pid. */
static void note_jit(const struct store *store, uint32_t module, struct table *table)
{
	const char *description = store_string(store, store_module(store, module).build_id);
	const char *pid = description + strcspn(description, " ");
	if (text_starts_with(description, "jitdump "))
		table_note(
			table,
			"Some generated code has no names, because the jitdump file of process%s "
			"does not list it; a runtime may hold its last records back until it "
			"exits.",
			pid);
	else if (text_starts_with(description, "java "))
		table_note(table,
			   "Java methods have no names until the JVM writes its map: run `jcmd%s "
			   "Compiler.perfmap`, or start it with `-XX:+UnlockDiagnosticVMOptions "
			   "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer`.",
			   pid);
	else if (text_starts_with(description, "node "))
		table_note(table, "Some JavaScript functions or regular expressions have no names: "
				  "start node with "
				  "`--perf-basic-prof --interpreted-frames-native-stack`.");
	else
		table_note(table,
			   "Generated code has no names until its runtime lists it in "
			   "/tmp/perf-%s.map, or in a jitdump file.",
			   pid + (*pid != '\0'));
}

static void note_unnamed(const struct stack_reader *reader, struct table *table)
{
	const struct store *store = reader->store;
	SCOPED(map_free) struct map samples = { 0 };
	uint64_t enough = (uint64_t)reader->profile.samples / 20;
	VEC_EACH(weighed, &reader->profile.stacks)
		for (struct node node = store_node(store, weighed->stack); node.location;
		     node = store_node(store, node.parent)) {
			struct location location = store_location(store, node.location);
			if (location.traits.kind != FRAME_JIT &&
			    location.traits.kind != FRAME_INTERPRETED)
				continue;
			bool lacks_name =
				location.traits.kind == FRAME_JIT && location.traits.is_unnamed;
			struct map_slot *slot =
				lacks_name ? map_insert(&samples, location.module) : NULL;
			if (slot && (slot->number += (uint64_t)weighed->samples) > enough)
				note_jit(store, location.module, table);
			break;
		}
}

static void note_python(const struct stack_reader *reader, struct table *table)
{
	VEC_EACH(function, &reader->functions) {
		const char *version = strstr(text_base_name(function->dso_path), "python3.");
		if (version && strcmp(function->symbol, "_PyEval_EvalFrameDefault") == 0 &&
		    strtol(version + strlen("python3."), NULL, 10) >= 12 && !reader->has_jit &&
		    !reader->store->has_managed_code)
			table_note(table, "Python functions are not shown, only the interpreter's: "
					  "start it with `python3 -X perf`.");
	}
}

static void add_note(void *table, const char *note)
{
	table_note((struct table *)table, "%s", note);
}

void stack_reader_add_notes(const struct stack_reader *reader, struct table *table)
{
	profile_add_notes(reader->store, reader->query, &reader->profile, table);
	profile_note_unsampled(&reader->profile, table);
	if (reader->has_jit)
		note_unnamed(reader, table);
	note_python(reader, table);
	if (!reader->query->sources)
		return;
	const char *advice = stripped_note_find(reader->store, reader->query, &reader->profile);
	if (advice)
		add_note(table, advice);
	sources_visit_notes(reader->query->sources, add_note, table);
}
