#ifndef CONFIG_CHECK_H
#define CONFIG_CHECK_H

#include "config/config.h"

/* Checks an entry's section, key and value, and rewrites the value in its usual form. */
int check_entry(struct config *config, struct entry *entry, struct error *error);
/* Takes the buffer's text as the entry's value. */
int check_replace_value(struct entry *entry, struct buffer *value, struct error *error);

#endif
