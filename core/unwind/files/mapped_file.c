/* Tries the ways that /proc offers to reach a mapped file. */
#include "unwind/files/mapped_file.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/process_memory.h"

#define MOST_DESCRIPTORS 1024
#define LARGEST_VDSO_BYTES MIB

/*
 * Inode numbers are soon reused, so a file that is found by its path must also be older than the
 * mapping.
 */
static bool is_mapped_file(const struct stat *file, const struct mapped *mapped)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	int64_t age_ns =
		(now.tv_sec - file->st_ctim.tv_sec) * SECOND + now.tv_nsec - file->st_ctim.tv_nsec;
	return file->st_ino == mapped->inode &&
	       (!mapped->time_ns || age_ns < 0 || age_ns >= clock_now_ns() - mapped->time_ns);
}

/*
 * A link in /proc leads to the mapped file, unless another file has been mapped there since. The
 * inode is compared only on the same device, because overlayfs reports different numbers.
 */
static int open_by_link(const char *link, const struct mapped *mapped, const char *path,
			struct stat *file)
{
	char target[PATH_MAX] = "";
	size_t length = strlen(path);
	if (readlink(link, target, sizeof(target) - 1) < 0 || strncmp(target, path, length) != 0 ||
	    (target[length] && strcmp(target + length, DELETED_SUFFIX) != 0))
		return -ENOENT;
	int fd = file_open_regular(link, file);
	if (fd >= 0 && file->st_ino != mapped->inode && file->st_dev == mapped->device)
		file_close(&fd);
	return fd;
}

static int open_in_memory(const void *bytes, size_t size_bytes)
{
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return error_code();
	int err = file_write_all(fd, bytes, size_bytes);
	if (err)
		close(fd);
	return err ? err : fd;
}

/* Every 64-bit process has the same vDSO as lanetop has. */
int mapped_file_open_vdso(uint64_t size_bytes, uint64_t end)
{
	const Elf64_Ehdr *ours = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!ours || end <= UINT32_MAX)
		return -ENOEXEC;
	size_t our_bytes = ours->e_shoff + (size_t)ours->e_shnum * ours->e_shentsize;
	return open_in_memory(ours, MIN(size_bytes, our_bytes));
}

/* The vDSO of a 32-bit process can be read only from the memory of such a process. */
static int open_live_vdso(const struct mapped *mapped)
{
	size_t size_bytes = MIN(mapped->end - mapped->start, LARGEST_VDSO_BYTES);
	if (mapped->end > UINT32_MAX)
		return mapped_file_open_vdso(size_bytes, mapped->end);
	SCOPED_FREE char *bytes = array_new(size_bytes + SELFMAG, 1);
	if (!bytes || process_read(mapped->pid, mapped->start, bytes, size_bytes) != size_bytes)
		return error_code();
	/* The process may have started another program since it had this mapping. */
	return memcmp(bytes, ELFMAG, SELFMAG) == 0 ? open_in_memory(bytes, size_bytes) : -ESRCH;
}

/* A file that has no path any more can still be reached through a descriptor of the process. */
static int open_by_descriptor(const struct mapped *mapped, const char *path, struct stat *file)
{
	SCOPED_VEC id_list fds = { 0 };
	int fd = -ENOENT;
	procfs_list_numbers(FORMAT_PATH("/proc/%d/fd", mapped->pid), &fds);
	for (size_t i = 0; fd < 0 && i < MIN(fds.count, MOST_DESCRIPTORS); i++)
		fd = open_by_link(FORMAT_PATH("/proc/%d/fd/%d", mapped->pid, fds.items[i]), mapped,
				  path, file);
	return fd;
}

int mapped_file_open(const struct mapped *mapped, const char *path, struct stat *file)
{
	if (strcmp(path, "[vdso]") == 0)
		return open_live_vdso(mapped);
	const char *link = FORMAT_PATH("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapped->pid,
				       mapped->start, mapped->end);
	int fd = open_by_link(link, mapped, path, file);
	if (fd < 0)
		fd = open_by_link(FORMAT_PATH("/proc/%d/exe", mapped->pid), mapped, path, file);
	if (fd < 0 && strcmp(mapped->path, path) != 0)
		fd = open_by_descriptor(mapped, path, file);

	/*
	 * If the process has already ended, it may have had the same root folder as its parent, or
	 * as lanetop.
	 */
	const int32_t roots[] = { mapped->pid, mapped->parent_pid, getpid() };
	bool stale = false;
	for (size_t i = 0; fd < 0 && i < COUNT_OF(roots); i++) {
		fd = file_open_regular(FORMAT_PATH("/proc/%d/root%s", roots[i], path), file);
		stale |= fd >= 0;
		if (fd >= 0 && !is_mapped_file(file, mapped))
			file_close(&fd);
	}
	return fd < 0 && stale ? -ESTALE : fd;
}

/* Reads a number, and skips the one separator after it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);
	*at += **at != '\0';
	return number;
}

/* A line has the form "start-end rwxp offset major:minor inode   path" */
bool mapped_parse_line(char *line, struct mapped *mapped, uint64_t *offset, bool *is_executable)
{
	mapped->start = take_number(&line, 16);
	mapped->end = take_number(&line, 16);
	if (strlen(line) < 5)
		return false;
	*is_executable = line[2] == 'x';
	line += 5;
	*offset = take_number(&line, 16);
	unsigned major = (unsigned)take_number(&line, 16);
	mapped->device = makedev(major, (unsigned)take_number(&line, 16));
	mapped->inode = take_number(&line, 10);
	mapped->path = line + strspn(line, " ");
	return true;
}
