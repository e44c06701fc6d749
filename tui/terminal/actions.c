/* Parses the names of keys, and maps keys to actions. */
#include "tui/terminal/actions.h"

#include <curses.h>

#include "base/text.h"

#define ACTION_OPTION(constant, name, keys, help) \
	{ sizeof(struct lanetop_option), LANETOP_OPTION_TEXT, name, keys, help, 0, 0, NULL },
const struct lanetop_option action_options[ACTION_COUNT] = { ACTIONS(ACTION_OPTION) };

static const struct {
	const char *name;
	int key;
} named_keys[] = {
	{ "Up", FUNCTION_KEY(KEY_UP) },
	{ "Down", FUNCTION_KEY(KEY_DOWN) },
	{ "Left", FUNCTION_KEY(KEY_LEFT) },
	{ "Right", FUNCTION_KEY(KEY_RIGHT) },
	{ "PgUp", FUNCTION_KEY(KEY_PPAGE) },
	{ "PgDn", FUNCTION_KEY(KEY_NPAGE) },
	{ "Home", FUNCTION_KEY(KEY_HOME) },
	{ "End", FUNCTION_KEY(KEY_END) },
	{ "Insert", FUNCTION_KEY(KEY_IC) },
	{ "Delete", FUNCTION_KEY(KEY_DC) },
	{ "Backspace", FUNCTION_KEY(KEY_BACKSPACE) },
	{ "Enter", '\r' },
	{ "Esc", KEY_ESCAPE },
	{ "Space", ' ' },
	{ "Tab", '\t' },
	{ "Semicolon", ';' },
	{ "Quote", '"' },
	{ "Apostrophe", '\'' },
};

/* Returns the key with this name, or -1. It also rewrites the name in the standard spelling. */
static int key_named(char *name)
{
	const char *rest = name;
	uint32_t character = text_next(&rest);
	int64_t number;
	if (!*rest && character != TEXT_INVALID && !text_is_control(character))
		return (int)character;
	for (size_t i = 0; i < COUNT_OF(named_keys); i++)
		if (strcasecmp(named_keys[i].name, name) == 0) {
			text_copy(name, strlen(name) + 1, named_keys[i].name);
			return named_keys[i].key;
		}
	if (toupper((unsigned char)name[0]) == 'F' && parse_integer(name + 1, &number) &&
	    number >= 1 && number <= 24) {
		name[0] = 'F';
		return FUNCTION_KEY(KEY_F((int)number));
	}
	size_t prefix = strlen("Ctrl-");
	if (strncasecmp(name, "Ctrl-", prefix) != 0 || !isalpha((unsigned char)name[prefix]) ||
	    name[prefix + 1])
		return -1;
	memcpy(name, "Ctrl-", prefix);
	name[prefix] = (char)toupper((unsigned char)name[prefix]);
	return name[prefix] & 0x1f;
}

int keys_check(const char *value, struct buffer *usual, struct error *error)
{
	char name[32];
	while (text_split(&value, " \t", name, sizeof(name))) {
		if (key_named(name) < 0)
			return error_set(error, -EUSAGE,
					 "no key is named '%s'; write keys such as w F8 Ctrl-L "
					 "PgUp Space, separated by spaces",
					 name);
		buffer_printf(usual, "%s%s", usual->size ? " " : "", name);
	}
	return 0;
}

void keymap_build(struct keymap *keymap, const char *const *bound)
{
	keymap->bound = bound;
	/* The default bindings are entered first, so that the user's own can replace them. */
	for (int is_custom = 0; is_custom <= 1; is_custom++)
		for (enum action action = 0; action < ACTION_COUNT; action++) {
			char name[32];
			const char *list = keymap->bound[action];
			if (is_custom != (strcmp(list, action_options[action].fallback) != 0))
				continue;
			while (text_split(&list, " ", name, sizeof(name)))
				map_set_number(&keymap->actions, (uint32_t)key_named(name),
					       action + 1U);
		}
}

enum action keymap_action(const struct keymap *keymap, int key)
{
	uint64_t found = map_number(&keymap->actions, (uint32_t)key);
	return found ? (enum action)(found - 1) : ACTION_COUNT;
}

struct label keymap_keys(const struct keymap *keymap, enum action action, bool only_shortest)
{
	struct label keys = { "" };
	char name[32];
	for (const char *list = keymap->bound[action];
	     text_split(&list, " ", name, sizeof(name));) {
		size_t length = strlen(keys.text);
		if (keymap_action(keymap, key_named(name)) != action)
			continue;
		if (!only_shortest)
			snprintf(keys.text + length, sizeof(keys.text) - length, "%s%s",
				 length ? " " : "", name);
		else if (!length || strlen(name) < length)
			text_copy(keys.text, sizeof(keys.text), name);
	}
	return keys;
}
