/* Reads an INI file, however it was written: see lanetop.ini(5). */
#ifndef CONFIG_INI_FILE_H
#define CONFIG_INI_FILE_H

#include "base/buffer.h"
#include "base/error.h"

/* The value comes without its quotes and comment. Returns 0 or a negative errno. */
typedef int ini_visitor(void *user, int line, const char *section, const char *key,
			const char *value);

/* A mistake gives -EUSAGE, with the file and the line. */
int ini_file_read(const char *path, ini_visitor *visit, void *user, struct error *error);
/* Appends a value, in quotes if it needs them. Escaped control characters do not read back. */
void ini_file_add_value(struct buffer *out, const char *value);

#endif
