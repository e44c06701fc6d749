/*
 * Lists every action that a key can trigger. The key bindings, the [keys] settings, the help screen
 * and the bar of function keys are all generated from this one table.
 */
#pragma once

#include <lanetop/plugin.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/units.h"

/*
 * Each entry has the action's constant, the name of its setting, its default keys and its help
 * text.
 */
#define ACTIONS(X)                                                                           \
	X(LEFT, "left", "Left h", "Cursor left; in a pane, the previous column")             \
	X(RIGHT, "right", "Right l", "Cursor right; in a pane, the next column")             \
	X(PAN_LEFT, "pan_left", "a", "Pan left by half a screen")                            \
	X(PAN_RIGHT, "pan_right", "d", "Pan right by half a screen")                         \
	X(ZOOM_IN, "zoom_in", "F8 w", "Zoom in at the cursor")                               \
	X(ZOOM_OUT, "zoom_out", "F7 s", "Zoom out")                                          \
	X(FIT_RANGE, "fit_range", "f", "Zoom to the selected range")                         \
	X(FIT_ALL, "fit_all", "0", "Zoom to the whole run")                                  \
	X(RANGE, "range", "v", "Start a range at the cursor, or end it")                     \
	X(RANGE_SLICE, "range_slice", "r", "Select the slice under the cursor")              \
	X(BASELINE, "baseline", "b", "Set or clear the baseline to compare with")            \
	X(PREVIOUS_EVENT, "previous_event", ",", "Go to the lane's previous event")          \
	X(NEXT_EVENT, "next_event", ".", "Go to the lane's next event")                      \
	X(WAKER, "waker", "[", "Go to the thread that woke this one")                        \
	X(WOKEN, "woken", "]", "Go to a thread that this one woke")                          \
	X(PAUSE, "pause", "F9 z", "Pause the view, or go back to live")                      \
	X(UP, "up", "Up k", "Previous row")                                                  \
	X(DOWN, "down", "Down j", "Next row")                                                \
	X(PAGE_UP, "page_up", "PgUp", "Previous page")                                       \
	X(PAGE_DOWN, "page_down", "PgDn", "Next page")                                       \
	X(FIRST, "first", "Home g", "First row")                                             \
	X(LAST, "last", "End G", "Last row")                                                 \
	X(EXPAND, "expand", "+ =", "Unfold the current row")                                 \
	X(COLLAPSE, "collapse", "-", "Fold the current row")                                 \
	X(TOGGLE_ALL, "toggle_all", "*", "Fold or unfold all rows")                          \
	X(TAG, "tag", "Space", "Tag a lane; panes then show tagged lanes")                   \
	X(UNTAG_ALL, "untag_all", "U", "Remove all tags")                                    \
	X(PIN, "pin", "p", "Pin the lane to the top")                                        \
	X(FIND, "find", "F3 / Ctrl-F", "Find a row")                                         \
	X(FIND_NEXT, "find_next", "n", "Next match")                                         \
	X(FIND_PREVIOUS, "find_previous", "N", "Previous match")                             \
	X(FILTER, "filter", "F4 \\", "Show only the rows that match")                        \
	X(UNDO, "undo", "u", "Undo the last filter")                                         \
	X(FOCUS, "focus", "Tab", "Switch between the lanes and the pane")                    \
	X(ENTER, "enter", "Enter", "Open the current row, or show Details")                  \
	X(BACK, "back", "Esc Backspace", "Go back one step, or clear the range")             \
	X(TREE, "tree", "F5 t", "Show the pane's next table or tree")                        \
	X(GROUP, "group", "m", "Group by function, module, thread, process")                 \
	X(OFF_CPU, "off_cpu", "x", "Show stacks on the CPU, off it, or both")                \
	X(RUNTIME_FRAMES, "runtime_frames", "J", "Show or hide an interpreter's own frames") \
	X(NARROW, "narrow", "F", "Keep only the stacks with this function")                  \
	X(CALLS, "calls", "C", "Show the function's callers and callees")                    \
	X(SOURCE, "source", "c", "Show its source, with each line's share")                  \
	X(ASSEMBLY, "assembly", "A", "Show its instructions, with each one's share")         \
	X(HOTTEST, "hottest", "i", "Go to the hottest instruction, then the next")           \
	X(PROBE, "probe", "T", "Time each of its calls, or stop that")                       \
	X(EDIT_SHADER, "edit_shader", "E", "Edit the draw's shader in the running program")  \
	X(NEXT_PICTURE, "next_picture", "V", "Show the draw's next texture, or its target")  \
	X(NEXT_LEVEL, "next_level", "M", "Show the texture's next mip level")                \
	X(SORT, "sort", "F6 >", "Sort by the next column")                                   \
	X(INVERT, "invert", "I", "Reverse the sort order")                                   \
	X(PREVIOUS_VIEW, "previous_view", "H", "Previous view of this tab")                  \
	X(NEXT_VIEW, "next_view", "L", "Next view of this tab")                              \
	X(PREVIOUS_TAB, "previous_tab", "{", "Previous tab")                                 \
	X(NEXT_TAB, "next_tab", "}", "Next tab")                                             \
	X(TAB_1, "tab_1", "1", "Open the Findings tab")                                      \
	X(TAB_2, "tab_2", "2", "Open the Functions tab")                                     \
	X(TAB_3, "tab_3", "3", "Open the Flame tab")                                         \
	X(TAB_4, "tab_4", "4", "Open the Threads tab")                                       \
	X(TAB_5, "tab_5", "5", "Open the Waits tab")                                         \
	X(TAB_6, "tab_6", "6", "Open the Processes tab")                                     \
	X(TAB_7, "tab_7", "7", "Open the Counters tab")                                      \
	X(TAB_8, "tab_8", "8", "Open the Graphics tab")                                      \
	X(TAB_9, "tab_9", "9", "Open the Details tab")                                       \
	X(NOTES, "notes", "!", "Show what was lost, estimated or refused")                   \
	X(MAXIMISE, "maximise", "O", "Maximise the lanes or the pane")                       \
	X(DIVIDER_UP, "divider_up", "(", "Move the divider up")                              \
	X(DIVIDER_DOWN, "divider_down", ")", "Move the divider down")                        \
	X(METERS, "meters", "#", "Hide or show the meters")                                  \
	X(COLLECT, "collect", "R", "Pause or resume collection")                             \
	X(SIGNAL, "signal", "X", "Send a signal to the process, as kill does")               \
	X(SNAPSHOT, "snapshot", "K", "Take a snapshot of the next frame")                    \
	X(PTRACE, "ptrace", "P", "Sample with ptrace if perf is not allowed")                \
	X(SYMBOLS, "symbols", "Y", "Set the folders for symbols and source")                 \
	X(SAVE, "save", "S", "Save what is in memory as a recording")                        \
	X(EXPORT, "export", "e", "Export the range, or the pane's table")                    \
	X(HELP, "help", "F1 ?", "Show this help")                                            \
	X(ALL_ACTIONS, "all_actions", ":", "Search all actions")                             \
	X(SETUP, "setup", "F2 o", "Choose an analysis, or set up the plugins")               \
	X(REDRAW, "redraw", "Ctrl-L", "Redraw the screen")                                   \
	X(SUSPEND, "suspend", "Ctrl-Z", "Suspend lanetop")                                   \
	X(QUIT, "quit", "F10 q Ctrl-C", "Quit, and end a launched command")

#define ACTION_CONSTANT(constant, ...) ACTION_##constant,
enum action {
	ACTIONS(ACTION_CONSTANT) ACTION_COUNT
};

/* Each action's setting in the [keys] section. The option's fallback holds the default keys. */
extern const struct lanetop_option action_options[ACTION_COUNT];

/* Checks a list of key names, and appends the list to `usual` in the standard spelling. */
int keys_check(const char *value, struct buffer *usual, struct error *error);

/*
 * An ordinary key is represented by its Unicode code point. The key codes of curses are moved above
 * all code points, so that the two cannot be confused.
 */
#define FUNCTION_KEY(code) (0x200000 + (code))
#define KEY_ESCAPE 27

struct keymap {
	struct map actions;       /* Maps a key to 1 + its action. */
	const char *const *bound; /* For each action, the list of its keys' names. */
};

/*
 * `bound` must outlive the keymap. If the user has bound a key that another action has by default,
 * the user's choice wins.
 */
void keymap_build(struct keymap *keymap, const char *const *bound);
/* Returns ACTION_COUNT if the key is not bound to an action. */
enum action keymap_action(const struct keymap *keymap, int key);
/* Returns the names of the keys that trigger an action, or only the shortest of these names. */
struct label keymap_keys(const struct keymap *keymap, enum action action, bool only_shortest);
