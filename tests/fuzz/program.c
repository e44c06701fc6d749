/*
 * Takes the input as a program's file or an APK, maps it, unwinds through it, and names and lists
 * its code. The last bytes of the input also serve as the stack.
 */
#include "binary/zip.h"
#include "symbols/site.h"
#include "tests/fuzz/fuzz.h"
#include "views/assembly/arrows.h"
#include "views/assembly/loops.h"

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
		names_of_code(names, frames->frames[i], &text);
	site_describe(names, frames, &text, &text);
	stacks_system_call(stacks, 1, BASE + offset);
	names_of_variable(names, stacks, 1, BASE + offset, &text);
	buffer_free(&text);
}

static void explore(struct stacks *stacks, const struct image *image, const uint8_t *stack)
{
	struct finder finder = { .paths = { "", "", false } };
	struct names *names = names_open(&finder.paths);
	size_t budget = 3;
	VEC_EACH(segment, &image->segments)
		for (uint64_t i = 0; segment->executable && budget && i < SAMPLES;
		     budget -= ++i == SAMPLES) {
			uint64_t into = segment->file_bytes / SAMPLES * i;
			sample(stacks, names, image, segment->offset + into, stack);
		}
	names_close(names);
	finder_free(&finder);
}

static void list_a_function(int fd, uint64_t offset)
{
	struct finder finder = { .paths = { "", "", false } };
	struct functions functions = { 0 };
	struct listing listing = { 0 };
	if (image_open(fd, &functions.image) == 0 &&
	    listing_read(&listing, &functions, &finder, "/p", "1234", offset, true)) {
		size_t count = listing.instructions.count;
		SCOPED_FREE struct loop_place *loops = array_new(count, sizeof(*loops));
		SCOPED_FREE struct margin *margins = array_new(count, sizeof(*margins));
		if (!loops_find(&listing, loops) || !arrows_draw(&listing, margins))
			abort();
	}
	listing_free(&listing);
	functions_free(&functions);
	finder_free(&finder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct stacks *stacks;
	if (size_bytes < STACK_BYTES || stacks_open(false, &stacks) != 0)
		return 0;
	int fd = file_of(data, size_bytes);
	char path[32];
	struct stat file;
	struct zip_entry entry;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fstat(fd, &file);
	struct mapped mapped = { path, file.st_dev,       file.st_ino,
				 BASE, BASE + size_bytes, .pid = getpid() };
	uint64_t offset = zip_find(fd, NULL, size_bytes / 2, &entry) == 0 ? entry.part.offset : 0;
	struct module *module = modules_find(stacks_modules(stacks), &mapped, &offset);
	stacks_add_process(stacks, 1, 0, 0);
	stacks_place(stacks, 1, (struct mapping){ BASE, BASE + size_bytes, 0, module });
	if (module && module_open(module))
		explore(stacks, module_open(module), data + size_bytes - STACK_BYTES);
	for (size_t part = 1; part < 8; part++)
		list_a_function(fd, size_bytes * part / 16);
	stacks_close(stacks);
	close(fd);
	return 0;
}
