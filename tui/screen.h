/* The state of the screen, and the parts that draw and change it. [main thread] */
#ifndef TUI_SCREEN_H
#define TUI_SCREEN_H

#include "tui/lanes/lanes.h"
#include "tui/pane_host.h"
#include "tui/state/viewport.h"
#include "tui/terminal/terminal.h"
#include "tui/tui.h"
#include "tui/widgets/layout.h"

/* A line that is being typed. It takes every key literally. */
struct prompt {
	const char *label; /* NULL if none is open */
	char text[1024];
	/* Optional: after each key. */
	void (*changed)(struct screen *screen, const char *text);
	/* At Enter, or with NULL at Esc. */
	void (*ended)(struct screen *screen, const char *text);
};

/* Takes the place of the lanes and the pane. It is drawn and run without the store's lock. */
struct overlay {
	void (*draw)(struct screen *screen, struct rect area);
	void (*act)(struct screen *screen, enum action action);
};

struct setup;

struct screen {
	const struct tui_options *options;
	struct store *store;
	struct terminal terminal;
	struct canvas canvas;
	struct keymap keymap;
	struct layout_preferences preferences;
	struct layout layout;
	struct viewport view;
	struct lanes lanes;
	struct panes panes;
	struct prompt prompt;
	const struct overlay *overlay;
	struct list overlay_list;
	struct setup *setup;

	struct span baseline; /* what the panes compare against; empty for nothing */
	char found[TYPED_BYTES];
	struct error message; /* on the status line until the next key or click */
	bool message_is_bad;
	int press_column;         /* where a drag began, or -1 */
	enum run_state run_state; /* as last drawn */
	bool quit;
};

/* Takes the store's lock, and brings the layout, the viewport and the lanes up to date. */
void screen_lock(struct screen *screen);
void screen_unlock(struct screen *screen);
/* Brings the pane's answer up to date, if that is quick. [holds the read lock] */
void screen_ask(struct screen *screen);
void screen_say(struct screen *screen, bool bad, const char *format, ...) PRINTF_LIKE(3);
/* The easiest key for an action, for hints. */
struct label screen_key(const struct screen *screen, enum action action);

/* dispatch.c and mouse.c */
void screen_take_input(struct screen *screen, struct input input);
void screen_act(struct screen *screen, enum action action);
void mouse_take(struct screen *screen, struct input input);

/* header.c and footer.c [holds the read lock] */
void header_draw(struct screen *screen);
void footer_draw(struct screen *screen);
/* The action of the F-key at a column of the bar, or ACTION_COUNT. */
enum action footer_action_at(struct screen *screen, int x);

/* prompt.c */
void prompt_open(struct screen *screen, struct prompt prompt, const char *text);
void prompt_take_key(struct screen *screen, int key);
void prompt_draw(struct screen *screen, struct pen pen);

/* save.c */
void save_begin(struct screen *screen);
void export_begin(struct screen *screen);

/* help.c and setup.c */
extern const struct overlay overlay_help, overlay_setup;
bool setup_offers_ptrace(struct screen *screen);
void setup_use_ptrace(struct screen *screen);
void setup_free(struct setup *setup);

#endif
