/* The layouts are those of perf_file_format.h and unique_stack_table.h in OpenHarmony's hiperf. */
#include "import/perf/hiperf.h"

#include "base/text.h"
#include "unwind/managed.h"

enum {
	KIND_KERNEL,
	KIND_KERNEL_MODULE,
	KIND_SERVER,
	KIND_ARK = 6,
	KIND_V8 = 8,
	KIND_WEB_V8
};

/* A shared stack's node has an address, the index of its caller's node, and a bit for the kernel.
 */
#define ADDRESS_BITS 40
#define INDEX_MASK ((1U << 23) - 1)
#define SCRIPT_PLACE ":[url:"

/* Older releases give ELF files the number that now stands for the servers of Huawei's own kernel.
 */
static enum listed_kind kind_of(uint64_t number, const char *path)
{
	if (number == KIND_ARK || number == KIND_V8 || number == KIND_WEB_V8)
		return LISTED_SCRIPT;
	if (number == KIND_SERVER && *path != '/' && *path != '[')
		return LISTED_SERVER;
	return number == KIND_KERNEL          ? LISTED_KERNEL
	       : number == KIND_KERNEL_MODULE ? LISTED_KERNEL_MODULE
					      : LISTED_ELF;
}

void hiperf_read_files(struct perf_file *file, struct bytes *bytes)
{
	for (uint64_t files = bytes_number(bytes, 4); files-- && !bytes->overrun;) {
		const char *path = take_sized_text(bytes);
		struct listed_file *listed = perf_file_list(file, path);
		if (!listed)
			return;
		listed->has_symbols = listed->has_offset = true;
		listed->kind = kind_of(bytes_number(bytes, 4), path);
		listed->lowest = bytes_number(bytes, 8);
		listed->lowest_offset = bytes_number(bytes, 8);
		text_copy(listed->id, sizeof(listed->id), take_sized_text(bytes));
		for (uint64_t count = bytes_number(bytes, 4); count-- && !bytes->overrun;) {
			uint64_t address = bytes_number(bytes, 8);
			uint64_t size_bytes = bytes_number(bytes, 4);
			/*
			 * A script's symbol names only the one address that a stack has. A symbol
			 * without a size, as the kernel's are, reaches to the next.
			 */
			perf_file_add_symbol(file, listed, address,
					     listed->kind == LISTED_SCRIPT ? 1
					     : size_bytes                  ? size_bytes
									   : UINT32_MAX,
					     take_sized_text(bytes));
		}
		symbols_sort(&listed->symbols);
		file->has_scripts |= listed->kind == LISTED_SCRIPT && listed->symbols.list.count;
	}
	symbols_sort(&file->kernel_symbols);
}

void hiperf_read_shared_stacks(struct perf_file *file, struct bytes *bytes)
{
	for (uint64_t processes = bytes_number(bytes, 4); processes-- && !bytes->overrun;) {
		uint32_t pid = (uint32_t)bytes_number(bytes, 8); /* the size of its table follows */
		for (uint64_t count = bytes_number(bytes, 4); count-- && !bytes->overrun;) {
			uint32_t index = (uint32_t)bytes_number(bytes, 4) & INDEX_MASK;
			file->failed |= !map_set_number(&file->shared_nodes, pair_key(pid, index),
							bytes_number(bytes, 8));
		}
	}
}

struct walk {
	struct importer *importer;
	const struct perf_file *file;
	const struct sample *sample;
	struct stack *stack;
	const struct process *process; /* whose addresses the chain has at this point */
	size_t addresses, parts;
	bool is_in_kernel;
};

/* A name reads "onClick:[url:entry|entry|1.0.0|src/main/ets/Index.ts:12:4]". */
static struct stack_frame script_frame(struct walk *walk, const char *text, const char *module_path)
{
	struct modules *modules = stacks_modules(walk->importer->stacks);
	char name[2 * LONGEST_MANAGED_NAME];
	text_copy(name, sizeof(name), text);
	char *place = strstr(name, SCRIPT_PLACE);
	unsigned long line = 0;
	if (place) {
		*place = '\0';
		place += strlen(SCRIPT_PLACE);
		place = strrchr(place, '|') ? strrchr(place, '|') + 1 : place;
		place[strcspn(place, "]")] = '\0';
		/* The column comes off first, and then the line. */
		for (char *colon, tries = 0;
		     tries < 2 && (colon = strrchr(place, ':')) && isdigit((unsigned char)colon[1]);
		     tries++) {
			line = strtoul(colon + 1, NULL, 10);
			*colon = '\0';
		}
	}
	struct managed_function *function = managed_function_for(
		modules_managed_functions(modules), *name ? name : "(anonymous)",
		place && *place ? place : module_path, false);
	return managed_stack_frame(
		modules,
		(struct managed_frame){ function, .line = (uint32_t)MIN(line, INT32_MAX) });
}

static struct stack_frame frame_at(struct walk *walk, uint64_t address)
{
	struct stacks *stacks = walk->importer->stacks;
	const struct space *space = walk->process ? stacks_space(stacks, walk->process->id) : NULL;
	const struct mapping *mapping =
		space && !walk->is_in_kernel ? space_find(space, address) : NULL;
	if (!mapping)
		return (struct stack_frame){ modules_special(stacks_modules(stacks),
							     walk->is_in_kernel ? MODULE_KERNEL
										: MODULE_UNKNOWN),
					     walk->is_in_kernel ? address : 0 };
	const char *path = module_info(mapping->module)->path;
	const struct listed_file *listed = map_pointer(&walk->file->listed, hash_text(0, path));
	const struct symbol *symbol = listed && listed->kind == LISTED_SCRIPT
					      ? symbols_find(&listed->symbols, address)
					      : NULL;
	if (symbol)
		return script_frame(walk, symbols_name(&listed->symbols, symbol), path);
	module_open(mapping->module);
	return (struct stack_frame){ mapping->module, mapping_offset(mapping, address) };
}

/*
 * Special values divide a chain into parts. On Huawei's own kernel a part can lie in a server
 * process, and the sample then lists the pid of each part.
 */
static void take_address(struct walk *walk, uint64_t address)
{
	const struct sample *sample = walk->sample;
	bool is_divider = address >= (uint64_t)PERF_CONTEXT_MAX;
	walk->parts += is_divider && walk->addresses;
	walk->addresses++;
	if (walk->parts < sample->server_count)
		walk->process = map_pointer(&walk->importer->target->processes,
					    (uint32_t)sample->servers[walk->parts]);
	if (is_divider)
		walk->is_in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
	else if (walk->stack->count == MOST_FRAMES)
		walk->stack->cut = CUT_BY_CHAIN;
	else if (address > 1)
		walk->stack->frames[walk->stack->count++] = frame_at(walk, address);
}

bool hiperf_stack(struct importer *importer, const struct perf_file *file,
		  const struct thread *thread, const struct sample *sample, struct stack *stack)
{
	struct walk walk = {
		importer,        file,
		sample,          stack,
		thread->process, .is_in_kernel = sample->mode == PERF_RECORD_MISC_KERNEL
	};
	if (sample->stack)
		return false;
	stack->count = 0;
	stack->cut = CUT_NOT;
	stack->is_spare = true; /* so that no note gives advice about lanetop's own unwinding */
	for (size_t i = 0; i < sample->chain_count; i++)
		take_address(&walk, sample->chain[i]);
	/* In place of a chain, a sample can end with the index of its leaf in the shared table. */
	struct bytes rest = sample->rest;
	uint32_t index = !sample->chain_count && rest.left == 8
				 ? (uint32_t)bytes_number(&rest, 8) & INDEX_MASK
				 : 0;
	for (const struct map_slot *node;
	     index && walk.addresses < MOST_FRAMES &&
	     (node = map_find(&file->shared_nodes,
			      pair_key((uint32_t)thread->process->pid, index)));) {
		uint64_t high_bits = UINT64_MAX << ADDRESS_BITS;
		take_address(&walk,
			     (node->number & ~high_bits) | (node->number >> 63 ? high_bits : 0));
		index = (uint32_t)(node->number >> ADDRESS_BITS) & INDEX_MASK;
	}
	if (!stack->count)
		take_address(&walk, sample->ip);
	stack->cut = index ? CUT_BY_CHAIN : stack->cut;
	return stack->count > 0;
}
