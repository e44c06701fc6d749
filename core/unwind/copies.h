/*
 * Finds out whether code that has no file is a copy of the code in one of the process's files.
 * Programs move their code to huge pages, V8 puts its builtins next to the code that it generates,
 * and some libraries copy single functions. A range counts as a copy only after all of its bytes
 * were compared. [collector]
 */
#pragma once

#include "binary/copies/match.h"
#include "unwind/module.h"

struct copies; /* those of one process */

/* Returns NULL if memory ran out. */
struct copies *copies_new(struct modules *modules);
void copies_free(struct copies *copies);
/* Calls module_mark_used for each module that it holds. */
void copies_mark_used(const struct copies *copies);
/* Says that the process has mapped a file. */
void copies_note_new_file(struct copies *copies);

/*
 * These give the copy that holds the region's address, or NULL. It is valid until the next call.
 * The first finds the known copies and the large ones, and costs one hash lookup near an address
 * where it has failed. The second reads whole files, and so may have to wait for a later call.
 */
const struct mapping *copies_find(struct copies *copies, struct region region, int64_t now_ns);
const struct mapping *copies_search(struct copies *copies, struct region region, int64_t now_ns);
/* Forgets one copy that the process has overwritten, and gives it. Returns false if none is left.
 */
bool copies_take_changed(struct copies *copies, int32_t pid, int64_t now_ns, struct mapping *copy);
