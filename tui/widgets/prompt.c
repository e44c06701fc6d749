/* Edits and draws the text of a prompt. */
#include "tui/widgets/prompt.h"

#include <curses.h>
#include <wchar.h>

#include "base/text.h"
#include "tui/terminal/actions.h"

#define CONTROL(letter) ((letter)&0x1f)

void prompt_open(struct prompt *prompt, struct prompt settings, const char *text)
{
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

void prompt_take_key(struct prompt *prompt, int key)
{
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

void prompt_draw(const struct prompt *prompt, struct pen pen, unsigned text_style)
{
	const char *text = prompt->text;
	pen_printf(&pen, ACCENT | BOLD, " %s: ", prompt->label);
	while (*text && canvas_width(pen.canvas, text) >= pen_room(&pen))
		text_next(&text);
	pen_put(&pen, text_style, text);
	pen_put(&pen, SOLID, " ");
	pen_put_right(&pen, DIM, "  Enter accepts, Esc cancels ");
}
