/*
 * packed FILE OFFSET SECONDS: maps the library at that offset of the file, as Android's linker
 * does, and runs it.
 */
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

#include "work.h"

typedef unsigned entry_point(unsigned rounds);

static entry_point *load(const char *path, off_t offset)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) part;
	size_t page = (size_t)getpagesize();
	int fd = open(path, O_RDONLY);
	char *base = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (fd < 0 || pread(fd, &header, sizeof(header), offset) != sizeof(header))
		exit(1);
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &part, sizeof(part),
			  offset + (off_t)(header.e_phoff + i * sizeof(part))) < 0)
			exit(1);
		size_t lead = part.p_vaddr % page;
		if (part.p_type == PT_LOAD && part.p_filesz &&
		    mmap(base + part.p_vaddr - lead, part.p_filesz + lead,
			 PROT_READ | (part.p_flags & PF_X ? PROT_EXEC : 0), MAP_PRIVATE | MAP_FIXED,
			 fd, offset + (off_t)(part.p_offset - lead)) == MAP_FAILED)
			exit(1);
	}
	return (entry_point *)(base + header.e_entry);
}

static KEEP void play(entry_point *entry, double seconds)
{
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
		sink += entry(300000);
}

int main(int argc, char **argv)
{
	play(load(argv[1], (off_t)argument(argc, argv, 2, 0)), argument(argc, argv, 3, 1));
	sink++;
	return 0;
}
