/* The list of all actions, with their keys, which the user searches by typing. */
#pragma once

#include "tui/widgets/list.h"
#include "tui/widgets/ui.h"

/*
 * Returns the action in a row of the list, or ACTION_COUNT past its end. The list has the actions
 * whose description, name or keys contain every word that was typed.
 */
enum action action_list_at(const struct keymap *keymap, const char *typed, int row);
/* The list's first row is the area's second. */
void action_list_draw(struct ui *ui, const char *typed, struct list *list, struct rect area);
