/*
 * The folder that lanetop runs from. It may contain a locale and terminal descriptions, which
 * lanetop uses if the machine has none.
 */
#pragma once

#include "base/buffer.h"

/*
 * The prefix of the variables that lanetop-adb, or lanetop itself, sets for a lanetop that it
 * starts.
 */
#define OWN_VARIABLE "LANETOP_OWN_"

/* Appends the path of a file or folder that is in the same folder as the program. */
void home_path(const char *name, struct buffer *path);

/*
 * Sets the locale, and lets curses find our terminal descriptions. Returns the original
 * environment, which a launched command should get. Call this function once, before anything else.
 */
char **home_settle(void);
