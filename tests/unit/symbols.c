/* The kernel's names, the thread that looks names up, and damaged debug information. */
#include <fcntl.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "symbols/jit_map.h"
#include "symbols/kernel_lookup.h"
#include "symbols/lines.h"
#include "symbols/namer.h"
#include "tests/unit/unit.h"

TEST(the_kernels_own_answer_equals_kallsyms)
{
	struct symbols symbols = { 0 };
	int fd = kernel_lookup_open();
	if (fd < 0 || symbols_load_kernel(&symbols, "/proc/kallsyms") != 0) {
		skip(); /* It needs root and BPF. */
		return;
	}
	size_t same = 0;
	for (size_t i = 1; i <= 200; i++) {
		const struct symbol *symbol = &symbols.list.items[i * (symbols.list.count / 400)];
		struct buffer name = { 0 };
		assert_true(kernel_lookup(fd, symbol->start, &name));
		same += strcmp(name.data, symbols_name(&symbols, symbol)) == 0;
		buffer_free(&name);
	}
	assert_in_range(same, 190, 200); /* The two may choose different aliases. */
	assert_false(kernel_lookup(fd, 4096, &(struct buffer){ 0 }));
	symbols_free(&symbols);
	close(fd);
}

static void receive(void *answers, uint32_t ticket, const char *text)
{
	buffer_printf(answers, "%u=%s;", ticket, text);
}

TEST(the_namer_answers_each_ticket_once_and_in_order)
{
	struct symbols symbols = { 0 };
	assert_int_equal(symbols_add(&symbols, 0x100, 0x200, "work", strlen("work"), false), 0);
	struct modules *modules = modules_new();
	struct module *module = modules_add_recorded(modules, MODULE_FILE, "/program",
						     &(struct recorded){ .symbols = &symbols });
	const struct symbol_paths paths = { "", "", false };
	struct namer *namer;
	struct buffer answers = { 0 };
	assert_int_equal(namer_new(&paths, &namer), 0);

	namer_ask(namer, 1, (struct stack_frame){ module, 0x100 });
	assert_null(namer_idle_names(namer));
	namer_exchange(namer, false, receive, &answers);
	namer_ask(namer, 2, (struct stack_frame){ module, 0x200 });
	namer_exchange(namer, true, receive, &answers);
	namer_exchange(namer, true, receive, &answers);
	assert_string_equal(buffer_text(&answers), "1=work;2=[unknown];");
	assert_non_null(namer_idle_names(namer));

	/* The namer can be freed while its thread is at work. */
	namer_ask(namer, 3, (struct stack_frame){ module, 0x100 });
	namer_exchange(namer, false, receive, &answers);
	namer_free(namer);
	buffer_free(&answers);
	modules_free(modules);
	symbols_free(&symbols);
}

#define JIT_BYTES 200
#define JIT_LINES 300

/* The file grows by a few lines between two refreshes. */
TEST(a_perf_map_keeps_only_code_that_nothing_newer_overlaps)
{
	char folder[] = "/tmp/lanetop-jit-XXXXXX";
	assert_non_null(mkdtemp(folder));
	const char *path = FORMAT_PATH("%s/perf-7.map", folder);
	SCOPED(stream_close) FILE *file = fopen(path, "we");
	SCOPED(jit_map_free) struct jit_map map = { 0 };
	SCOPED(finder_free) struct finder finder = { 0 };
	struct modules *modules = modules_new();
	struct module *module = modules_add_jit(
		modules, "other", 7, (struct jit_source){ open(folder, O_PATH), 7, geteuid(), 0 });
	int owners[2 * JIT_BYTES] = { 0 }; /* the line whose code is at each address, or 0 */
	uint64_t seed = 1;
	for (int line = 1; line <= JIT_LINES; line++) {
		unsigned start = random_below(&seed, JIT_BYTES);
		unsigned size_bytes = random_below(&seed, line % 10 ? 8 : 60);
		fprintf(file, "%x %x %d\n", start, size_bytes, line);
		for (unsigned at = start; at < start + size_bytes; at++) {
			int old = owners[at];
			for (size_t i = 0; i < COUNT_OF(owners); i++)
				owners[i] = owners[i] == old ? 0 : owners[i];
			owners[at] = line;
		}
		if (line % 3)
			continue;
		fflush(file);
		assert_true(jit_map_refresh(&map, module, &finder));
		for (size_t at = 0; at < COUNT_OF(owners); at++) {
			const char *name = jit_map_find(&map, at);
			assert_int_equal(name ? strtol(name, NULL, 10) : 0, owners[at]);
		}
	}
	assert_null(jit_map_find(&map, UINT64_MAX));
	assert_true(module_info(module)->generation > 0 && !finder.notes.size);
	modules_free(modules);
	assert_true(unlink(path) == 0 && rmdir(folder) == 0);
}

static bool has_lines(int fd)
{
	SCOPED(finder_free) struct finder finder = { .paths = { "", "", false } };
	struct image *image;
	assert_int_equal(image_open(fd, &image), 0);
	struct lines *lines = lines_open(image, "program", &finder, 0);
	bool has = lines != NULL;
	lines_close(lines);
	image_close(image);
	return has;
}

TEST(debug_information_whose_last_string_has_no_end_is_refused)
{
	SCOPED(buffer_free) struct buffer program = { 0 };
	SCOPED(file_close) int fd = file_open_scratch();
	assert_int_equal(file_read(AT_FDCWD, "/proc/self/exe", 256 * MIB, &program), 0);
	assert_int_equal(file_write_all(fd, program.data, program.size), 0);
	elf_version(EV_CURRENT);
	assert_true(has_lines(fd));

	struct image *image;
	GElf_Shdr strings;
	assert_int_equal(image_open(fd, &image), 0);
	assert_non_null(image_find_section(image, ".debug_str", &strings));
	image_close(image);
	assert_int_equal(pwrite(fd, "x", 1, (off_t)(strings.sh_offset + strings.sh_size - 1)), 1);
	assert_false(has_lines(fd));
}

GROUP(symbols, cmocka_unit_test(a_perf_map_keeps_only_code_that_nothing_newer_overlaps),
      cmocka_unit_test(debug_information_whose_last_string_has_no_end_is_refused),
      cmocka_unit_test(the_kernels_own_answer_equals_kallsyms),
      cmocka_unit_test(the_namer_answers_each_ticket_once_and_in_order));
