/* Writes JSON strings, for the formats that are made of JSON. */
#pragma once

#include "query/table.h"

/*
 * Prints `before` as it is, and then the text as a JSON string. A byte that is not UTF-8 has no
 * form in JSON, so it becomes the four characters \xNN.
 */
void json_print_string(FILE *out, const char *before, const char *text);
/* Prints the key "notes" with the list of a table's notes. */
void json_print_notes(FILE *out, const struct table *table);
