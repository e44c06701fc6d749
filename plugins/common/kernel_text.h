/* Takes the kernel's text apart. A number that is not there is NaN. [any thread] */
#ifndef COMMON_KERNEL_TEXT_H
#define COMMON_KERNEL_TEXT_H

/* The number that text starts with, and that is not just the start of a word. */
double text_number(const char *text);
/* The same, after the key that starts one of its lines. */
double text_value(const char *text, const char *key);
/* From the word of this index on. */
const char *text_word(const char *line, int index);
/* NULL after the last. */
const char *text_next_line(const char *line);
const char *path_name(const char *path);

#endif
