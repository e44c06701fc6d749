/* The line that the user types on. */
#include <curses.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"
#include "tui/screen.h"

#define CONTROL(letter) ((letter)&0x1f)

void prompt_open(struct screen *screen, struct prompt prompt, const char *text)
{
	text_copy(prompt.text, sizeof(prompt.text), text);
	screen->prompt = prompt;
}

static void edit(char *text, size_t text_bytes, int key)
{
	size_t length = strlen(text);
	if (key == CONTROL('U')) {
		length = 0;
	} else if (key == FUNCTION_KEY(KEY_BACKSPACE)) {
		while (length && (text[--length] & 0xc0) == 0x80)
			;
	} else if (key < FUNCTION_KEY(0) && !text_is_control((uint32_t)key) &&
		   length + MB_LEN_MAX < text_bytes) {
		size_t added = wcrtomb(text + length, key, &(mbstate_t){ 0 });
		length += added == (size_t)-1 ? 0 : added;
	}
	text[length] = '\0';
}

void prompt_take_key(struct screen *screen, int key)
{
	struct prompt *prompt = &screen->prompt;
	bool cancels = key == KEY_ESCAPE || key == CONTROL('C') ||
		       (key == FUNCTION_KEY(KEY_BACKSPACE) && !prompt->text[0]);
	if (cancels || key == '\r') {
		prompt->label = NULL;
		prompt->ended(screen, cancels ? NULL : prompt->text);
		return;
	}
	edit(prompt->text, sizeof(prompt->text), key);
	if (prompt->changed)
		prompt->changed(screen, prompt->text);
}

void prompt_draw(struct screen *screen, struct pen pen)
{
	const char *text = screen->prompt.text;
	pen_printf(&pen, ACCENT | BOLD, " %s: ", screen->prompt.label);
	while (*text && canvas_width(&screen->canvas, text) >= pen_room(&pen))
		text_next(&text);
	pen_put(&pen, screen->message.text[0] ? BAD : PLAIN, text);
	pen_put(&pen, SOLID, " ");
	pen_put_last(&pen, DIM, "  Enter keeps it, Esc drops it ");
}
