/*
 * Each edit is a new file, which stays after the run, because it is the user's work. The screen
 * knows no plugin by its name, so it looks for one with an option named "replace_shader".
 */
#include "tui/editing.h"

#include "base/system.h"
#include "base/text.h"

#define LARGEST_TEXT (16 * MIB)

/* Copies the list without the entry for this shader. That entry's file goes to `earlier`. */
static void split_list(const char *list, const char *id, struct buffer *others, char *earlier)
{
	for (char entry[PATH_MAX]; text_split(&list, ";", entry, sizeof(entry));)
		if (text_starts_with(entry, id) && entry[strlen(id)] == '=')
			text_copy(earlier, PATH_MAX, entry + strlen(id) + 1);
		else
			buffer_printf(others, "%s;", entry);
}

/* An editor knows the language by the ending, which is the stage in the shader's id. */
static int write_new_file(const char *id, const struct buffer *text, char *path)
{
	const char *folder = getenv("TMPDIR");
	if (strlen(id) < strlen("gl-frag-") ||
	    id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")])
		return -EINVAL;
	text_format(path, PATH_MAX, "%s/%s-XXXXXX.%.4s", folder && *folder ? folder : "/tmp", id,
		    id + strlen("gl-"));
	SCOPED(file_close) int fd = mkostemps(path, strlen(".frag"), O_CLOEXEC);
	return fd < 0 ? error_code() : file_write_all(fd, text->data, text->size);
}

bool editing_run(struct session *session, struct ui *ui, struct terminal *terminal,
		 struct shader_text shader)
{
	struct plugin *plugin = NULL;
	const struct lanetop_option *option =
		session_find_option(session, "replace_shader", &plugin);
	const char *problem =
		!option || !session_plugin_is_on(session, plugin)
			? "A shader can be edited only while its program runs."
		: !shader.id ? "Choose a draw or a shader in a snapshot first."
		: !shader.source
			? "This shader has no text to edit. For Vulkan, install spirv-cross."
			: NULL;
	if (problem) {
		ui_warn(ui, "%s", problem);
		return false;
	}
	SCOPED(buffer_free) struct buffer list = { 0 };
	SCOPED(buffer_free) struct buffer before = { 0 };
	SCOPED(buffer_free) struct buffer after = { 0 };
	char path[PATH_MAX] = "";
	split_list(session_option(session, plugin, option), shader.id, &list, path);
	if (file_read(AT_FDCWD, path, LARGEST_TEXT, &before) != 0 ||
	    strlen(buffer_text(&before)) != before.size) {
		buffer_truncate(&before, 0);
		buffer_add_text(&before, shader.source);
	}
	int err = write_new_file(shader.id, &before, path);
	if (err) {
		ui_warn(ui, "Cannot write a file for the editor: %s; set TMPDIR.", strerror(-err));
		return false;
	}
	int status = terminal_run(
		terminal,
		(const char *const[]){ "sh", "-c", "${EDITOR:-${VISUAL:-vi}} \"$0\" </dev/tty",
				       path, NULL });
	bool is_same = file_read(AT_FDCWD, path, LARGEST_TEXT, &after) == 0 &&
		       after.size == before.size &&
		       strcmp(buffer_text(&after), buffer_text(&before)) == 0;
	struct error error;
	buffer_printf(&list, "%s=%s", shader.id, path);
	if (is_same)
		unlink(path);
	if (status && is_same)
		ui_warn(ui, "The editor failed with status %d; set EDITOR.", status);
	else if (is_same)
		ui_inform(ui, "The shader was not changed.");
	else if (status)
		ui_warn(ui, "The editor failed with status %d, so %s is not used.", status, path);
	else if ((err = session_set_option(session, plugin, option, buffer_text(&list), &error)))
		ui_warn(ui, "The edit in %s is not used: %s.", path, error.text);
	else
		ui_inform(ui, "The edit is saved as %s.", path);
	return !status && !is_same && !err;
}
