/* A GL driver compiles an edit itself. For Vulkan, we turn it into SPIR-V with Khronos's tools. */
#include "edits.h"

#include <fnmatch.h>

#include "base/frames/spirv.h"
#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"

#define HEX "[0-9a-f]"
#define ID_PATTERN "[gv][lk]-[a-z][a-z][a-z][a-z]-" HEX HEX HEX HEX HEX HEX HEX HEX

static void free_edit(struct shader_edit *edit)
{
	buffer_free(&edit->error);
	buffer_free(&edit->code);
}

void edits_free(struct edits *edits)
{
	VEC_EACH(edit, &edits->all)
		free_edit(edit);
	VEC_FREE(&edits->all);
}

/* If the tool fails, sets the error to what it printed. */
static bool run_tool(const char *const *words, const char *package, struct buffer *error)
{
	int status = spawn_ask(words, error);
	if (!status)
		buffer_truncate(error, 0);
	else if (status == SPAWN_NOT_FOUND)
		buffer_printf(error, "%s is not installed; it is in the package %s", words[0],
			      package);
	else if (!error->size)
		buffer_printf(error, "%s failed with status %d", words[0], status);
	return !status;
}

/* The file may hold GLSL, SPIR-V, or SPIR-V's assembly language. */
static void compile(struct shader_edit *edit, const char *path)
{
	SCOPED(file_close) int fd = file_open_scratch();
	const char *output = FORMAT_PATH("/proc/%d/fd/%d", getpid(), fd);
	const char *input = FORMAT_PATH("%s%s", *path == '/' ? "" : "./", path);
	const char *stage = FORMAT_PATH("%.4s", edit->order.shader.text + strlen("vk-"));
	bool is_assembly = strstr(buffer_text(&edit->code), "OpEntryPoint");
	const char *const assembler[] = { "spirv-as", "--target-env", "spv1.0", "-o",
					  output,     input,          NULL };
	const char *const compiler[] = {
		"glslangValidator", "--quiet", "-V", "-S", stage, "-o", output, input, NULL
	};
	if (!spirv_open(edit->code.data, edit->code.size).count) {
		if (!run_tool(is_assembly ? assembler : compiler,
			      is_assembly ? "spirv-tools" : "glslang-tools", &edit->error))
			return;
		buffer_truncate(&edit->code, 0);
		if (file_read(AT_FDCWD, output, LARGEST_SHADER_BYTES, &edit->code) != 0)
			buffer_add_text(
				&edit->error,
				"the compiled shader could not be read, or is larger than 4M");
		if (!is_assembly)
			return;
		input = output;
	}
	/* A driver may crash on invalid code, and only the GLSL compiler is sure to write none. */
	run_tool((const char *const[]){ "spirv-val", input, NULL }, "spirv-tools", &edit->error);
}

static struct shader_edit *find(const struct edits *edits, const struct shader_id *shader)
{
	VEC_EACH(edit, &edits->all)
		if (strcmp(edit->order.shader.text, shader->text) == 0)
			return edit;
	return NULL;
}

static int load(struct edits *next, const struct edits *earlier, const struct lanetop_host *host,
		const char *entry)
{
	struct shader_edit edit = { .named_by = hash_text(0, entry) };
	struct shader_id *shader = &edit.order.shader;
	text_copy_until(shader->text, sizeof(shader->text), entry, "=");
	if (fnmatch(ID_PATTERN, shader->text, 0) != 0 || entry[strlen(shader->text)] != '=')
		return host_fail(host, -EDOM,
				 "'%s' is not ID=FILE, with an id such as gl-frag-0a1b2c3d; the "
				 "view shaders lists the ids",
				 entry);
	if (find(next, shader) || next->all.count == MOST_REPLACEMENTS)
		return host_fail(host, -EDOM,
				 "%s is replaced twice, or over %d shaders are replaced",
				 shader->text, MOST_REPLACEMENTS);
	const char *path = entry + strlen(shader->text) + 1;
	const struct shader_edit *before = find(earlier, shader);
	int err = 0;
	if (before && before->named_by == edit.named_by) {
		edit.number = before->number;
		edit.is_reported = before->is_reported;
		buffer_add_text(&edit.error, buffer_text(&before->error));
	} else if ((err = file_read(AT_FDCWD, path, LARGEST_SHADER_BYTES, &edit.code)) == 0) {
		edit.order.edit = edit.number = ++next->last_number;
		if (text_starts_with(shader->text, "vk-"))
			compile(&edit, path);
		else if (strlen(buffer_text(&edit.code)) != edit.code.size)
			buffer_add_text(&edit.error,
					"the file has a NUL byte, so it is not GLSL in UTF-8");
	}
	if (!edit.order.edit || edit.error.size) {
		edit.order.edit = before ? before->order.edit : 0;
		buffer_truncate(&edit.code, 0);
		buffer_add(&edit.code, before ? before->code.data : NULL,
			   before ? before->code.size : 0);
	}
	edit.order.size_bytes = (uint32_t)edit.code.size;
	if (!err && !edit.code.failed && VEC_PUSH(&next->all, edit))
		return 0;
	free_edit(&edit);
	return err ? host_fail(host, -EDOM, "cannot read the shader %s: %s", path, strerror(-err))
		   : -ENOMEM;
}

int edits_load(struct edits *edits, const struct lanetop_host *host, const char *list)
{
	struct edits next = { .last_number = edits->last_number };
	int err = 0;
	for (char entry[PATH_MAX]; !err && text_split(&list, ";", entry, sizeof(entry));)
		err = load(&next, edits, host, entry);
	edits_free(err ? &next : edits);
	if (!err)
		*edits = next;
	return err;
}

uint32_t edits_write_orders(const struct edits *edits, struct buffer *out)
{
	uint32_t count = 0;
	VEC_EACH(edit, &edits->all)
		if (edit->order.edit) {
			buffer_add(out, &edit->order, sizeof(edit->order));
			buffer_add(out, edit->code.data, edit->code.size);
			count++;
		}
	return count;
}

uint32_t edits_track(const struct lanetop_host *host, uint32_t process)
{
	return DECLARE_TRACK(host, LANETOP_TRACK_INSTANTS, "shader edits",
			     .role = LANETOP_ROLE_REPLACEMENT, .task = process);
}

void edits_report(struct edits *edits, const struct lanetop_host *host, int64_t now_ns)
{
	VEC_EACH(edit, &edits->all) {
		if (edit->is_reported)
			continue;
		SCOPED(buffer_free) struct buffer part = { 0 };
		replacement_part(&part, edit->number, &edit->order.shader, "waiting",
				 edit->error.size ? edit->error.data : NULL);
		EMIT_RECORD(host, LANETOP_RECORD_INSTANT, edits_track(host, 0), now_ns,
			    .label = host->intern(host, buffer_text(&part)));
		edit->is_reported = true;
	}
}
