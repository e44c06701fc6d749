/*
 * Files that we write for a caller who has to fetch them. lanetop-adb gets their paths in a list.
 * Inside an app, which may write only its own folder, they are kept there under names that hold
 * the paths they are meant for. [any thread]
 */
#ifndef BASE_PROCESS_OUTBOX_H
#define BASE_PROCESS_OUTBOX_H

#include "base/process/home.h"

#define OUTBOX_LIST OWN_VARIABLE "LIST"
#define OUTBOX_FOLDER OWN_VARIABLE "FOLDER"

/* Appends where to write the regular file that the user calls `path`. */
void outbox_place(const char *path, struct buffer *place);
/* Appends the path that a name in that folder stands for. */
void outbox_path_of(const char *name, struct buffer *path);
/* Says that the file now exists. */
void outbox_announce(const char *path);

#endif
