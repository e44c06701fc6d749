/* Reads and writes the INI syntax that lanetop.ini(5) describes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Receives one setting, without its quotes and comment. */
typedef void ini_visitor(void *user, int line, const char *section, const char *key,
			 const char *value);

/* A mistake in the file gives -EUSAGE, and an error that names the file and the line. */
int ini_file_read(const char *path, ini_visitor *visit, void *user, struct error *error);
/*
 * Appends a value, in quotes if it needs them. Control characters are written as escapes, which
 * ini_file_read does not turn back into the characters.
 */
void ini_file_add_value(struct buffer *out, const char *value);
