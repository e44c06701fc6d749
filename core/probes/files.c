/* Lists the files from /proc, or asks the dynamic loader which ones a command will get. */
#include "probes/files.h"

#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "unwind/files/mapped_file.h"

/* Takes over the descriptor, which may be an error. */
static struct probe_file *add(struct probe_files *files, int taken_fd, const char *path,
			      int32_t pid)
{
	SCOPED(file_close) int fd = taken_fd;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0 || !VEC_RESERVE(&files->list, 1))
		return NULL;
	struct map_slot *slot = map_insert(&files->seen, hash_number(status.st_dev, status.st_ino));
	if (!slot || slot->number)
		return slot ? &files->list.items[slot->number - 1] : NULL;
	struct probe_file file = { strdup(path), .pid = pid };
	struct image **image = &file.functions.image;
	/* The kernel has no probes for 32-bit ARM code on arm64. */
	if (!file.path || image_open(fd, image) != 0 ||
	    ((*image)->arch != &arch_native && (*image)->arch != &arch_x86)) {
		image_close(*image);
		free(file.path);
		return NULL;
	}
	files->list.items[files->list.count++] = file;
	slot->number = files->list.count;
	return VEC_LAST(&files->list);
}

struct probe_file *probe_files_add_path(struct probe_files *files, const char *path)
{
	return add(files, file_open_regular(path, &(struct stat){ 0 }), path, 0);
}

static void add_mapped(struct probe_files *files, int32_t pid, struct map *visited)
{
	SCOPED(buffer_free) struct buffer maps = { 0 };
	procfs_read(pid, "maps", &maps);
	for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
		struct mapped mapped = { .pid = pid };
		bool is_executable;
		if (!mapped_parse_line(line, &mapped, &(uint64_t){ 0 }, &is_executable) ||
		    !is_executable || mapped.path[0] != '/')
			continue;
		struct map_slot *slot =
			map_insert(visited, hash_number(mapped.device, mapped.inode));
		if (!slot || slot->number++)
			continue;
		char path[PATH_MAX];
		text_copy(path, sizeof(path), mapped.path);
		char *suffix = strstr(path, DELETED_SUFFIX);
		if (suffix)
			*suffix = '\0';
		add(files, mapped_file_open(&mapped, path, &(struct stat){ 0 }), path, pid);
	}
}

/* The loader prints lines such as "libc.so.6 => /lib/libc.so.6 (0x7f12)", and runs nothing. */
static void add_libraries(struct probe_files *files, const struct image *program)
{
	struct elf_section section = image_read_section(program, ".interp");
	char loader[PATH_MAX] = "";
	char path[PATH_MAX];
	if (!section.size_bytes)
		return;
	memcpy(loader, section.data->d_buf, MIN(section.size_bytes, sizeof(loader) - 1));
	image_read_path(program, path);
	SCOPED(buffer_free) struct buffer list = { 0 };
	spawn_ask((const char *[]){ loader, "--list", path, NULL }, &list);
	for (const char *at = buffer_text(&list); text_split(&at, "\n", path, sizeof(path));) {
		char *start = strchr(path, '/');
		char *end = strrchr(path, '(');
		if (start && end > start) {
			end[-1] = '\0';
			probe_files_add_path(files, start);
		}
	}
}

/* For a script, its interpreter is the program. */
static void add_command(struct probe_files *files, const struct launch *launch)
{
	char start[PATH_MAX] = "";
	char interpreter[PATH_MAX];
	int fd = launch_open_command(launch);
	bool is_script =
		pread(fd, start, sizeof(start) - 1, 0) > 0 && text_starts_with(start, "#!");
	const struct probe_file *program = add(files, fd, launch->command, 0);
	const char *words = start + strlen("#!");
	if (is_script && text_split(&words, " \t\n", interpreter, sizeof(interpreter)))
		program = probe_files_add_path(files, interpreter);
	if (program)
		add_libraries(files, program->functions.image);
}

void probe_files_add_target(struct probe_files *files, const struct target *target)
{
	SCOPED(map_free) struct map visited = { 0 };
	if (launch_is_held(&target->launch))
		add_command(files, &target->launch);
	MAP_EACH_POINTER(const struct process, process, &target->processes)
		add_mapped(files, process->pid, &visited);
}

void probe_files_free(struct probe_files *files)
{
	VEC_EACH(file, &files->list) {
		functions_free(&file->functions);
		free(file->path);
	}
	VEC_FREE(&files->list);
	map_free(&files->seen);
	finder_free(&files->finder);
}

const struct symbols *probe_file_symbols(struct probe_files *files, struct probe_file *file)
{
	struct functions *functions = &file->functions;
	if (!functions->loaded && !image_has_dwarf(functions->image))
		functions->debug = finder_open_debug(&files->finder, file->pid, file->path,
						     functions->image->id, functions->image);
	functions_load(functions, &files->finder, file->path);
	return &functions->symbols;
}

void probe_file_visit(struct probe_files *files, struct probe_file *file, symbol_visitor *visit,
		      void *user)
{
	const struct symbols *symbols = probe_file_symbols(files, file);
	VEC_EACH(symbol, &symbols->list)
		visit(user, file, symbol, symbols_name(symbols, symbol));
	VEC_EACH(symbol, &symbols->aliases)
		visit(user, file, symbol, symbols_name(symbols, symbol));
}
