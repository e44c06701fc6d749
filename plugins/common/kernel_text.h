/* Parses the text of files in sysfs and procfs. A missing number is NaN. [any thread] */
#pragma once

/* Returns the number at the start of the text. Digits that only begin a word are not a number. */
double text_number(const char *text);
/* Returns the number that follows `key` on the first line that starts with `key`. */
double text_value(const char *text, const char *key);
/* Returns the rest of the line, starting at the word with this index. The first word is 0. */
const char *text_word(const char *line, int index);
/* Returns the number that the word with this index starts with. */
double text_field(const char *line, int index);
/* Returns the start of the next line, or NULL if this line is the last. */
const char *text_next_line(const char *line);
