/*
 * Fuzzes the reader of jitdump files, and the unwind tables in them. The first half of an input is
 * written before the first stack, and the rest later.
 */
#include "tests/fuzz/fuzz.h"
#include "unwind/module.h"

#define WORD_BYTES sizeof(uint64_t)

/* Every fourth byte starts a word that is taken as an address, so the records' own are among them.
 */
static void look_up(struct module *module, const uint8_t *data, size_t size_bytes, int64_t time_ns)
{
	struct jitdump *dump = module_info(module)->jitdump;
	for (size_t at = 0; at + WORD_BYTES <= MIN(size_bytes, 4 * KIB); at += 4) {
		uint64_t address;
		bool is_listed;
		memcpy(&address, data + at, WORD_BYTES);
		uint64_t offset = jitdump_locate(dump, address + at % 3, time_ns, &is_listed);
		const char *name = is_listed ? jitdump_name(dump, offset, &address) : "";
		/* Only the name of a Java method is changed. */
		if (!name || (!memmem(data, size_bytes, name, strlen(name)) && !strchr(name, '(')))
			abort();
		module_find_rule(module, &arch_x86_64, offset);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct finder finder = { 0 };
	struct modules *modules = modules_new();
	struct module *module =
		modules_add_jit(modules, "other", 1, (struct jit_source){ .tmp_fd = -1 });
	int fd = file_of(data, size_bytes / 2);
	/* With a pid the file counts as growing, and is looked at again for a time in the future.
	 */
	module_add_jitdump(module,
			   (struct jitdump_file){ "jit-1.dump", fd, .monotonic.ns_per_tick = 1,
						  .stdio.pid = getpid() },
			   NULL);
	look_up(module, data, size_bytes, 1000);
	if (pwrite(fd, data, size_bytes, 0) != (ssize_t)size_bytes)
		abort();
	look_up(module, data, size_bytes, INT64_MAX / 2);
	jitdump_finish(module_info(module)->jitdump);
	jitdump_report(module_info(module)->jitdump, &finder);
	close(fd);
	modules_free(modules);
	finder_free(&finder);
	return 0;
}
