/* A program's file, or an APK: it is mapped, unwound through and named. Its end is also the stack.
 */
#include "symbols/lines.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/stacks.h"

#define BASE 0x10000000
#define STACK_BASE 0x70000000
#define STACK_BYTES 512
#define SAMPLES 48

/* libelf 0.188 loses one copy of a section that serves both as a table of names and as data. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf";
}

static void sample(struct stacks *stacks, struct names *names, const struct image *image,
		   uint64_t offset, const uint8_t *stack)
{
	struct buffer text = { 0 };
	struct capture capture = { 1,
				   .method = CAPTURE_COPY,
				   .has_user = true,
				   .arch = image->arch,
				   .registers = { BASE + offset, .known = UINT32_MAX },
				   .memory = { STACK_BASE, stack, STACK_BYTES } };
	for (size_t i = 0; i < ARCH_REGISTERS; i++)
		capture.registers.values[i] = STACK_BASE + 8 * i;
	const struct stack *frames = stacks_resolve(stacks, &capture);
	for (size_t i = 0; i < MIN(frames->count, 8); i++)
		names_of_code(names, frames->frames[i].module, frames->frames[i].offset, &text);
	stacks_site(stacks, &text, &text);
	stacks_system_call(stacks, 1, BASE + offset);
	stacks_name_data(stacks, 1, BASE + offset, &text);
	buffer_free(&text);
}

static void explore(struct stacks *stacks, const struct image *image, const uint8_t *stack)
{
	struct names names = { .finder.paths = { "", "", false } };
	struct lines *lines = lines_open(image, &names.finder, 0);
	struct inlined chain[MOST_INLINED];
	size_t budget = 3;
	VEC_EACH(segment, &image->segments)
		for (uint64_t i = 0; segment->executable && budget && i < SAMPLES;
		     budget -= ++i == SAMPLES) {
			uint64_t into = segment->file_bytes / SAMPLES * i;
			sample(stacks, &names, image, segment->offset + into, stack);
			if (lines)
				lines_lookup(lines, segment->address + into, chain);
		}
	lines_close(lines);
	names_free(&names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	static const struct symbol_paths paths = { "", "", false };
	struct stacks *stacks;
	if (size_bytes < STACK_BYTES || stacks_new(&paths, &stacks) != 0)
		return 0;
	struct module *module = modules_add(&stacks->modules, MODULE_FILE, "/input");
	struct zip_entry entry;
	module->fd = file_of(data, size_bytes);
	fstat(module->fd, &module->file);
	if (zip_find(module->fd, NULL, size_bytes / 2, &entry) == 0)
		module->part = (struct zip_part){ entry.offset, entry.size_bytes };
	stacks_add_process(stacks, 1, 0, 0);
	stacks_place(stacks, 1, (struct mapping){ BASE, BASE + size_bytes, 0, module });
	module_open(module);
	if (module->image)
		explore(stacks, module->image, data + size_bytes - STACK_BYTES);
	stacks_free(stacks);
	return 0;
}
