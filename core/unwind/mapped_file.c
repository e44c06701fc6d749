/* Tries the ways that /proc offers to reach a mapped file. */
#include "unwind/mapped_file.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/system.h"
#include "base/text.h"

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

int mapped_file_open(const struct mapped *mapped, const char *path, struct stat *file)
{
	const char *link = FORMAT_PATH("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapped->pid,
				       mapped->start, mapped->end);
	int fd = open_by_link(link, mapped, path, file);
	if (fd < 0)
		fd = open_by_link(FORMAT_PATH("/proc/%d/exe", mapped->pid), mapped, path, file);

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

/* Every 64-bit process has the same vDSO as lanetop has. */
int mapped_file_open_vdso(uint64_t size_bytes, uint64_t end)
{
	const Elf64_Ehdr *ours = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!ours || end <= UINT32_MAX)
		return -ENOEXEC;
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return error_code();
	size_t our_bytes = ours->e_shoff + (size_t)ours->e_shnum * ours->e_shentsize;
	int err = file_write_all(fd, ours, MIN(size_bytes, our_bytes));
	if (err)
		close(fd);
	return err ? err : fd;
}
