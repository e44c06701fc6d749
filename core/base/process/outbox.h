/*
 * Output files that another program must fetch from this machine. lanetop-adb reads their paths
 * from a list. An Android app may write only to its own folder, so when lanetop runs as an app, it
 * stores each file there under a name that encodes the intended path. [any thread]
 */
#pragma once

#include "base/process/home.h"

#define OUTBOX_LIST OWN_VARIABLE "LIST"
#define OUTBOX_FOLDER OWN_VARIABLE "FOLDER"

/* Appends the path at which to write the regular file that the user calls `path`. */
void outbox_place(const char *path, struct buffer *place);
/* Decodes a file name in the app's folder, and appends the path that the user intended. */
void outbox_path_of(const char *name, struct buffer *path);
/* Adds a file that has been created to the list for lanetop-adb, if there is such a list. */
void outbox_announce(const char *path);
