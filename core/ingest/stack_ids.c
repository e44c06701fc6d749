/* Turns stacks into nodes and locations, and carries the kept stacks from epoch to epoch. */
#include "ingest/stack_ids.h"

#include "ingest/stack_notes.h"
#include "store/pages.h"

struct known_location {
	struct stack_frame stack_frame;
	uint32_t generation; /* the module's, when the stack frame was unwound */
	uint32_t name;
};

struct known_node {
	uint64_t key; /* the location's, or CUT_KEY */
	uint32_t parent, location;
};

/* The root of a stack that was cut has no location. */
#define CUT_KEY 0

/* A thread's last stack, from the root on. The next one mostly begins with the same nodes. */
#define REMEMBERED_STACKS 16

struct remembered_frame {
	uint64_t key; /* the location's */
	uint32_t node;
};

struct remembered_stack {
	uint32_t root;
	VEC(struct remembered_frame) frames;
};

/* The nodes and locations of one epoch. Each array is indexed by id, counted from `first`. */
struct tables {
	struct epoch first;
	VEC(struct known_node) nodes;
	VEC(struct known_location) locations;
	/* A node that comes just after its parent is found there, and is not in this map. */
	struct map node_ids;
	struct map location_ids;
	struct remembered_stack last[REMEMBERED_STACKS]; /* by the low bits of the tid */
};

struct stack_ids {
	struct catalog *catalog;
	struct namer *namer;
	struct tables tables;
	struct stack_notes notes;
	/* From a source and an id, to a count of keeps (high half) and the id in this epoch. */
	struct map kept;
	size_t kept_bytes;      /* the size of the tables when this epoch began */
	struct stack looked_up; /* what stack_ids_look_up returns */
};

#define ONE_KEEP pair_key(1, 0)

struct stack_ids *stack_ids_new(struct catalog *catalog, struct namer *namer)
{
	return NEW(struct stack_ids, catalog, namer, .tables.first = { 1, 1 });
}

static void free_tables(struct tables *tables)
{
	VEC_FREE(&tables->nodes);
	VEC_FREE(&tables->locations);
	for (size_t i = 0; i < REMEMBERED_STACKS; i++)
		VEC_FREE(&tables->last[i].frames);
	map_free(&tables->node_ids);
	map_free(&tables->location_ids);
}

void stack_ids_free(struct stack_ids *ids)
{
	if (!ids)
		return;
	free_tables(&ids->tables);
	map_free(&ids->notes.cuts);
	map_free(&ids->notes.problems);
	map_free(&ids->notes.announced);
	map_free(&ids->kept);
	free(ids);
}

/* These two return NULL for 0, and for an id of another epoch. */
static const struct known_node *node_of(const struct tables *tables, uint32_t id)
{
	id -= tables->first.first_node;
	return id < tables->nodes.count ? &tables->nodes.items[id] : NULL;
}

static struct known_location *location_of(const struct tables *tables, uint32_t id)
{
	id -= tables->first.first_location;
	return id < tables->locations.count ? &tables->locations.items[id] : NULL;
}

/* A location is identified by this hash alone. In another generation, an offset is other code. */
static uint64_t key_of(const struct module_info *module, uint64_t offset, uint32_t generation)
{
	return hash_number(pair_key(generation, module->id), offset);
}

static bool is_usable_id(size_t id)
{
	return id < UINT32_MAX - PAGE_ITEMS;
}

static uint32_t add_location(struct stack_ids *ids, const struct module_info *module,
			     struct known_location known)
{
	struct batch *batch = ids->catalog->batch;
	struct tables *tables = &ids->tables;
	size_t next_id = tables->first.first_location + tables->locations.count;
	uint64_t key = key_of(module, known.stack_frame.offset, known.generation);
	struct map_slot *slot =
		is_usable_id(next_id) ? map_insert(&tables->location_ids, key) : NULL;
	batch->failed |= !slot;
	if (!slot || slot->number)
		return slot ? (uint32_t)slot->number : 0;
	uint32_t id = (uint32_t)(slot->number = next_id);
	BATCH_ADD(batch, locations,
		  (struct location_def){ id, module->id, known.stack_frame.offset });
	stack_notes_announce_module(&ids->notes, ids->catalog, module);
	batch->failed |= !VEC_PUSH(&tables->locations, known);
	/* A copy inherits its name, since its file may be gone. A JIT may still name code late. */
	if (known.name)
		BATCH_ADD(batch, names, (struct name_def){ id, known.name });
	if (!known.name || (module->kind == MODULE_JIT && module->generation == known.generation))
		batch->failed |= namer_ask(ids->namer, id, known.stack_frame) != 0;
	return id;
}

/*
 * The new part of a stack gets consecutive ids, so most nodes come just after their parents. They
 * cost no probe of the large hash table, whose slots are seldom in the CPU's cache.
 */
static uint32_t find_node(const struct tables *tables, uint32_t parent, uint64_t key)
{
	const struct known_node *next = node_of(tables, parent + 1);
	if (next && next->parent == parent && next->key == key)
		return parent + 1;
	bool is_newest = parent + 1 == tables->first.first_node + tables->nodes.count;
	return is_newest ? 0 : (uint32_t)map_number(&tables->node_ids, hash_number(key, parent));
}

/* Adds a node that find_node has not found. Returns 0 if memory or ids ran out. */
static uint32_t add_node(struct stack_ids *ids, struct known_node node)
{
	struct tables *tables = &ids->tables;
	size_t id = tables->first.first_node + tables->nodes.count;
	if (!is_usable_id(id) || !VEC_RESERVE(&tables->nodes, 1) ||
	    (id != node.parent + 1 &&
	     !map_set_number(&tables->node_ids, hash_number(node.key, node.parent), id))) {
		ids->catalog->batch->failed = true;
		return 0;
	}
	tables->nodes.items[tables->nodes.count++] = node;
	BATCH_ADD(ids->catalog->batch, nodes,
		  (struct node_def){ (uint32_t)id, node.parent, node.location });
	return (uint32_t)id;
}

/* Finds or adds the node of a location under a parent. */
static uint32_t node_for(struct stack_ids *ids, uint32_t parent, struct known_location known)
{
	const struct module_info *module = module_info(known.stack_frame.module);
	uint64_t key = key_of(module, known.stack_frame.offset, known.generation);
	uint32_t id = find_node(&ids->tables, parent, key);
	return id ? id
		  : add_node(ids,
			     (struct known_node){ key, parent, add_location(ids, module, known) });
}

static uint32_t cut_node_for(struct stack_ids *ids, uint32_t parent)
{
	uint32_t id = find_node(&ids->tables, parent, CUT_KEY);
	return id ? id : add_node(ids, (struct known_node){ CUT_KEY, parent, 0 });
}

uint32_t stack_ids_add(struct stack_ids *ids, const struct stack *stack)
{
	stack_notes_count(&ids->notes, ids->catalog, stack);
	uint32_t node = stack->cut ? cut_node_for(ids, 0) : 0;
	struct remembered_stack *last = &ids->tables.last[(uint32_t)stack->tid % REMEMBERED_STACKS];
	size_t alike = last->root == node ? last->frames.count : 0;
	last->root = node;
	last->frames.count = 0;
	bool fits = VEC_RESERVE(&last->frames, stack->count);
	for (size_t depth = 0; depth < stack->count; depth++) {
		struct stack_frame frame = stack->frames[stack->count - 1 - depth];
		const struct module_info *module = module_info(frame.module);
		uint64_t key = key_of(module, frame.offset, module->generation);
		if (depth < alike && last->frames.items[depth].key == key) {
			node = last->frames.items[depth].node;
		} else {
			struct known_location known = { frame, module->generation, 0 };
			node = node_for(ids, node, known);
			alike = 0;
		}
		if (fits)
			last->frames.items[last->frames.count++] =
				(struct remembered_frame){ key, node };
	}
	return node;
}

uint32_t stack_ids_find(struct stack_ids *ids, const struct stack *stack)
{
	uint32_t node = stack->cut ? cut_node_for(ids, 0) : 0;
	for (size_t i = stack->count; i--;) {
		const struct module_info *module = module_info(stack->frames[i].module);
		uint64_t key = key_of(module, stack->frames[i].offset, module->generation);
		if (!(node = find_node(&ids->tables, node, key)))
			return 0;
	}
	return node;
}

bool stack_ids_is_current(const struct stack_ids *ids, uint32_t id)
{
	return node_of(&ids->tables, id) != NULL;
}

static void receive_name(void *user, uint32_t location, const char *text)
{
	struct stack_ids *ids = user;
	if (!location) {
		catalog_note(ids->catalog, LANETOP_ROLE_SAMPLE, text);
		return;
	}
	struct name_def def = { location, catalog_string(ids->catalog, text) };
	struct known_location *known = location_of(&ids->tables, location);
	BATCH_ADD(ids->catalog->batch, names, def);
	if (known)
		known->name = def.name;
}

void stack_ids_exchange_names(struct stack_ids *ids, bool wait)
{
	stack_notes_settle(&ids->notes, ids->catalog, wait);
	namer_exchange(ids->namer, wait, receive_name, ids);
}

/* Copies a stack of the previous epoch into this one. It recurses at most MOST_FRAMES deep. */
static uint32_t copy_stack(struct stack_ids *ids, const struct tables *old, uint32_t id)
{
	const struct known_node *node = node_of(old, id);
	if (!node)
		return 0;
	uint32_t parent = copy_stack(ids, old, node->parent);
	const struct known_location *known = location_of(old, node->location);
	return known ? node_for(ids, parent, *known) : cut_node_for(ids, parent);
}

static size_t bytes_of(const struct tables *tables)
{
	return VEC_BYTES(&tables->nodes) + VEC_BYTES(&tables->locations) +
	       map_bytes(&tables->node_ids) + map_bytes(&tables->location_ids);
}

size_t stack_ids_limit(struct stack_ids *ids, size_t limit_bytes)
{
	/* If the kept stacks alone fill the limit, a new epoch at every call would gain nothing. */
	if (bytes_of(&ids->tables) > MAX(limit_bytes, 2 * ids->kept_bytes)) {
		struct tables old = ids->tables;
		/* An epoch starts on a new page, because the store frees whole pages. */
		struct epoch first = { roundup(old.first.first_node + old.nodes.count, PAGE_ITEMS),
				       roundup(old.first.first_location + old.locations.count,
					       PAGE_ITEMS) };
		ids->tables = (struct tables){ .first = first };
		BATCH_ADD(ids->catalog->batch, epochs, first);
		MAP_EACH(slot, &ids->kept)
			slot->number = pair_key((uint32_t)(slot->number / ONE_KEEP),
						copy_stack(ids, &old, (uint32_t)slot->number));
		free_tables(&old);
		ids->kept_bytes = bytes_of(&ids->tables);
	}
	return bytes_of(&ids->tables) + map_bytes(&ids->kept);
}

uint32_t stack_ids_current(const struct stack_ids *ids, uint32_t source, uint32_t id)
{
	bool is_old = id && id < ids->tables.first.first_node;
	uint32_t current = is_old ? (uint32_t)map_number(&ids->kept, pair_key(source, id)) : 0;
	return current ? current : id;
}

int stack_ids_keep(struct stack_ids *ids, uint32_t source, uint32_t id)
{
	if (!node_of(&ids->tables, stack_ids_current(ids, source, id)))
		return -ESTALE;
	struct map_slot *slot = map_insert(&ids->kept, pair_key(source, id));
	if (!slot)
		return -ENOMEM;
	slot->number = (slot->number ? slot->number : id) + ONE_KEEP;
	return 0;
}

void stack_ids_release(struct stack_ids *ids, uint32_t source, uint32_t id)
{
	struct map_slot *slot = map_find(&ids->kept, pair_key(source, id));
	if (slot && (slot->number -= ONE_KEEP) < ONE_KEEP)
		map_remove(&ids->kept, slot->key);
}

void stack_ids_release_all(struct stack_ids *ids, uint32_t source)
{
	struct map others = { 0 };
	MAP_EACH(slot, &ids->kept)
		if (slot->key >> 32 != source)
			ids->catalog->batch->failed |=
				!map_set_number(&others, slot->key, slot->number);
	map_free(&ids->kept);
	ids->kept = others;
}

const struct stack *stack_ids_look_up(struct stack_ids *ids, uint32_t source, uint32_t id)
{
	struct stack *stack = &ids->looked_up;
	const struct known_node *node = node_of(&ids->tables, stack_ids_current(ids, source, id));
	const struct known_location *known;
	for (stack->count = 0; node && (known = location_of(&ids->tables, node->location)) &&
			       !module_info(known->stack_frame.module)->is_retired;
	     node = node_of(&ids->tables, node->parent))
		stack->frames[stack->count++] = known->stack_frame;
	return stack->count ? stack : NULL;
}
