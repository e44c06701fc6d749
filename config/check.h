/* Checks each setting against the options that lanetop and its plugins declare. */
#pragma once

#include "config/config.h"

/* Checks an entry's section, key and value, and rewrites the value in its canonical form. */
int check_entry(struct config *config, struct entry *entry, struct error *error);
