/*
 * Takes the input as a program with DWARF, and looks up lines and inlined functions all over its
 * code. If a second ELF file follows, it serves as the program's .dwp package or .dwo file, and as
 * the file that the program shares with others.
 */
#include "base/system.h"
#include "base/text.h"
#include "binary/dwarf_file.h"
#include "symbols/lines.h"
#include "tests/fuzz/fuzz.h"

#define LOOKUPS 64
#define SECOND_FD 100 /* The seeds link to their shared file as /proc/self/fd/100. */
#define MODULE "./fuzzed"

/* libelf 0.188 loses one copy of a section that serves both as a table of names and as data. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf";
}

/* Measuring the texts lets the sanitizer check that they are readable. */
static void look_up(struct lines *lines, Dwarf_CFI *frames, uint64_t address)
{
	static volatile size_t length;
	struct inlined chain[MOST_INLINED];
	Dwarf_Frame *frame;
	for (size_t i = lines ? lines_lookup(lines, address, chain) : 0; i--;)
		length += (chain[i].name ? strlen(chain[i].name) : 0) +
			  (chain[i].folder ? strlen(chain[i].folder) : 0) +
			  (chain[i].file ? strlen(chain[i].file) : 0);
	if (dwarf_cfi_addrframe(frames, address, &frame) == 0)
		free(frame);
}

static void explore(const struct image *image)
{
	SCOPED(finder_free) struct finder finder = { .paths = { "", "", false } };
	struct lines *lines = lines_open(image, MODULE, &finder, 0);
	struct dwarf_file *file = NULL;
	Dwarf_CFI *frames =
		dwarf_file_open(image, DWARF_FRAMES, &file) == 0 ? dwarf_getcfi(file->dwarf) : NULL;
	struct elf_section code = image_read_section(image, ".text");
	for (uint64_t i = 0; i < LOOKUPS; i++)
		look_up(lines, frames, code.address + code.size_bytes * i / LOOKUPS);
	dwarf_file_close(file);
	lines_close(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	const uint8_t *end = data + size_bytes;
	const uint8_t *second =
		size_bytes ? memmem(data + 1, size_bytes - 1, ELFMAG, SELFMAG) : NULL;
	second = second ? second : end;
	SCOPED(file_close) int first_fd = file_of(data, (size_t)(second - data));
	SCOPED(file_close) int second_fd = file_of(second, (size_t)(end - second));
	if (dup2(second_fd, SECOND_FD) < 0 ||
	    (symlink(FORMAT_PATH("/proc/self/fd/%d", SECOND_FD), MODULE ".dwp") != 0 &&
	     errno != EEXIST))
		abort();
	struct image *image = NULL;
	elf_version(EV_CURRENT);
	if (image_open(first_fd, &image) == 0)
		explore(image);
	image_close(image);
	return 0;
}
