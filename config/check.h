/* Checks each setting against the options that lanetop and its plugins declare. */
#ifndef CONFIG_CHECK_H
#define CONFIG_CHECK_H

#include "config/config.h"

/* Checks an entry's section, key and value, and rewrites the value in its canonical form. */
int check_entry(struct config *config, struct entry *entry, struct error *error);

#endif
