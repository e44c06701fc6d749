/*
 * Gives ids to unwound stacks, defines them in the catalog's batch, and has their functions named.
 *
 * The tables grow with every new stack, so from time to time a new epoch begins with empty tables.
 * The store frees an old epoch when no row uses it any more. A plugin that needs an id for longer
 * keeps it: each new epoch then gets a copy of that stack, and the old id stands for the copy.
 * Each plugin, named by its `source`, has its own set of kept ids. [collector]
 */
#pragma once

#include "store/catalog.h"
#include "symbols/namer.h"
#include "unwind/unwind.h"

struct stack_ids;

/* The catalog and the namer must outlive the result. Returns NULL if memory ran out. */
struct stack_ids *stack_ids_new(struct catalog *catalog, struct namer *namer);
void stack_ids_free(struct stack_ids *ids);

uint32_t stack_ids_add(struct stack_ids *ids, const struct stack *stack);
/* Returns the stack's id if this epoch has the stack already, and otherwise 0. */
uint32_t stack_ids_find(struct stack_ids *ids, const struct stack *stack);
/* Whether an id belongs to the current epoch. */
bool stack_ids_is_current(const struct stack_ids *ids, uint32_t id);
/* Takes the names that the namer has found. With `wait`, it first waits for all of them. */
void stack_ids_exchange_names(struct stack_ids *ids, bool wait);
/* Begins a new epoch if the tables have outgrown limit_bytes. Returns their size afterwards. */
size_t stack_ids_limit(struct stack_ids *ids, size_t limit_bytes);

/* Each keep needs one release. -ESTALE if the id is neither of this epoch nor kept already. */
int stack_ids_keep(struct stack_ids *ids, uint32_t source, uint32_t id);
void stack_ids_release(struct stack_ids *ids, uint32_t source, uint32_t id);
void stack_ids_release_all(struct stack_ids *ids, uint32_t source);
/* Returns the id that a kept stack has in this epoch. Any other id is returned unchanged. */
uint32_t stack_ids_current(const struct stack_ids *ids, uint32_t source, uint32_t id);
/* Returns the stack of an id, which is valid until the next call, or NULL if the id is stale. */
const struct stack *stack_ids_look_up(struct stack_ids *ids, uint32_t source, uint32_t id);
