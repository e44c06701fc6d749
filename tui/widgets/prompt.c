/* Edits and draws the text of a prompt. */
#include "tui/widgets/prompt.h"

#include <curses.h>
#include <dirent.h>
#include <wchar.h>

#include "base/system.h"
#include "base/text.h"
#include "tui/terminal/actions.h"

#define CONTROL(letter) ((letter)&0x1f)

void prompt_open(struct prompt *prompt, struct prompt settings, const char *text)
{
	/* The text may be that of the prompt itself. */
	text_copy(settings.text, sizeof(settings.text), text);
	*prompt = settings;
}

static void edit(char *text, size_t text_bytes, int key)
{
	size_t length = strlen(text);
	if (key == CONTROL('U')) {
		length = 0;
	} else if (key == FUNCTION_KEY(KEY_BACKSPACE)) {
		/* This removes all the bytes of the last UTF-8 character. */
		while (length && (text[--length] & 0xc0) == 0x80)
			;
	} else if (key < FUNCTION_KEY(0) && !text_is_control((uint32_t)key) &&
		   length + MB_LEN_MAX < text_bytes) {
		size_t added = wcrtomb(text + length, key, &(mbstate_t){ 0 });
		length += added == (size_t)-1 ? 0 : added;
	}
	text[length] = '\0';
}

void prompt_expand_path(const char *typed, char path[PATH_MAX])
{
	const char *home = text_starts_with(typed, "~/") ? getenv("HOME") : NULL;
	snprintf(path, PATH_MAX, "%s%s", home ? home : "", typed + (home != NULL));
}

/* Extends the last path in the text by as much as all the paths that begin like it share. */
static void complete(struct prompt *prompt, struct error *message)
{
	bool wants_folder = prompt->completion == COMPLETES_FOLDERS;
	char *colon = wants_folder ? strrchr(prompt->text, ':') : NULL;
	char *typed = colon ? colon + 1 : prompt->text;
	char *start = typed + (text_base_name(typed) - typed);
	char path[PATH_MAX];
	prompt_expand_path(FORMAT_PATH("%.*s.", (int)(start - typed), typed), path);
	SCOPED(folder_close) DIR *folder = opendir(path);
	SCOPED(buffer_free) struct buffer all = { 0 };
	char shared[NAME_MAX + 2] = "";
	size_t count = 0;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct stat file;
		if (!text_starts_with(entry->d_name, start) || (entry->d_name[0] == '.' && !*start))
			continue;
		bool is_folder = fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 &&
				 S_ISDIR(file.st_mode);
		if (wants_folder && !is_folder)
			continue;
		const char *name = FORMAT_PATH("%s%s", entry->d_name, is_folder ? "/" : "");
		size_t same = 0;
		while (shared[same] && shared[same] == name[same])
			same++;
		text_copy(shared, count++ ? same + 1 : sizeof(shared), name);
		buffer_printf(&all, "%s  ", name);
	}
	if (count)
		text_copy(start, sizeof(prompt->text) - (size_t)(start - prompt->text), shared);
	if (count != 1)
		error_format(message, "%s",
			     count ? buffer_text(&all) : "Nothing begins like this.");
}

void prompt_take_key(struct prompt *prompt, int key, struct error *message)
{
	bool is_answer = prompt->is_question;
	if (is_answer)
		prompt->label = NULL;
	if ((prompt->on_key && prompt->on_key(prompt->user, key)) || is_answer)
		return;
	if (key == '\t' && prompt->completion)
		complete(prompt, message);
	bool cancels = key == KEY_ESCAPE || key == CONTROL('C') ||
		       (key == FUNCTION_KEY(KEY_BACKSPACE) && !prompt->text[0]);
	if (cancels || key == '\r') {
		prompt->label = NULL;
		prompt->on_text(prompt->user, cancels ? NULL : prompt->text);
		return;
	}
	edit(prompt->text, sizeof(prompt->text), key);
	if (prompt->is_incremental)
		prompt->on_text(prompt->user, prompt->text);
}

void prompt_draw(const struct prompt *prompt, struct pen pen)
{
	const char *text = prompt->text;
	pen_printf(&pen, ACCENT | BOLD, " %s: ", prompt->label);
	while (*text && canvas_width(pen.canvas, text) >= pen_room(&pen))
		text_next(&text);
	pen_put(&pen, PLAIN, text);
	pen_put(&pen, SOLID, " ");
	pen_put_right(&pen, DIM,
		      prompt->completion ? "  Tab completes, Enter accepts, Esc cancels "
					 : "  Enter accepts, Esc cancels ");
}
