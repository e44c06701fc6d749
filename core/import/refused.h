/* The formats that lanetop knows by their first bytes, but does not read. */
#pragma once

#include "binary/bytes.h"

/* Gives the name of the format and what to do, or NULL. */
const char *refused_format(struct bytes head);
