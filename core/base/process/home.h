/* The folder that lanetop runs from, and what it takes from there where the machine has none. */
#ifndef BASE_PROCESS_HOME_H
#define BASE_PROCESS_HOME_H

#include "base/buffer.h"

/* Variables by which lanetop-adb, or lanetop itself, speaks to the lanetop that it starts. */
#define OWN_VARIABLE "LANETOP_OWN_"

/* Appends the path of something that lies beside the program. */
void home_path(const char *name, struct buffer *path);

/*
 * Sets the locale, and lets curses find our terminal descriptions. Returns the environment as it
 * came, for a launched command. Call it first, and once.
 */
char **home_settle(void);

#endif
