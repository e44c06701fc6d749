/* Keeps the list of modules, opens their files, and caches what has been read from their code. */
#include "unwind/module.h"

#include "base/system.h"
#include "base/text.h"
#include "binary/analysis/analysis.h"
#include "binary/pattern.h"
#include "binary/zip.h"
#include "runtimes/go/golang.h"

/* The libraries that start a JVM, and those with the native methods of its base module. */
#define RUNTIME_HELPER_FILES "libjli.so libjava.so libnio.so libnet.so"

struct module {
	struct module_info info; /* module_info() needs this to be first */
	bool is_open, is_marked, is_deleted;
	int fd;
	struct stat file;     /* as it was when `fd` was opened */
	struct zip_part part; /* where the module lies in its archive; zero if it is in none */

	struct finder *finder; /* that of all the modules */
	struct image *image;
	struct rules *rules;
	struct analysis *analysis;           /* opened on first use */
	GROUPS(struct rule) generated_rules; /* a JIT's, by offset */
	struct map calls;        /* address -> the distance (high half) and the kind of a call */
	struct map system_calls; /* offset -> 2 + the number of the system call */
	struct symbols runtime_symbols;
	struct symbols functions;
	bool has_functions; /* they are loaded only if some code has no unwind entry */
};

struct modules {
	VEC(struct module *) all;
	struct map by_file;
	size_t retired_count;
	struct jit_clock first_counter;
	struct finder finder;
	struct managed_functions *managed;
};

/* Takes the first `length` bytes of the path. */
static struct module *add_module(struct modules *modules, enum module_kind kind, const char *path,
				 size_t length)
{
	struct module *module = malloc(sizeof(*module));
	char *copy = strndup(path, length);
	if (!module || !copy || !VEC_PUSH(&modules->all, module)) {
		free(module);
		free(copy);
		return NULL;
	}
	*module = (struct module){ { (uint32_t)modules->all.count, kind, .path = copy,
				     .bias = NO_BIAS, .jit.tmp_fd = -1 },
				   .is_open = kind != MODULE_FILE && kind != MODULE_VDSO,
				   .fd = -1,
				   .finder = &modules->finder };
	return module;
}

static size_t length_without_deleted(const char *path)
{
	size_t shorter = strlen(path) - MIN(strlen(path), strlen(DELETED_SUFFIX));
	return shorter && strcmp(path + shorter, DELETED_SUFFIX) == 0 ? shorter : strlen(path);
}

struct modules *modules_new(void)
{
	struct modules *modules =
		NEW(struct modules, .first_counter = jit_clock_of_counter(NULL),
		    .finder.paths = { "", "", false }, .managed = managed_functions_new());
	elf_version(EV_CURRENT);
	if (modules && modules->managed &&
	    add_module(modules, MODULE_KERNEL, "[kernel]", PATH_MAX) &&
	    add_module(modules, MODULE_ANONYMOUS, "[anonymous]", PATH_MAX) &&
	    add_module(modules, MODULE_UNKNOWN, "[unknown]", PATH_MAX))
		return modules;
	modules_free(modules);
	return NULL;
}

static void retire(struct module *module)
{
	analysis_close(module->analysis);
	rules_free(module->rules);
	GROUPS_FREE(&module->generated_rules);
	jitdump_free(module->info.jitdump);
	image_close(module->image);
	map_free(&module->calls);
	map_free(&module->system_calls);
	symbols_free(&module->functions);
	symbols_free(&module->runtime_symbols);
	file_close(&module->fd);
	file_close(&module->info.jit.tmp_fd);
	module->analysis = NULL;
	module->rules = NULL;
	module->image = NULL;
	module->info.jitdump = NULL;
	module->is_open = module->info.is_retired = true;
}

void modules_free(struct modules *modules)
{
	if (!modules)
		return;
	VEC_EACH(module, &modules->all) {
		retire(*module);
		free((char *)(*module)->info.path);
		free((char *)(*module)->info.source_file);
		free(*module);
	}
	VEC_FREE(&modules->all);
	map_free(&modules->by_file);
	finder_free(&modules->finder);
	managed_functions_free(modules->managed);
	free(modules);
}

void modules_set_symbol_paths(struct modules *modules, const struct symbol_paths *paths)
{
	modules->finder.paths = *paths;
}

struct module *modules_special(const struct modules *modules, enum module_kind kind)
{
	return modules->all.items[kind];
}

struct module *modules_add_recorded(struct modules *modules, enum module_kind kind,
				    const char *path, const struct recorded *recorded)
{
	size_t length = recorded->symbols ? strlen(path) : length_without_deleted(path);
	struct module *module = add_module(modules, kind, path, length);
	if (!module)
		return NULL;
	module->is_open = recorded->symbols != NULL;
	module->info.is_recorded = recorded->finder != NULL;
	module->info.recorded = *recorded;
	/* If the file had been deleted, whatever lies at its path is too new. */
	module->info.recorded.written = path[length] ? 0 : recorded->written;
	text_copy(module->info.build_id, IMAGE_ID_BYTES, recorded->id);
	return module;
}

struct module *modules_add_jit(struct modules *modules, const char *runtime, int32_t pid,
			       struct jit_source source)
{
	struct jitdump *dump = jitdump_new();
	struct module *module = dump ? add_module(modules, MODULE_JIT, "[jit]", PATH_MAX) : NULL;
	if (!module) {
		jitdump_free(dump);
		file_close(&source.tmp_fd);
		return NULL;
	}
	module->info.jit = source;
	module->info.jitdump = dump;
	module->info.pid = pid;
	snprintf(module->info.build_id, IMAGE_ID_BYTES, "%s %d", runtime, pid);
	return module;
}

void modules_set_kernel_symbols(struct modules *modules, const struct symbols *symbols,
				uint64_t bias)
{
	modules_special(modules, MODULE_KERNEL)->info.recorded =
		(struct recorded){ .symbols = symbols, .bias = bias };
}

/* Copying over a program with `cp` keeps its inode, but changes its code. */
static bool was_rewritten(const struct module *module)
{
	struct stat now;
	return module->info.kind == MODULE_FILE && module->fd >= 0 &&
	       fstat(module->fd, &now) == 0 &&
	       (now.st_size != module->file.st_size ||
		memcmp(&now.st_mtim, &module->file.st_mtim, sizeof(now.st_mtim)) != 0);
}

/* Takes a descriptor, or the negative errno of a failed open. */
static void set_file(struct module *module, int fd)
{
	file_close(&module->fd);
	module->fd = MAX(fd, -1);
	module->info.error = fd < 0 || fstat(fd, &module->file) == 0 ? MIN(fd, 0) : error_code();
}

static struct map_slot *slot_for(struct modules *modules, uint64_t key)
{
	struct map_slot *slot = map_insert(&modules->by_file, key);
	if (slot && slot->pointer && module_info(slot->pointer)->is_retired)
		slot->pointer = NULL;
	return slot;
}

struct module *modules_find_managed(struct modules *modules, enum module_role role,
				    const char *path, const char *source_file)
{
	uint64_t key = hash_text(MODULE_MANAGED + role, path);
	struct map_slot *slot = slot_for(modules, source_file ? hash_text(key, source_file) : key);
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	struct module *module = slot->pointer = add_module(modules, MODULE_MANAGED, path, PATH_MAX);
	if (module) {
		module->info.role = role;
		module->info.functions = modules->managed;
		module->info.source_file = source_file ? strndup(source_file, PATH_MAX) : NULL;
	}
	return module;
}

struct managed_functions *modules_managed_functions(const struct modules *modules)
{
	return modules->managed;
}

static bool starts_with(int fd, const char *magic)
{
	char start[SELFMAG];
	return fd >= 0 && pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       memcmp(start, magic, sizeof(start)) == 0;
}

/*
 * Android maps a library straight from its APK. If no library is at the offset, this returns the
 * archive itself, whose error says why.
 */
static struct module *find_in_archive(struct modules *modules, struct module *archive,
				      uint64_t offset)
{
	struct zip_entry entry;
	archive->info.error = zip_find(archive->fd, NULL, offset, &entry);
	if (archive->info.error)
		return archive;
	archive->is_marked = true;
	struct map_slot *slot = slot_for(modules, hash_number(archive->info.id, entry.part.offset));
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	const char *path = FORMAT_PATH("%s" ZIP_SEPARATOR "%s", archive->info.path, entry.name);
	struct module *module = slot->pointer = add_module(modules, MODULE_FILE, path, PATH_MAX);
	if (module) {
		int fd = fcntl(archive->fd, F_DUPFD_CLOEXEC, 0);
		set_file(module, fd < 0 ? error_code() : fd);
		module->info.pid = archive->info.pid;
		module->file = archive->file;
		module->part = entry.part;
	}
	return module;
}

static struct module *find_file(struct modules *modules, const struct mapped *mapped,
				enum module_kind kind)
{
	const char *path = mapped->path;
	size_t length = length_without_deleted(path);
	const uint64_t identity[] = { mapped->device, mapped->inode,
				      kind == MODULE_VDSO && mapped->end <= UINT32_MAX };
	struct map_slot *slot = slot_for(
		modules, hash_bytes(hash_bytes(0, identity, sizeof(identity)), path, length));
	struct module *module = slot ? slot->pointer : NULL;
	/* A file that could not be opened through one process is tried again through the next. */
	if (!slot || (module && (module->info.kind == MODULE_ANONYMOUS ||
				 (module->fd >= 0 ? !was_rewritten(module)
						  : module->info.pid == mapped->pid))))
		return module;

	if (!module || module->fd >= 0 || module->is_open)
		module = slot->pointer = add_module(modules, kind, path, length);
	if (!module)
		return NULL;
	/*
	 * The descriptor is opened at once, since the file may be replaced before its first sample.
	 */
	int fd = mapped_file_open(mapped, module->info.path, &module->file);
	set_file(module, fd);
	module->info.pid = mapped->pid;
	module->is_deleted = path[length] != '\0';
	module->info.is_archive = !starts_with(fd, ELFMAG) &&
				  (starts_with(fd, ZIP_MAGIC) || (fd >= 0 && strstr(path, ".apk")));
	/* Some JITs run their code from a file in memory. */
	if (!text_starts_with(path, "/memfd:") || starts_with(fd, ELFMAG))
		return module;
	file_close(&module->fd);
	return slot->pointer = modules_special(modules, MODULE_ANONYMOUS);
}

struct module *modules_find(struct modules *modules, const struct mapped *mapped, uint64_t *offset)
{
	bool vdso = strcmp(mapped->path, "[vdso]") == 0;
	if (!vdso && (mapped->path[0] != '/' || !mapped->inode ||
		      pattern_matches(mapped->path, "/dev/zero* /dev/ashmem* /anon_hugepage*")))
		return modules_special(modules, MODULE_ANONYMOUS);
	/* A jitdump file is written after it is mapped, so its age does not show it to be another.
	 */
	struct mapped ageless = *mapped;
	ageless.time_ns = 0;
	if (jitdump_has_path(mapped->path))
		return find_file(modules, &ageless, MODULE_JITDUMP);
	struct module *module = find_file(modules, mapped, vdso ? MODULE_VDSO : MODULE_FILE);
	if (module && module->info.is_archive)
		module = find_in_archive(modules, module, *offset);
	*offset -= module ? module->part.offset : 0;
	return module;
}

struct jit_clock modules_first_counter(const struct modules *modules)
{
	return modules->first_counter;
}

size_t modules_count(const struct modules *modules)
{
	return modules->all.count - modules->retired_count;
}

void modules_retire_unmarked(struct modules *modules)
{
	VEC_EACH(each, &modules->all) {
		struct module *module = *each;
		bool is_file =
			module->info.kind == MODULE_FILE || module->info.kind == MODULE_JITDUMP;
		if (is_file && !module->is_marked && !module->info.is_retired) {
			retire(module);
			modules->retired_count++;
		}
		module->is_marked = false;
	}
}

void module_mark_used(struct module *module)
{
	module->is_marked = true;
}

/* The naming thread looks for the same file, and reports any problems with it. */
static struct image *open_debug_file(void *user)
{
	const struct module *module = user;
	const struct module_info *info = &module->info;
	if (image_has_dwarf(module->image))
		return NULL;
	struct image *debug = finder_open_debug(module->finder, info->pid, info->path,
						module->image->id, module->image);
	buffer_free(&module->finder->notes);
	return debug;
}

/* A file in huge pages may hold a copy of a program's first segment, with the ELF header. */
static bool is_only_start(const struct image *image)
{
	GElf_Ehdr header;
	return gelf_getehdr(image->elf, &header) && header.e_shoff &&
	       !image_find_section(image, ".text", NULL);
}

/* This is kept out of line, so that module_open stays cheap. That runs for every stack frame. */
__attribute__((noinline)) static void open_image(struct module *module)
{
	struct module_info *info = &module->info;
	module->is_open = true;
	if (info->is_recorded)
		set_file(module,
			 recorded_open(&info->recorded, info->path, info->kind == MODULE_VDSO));
	/* libelf reads only whole files, so a library is copied out of its archive. */
	if (!info->error && module->part.size_bytes && !was_rewritten(module))
		set_file(module, zip_extract(module->fd, module->part));
	if (!info->error)
		info->error = module_open_copy(module, &module->image);
	if (module->image && module->is_deleted && is_only_start(module->image)) {
		image_close(module->image);
		module->image = NULL;
		info->error = -ENOEXEC;
	}
	if (!module->image)
		return;
	text_copy(info->build_id, IMAGE_ID_BYTES, module->image->id);
	info->bias = image_bias(module->image);
	struct go_table go = golang_find_table(module->image);
	info->is_go = go.data != NULL;
	info->is_c_library = pattern_matches(text_base_name(info->path), C_LIBRARY_FILES);
	info->runtime =
		info->is_recorded ? NULL : runtime_type_of(module->image, &module->runtime_symbols);
	if (info->runtime || pattern_matches(text_base_name(info->path), RUNTIME_HELPER_FILES))
		info->role = MODULE_ROLE_RUNTIME;
	module->rules = rules_new(module->image, go, open_debug_file, module);
}

const struct image *module_open(struct module *module)
{
	if (!module->is_open)
		open_image(module);
	return module->image;
}

const struct image *module_image(const struct module *module)
{
	return module->image;
}

int module_open_copy(const struct module *module, struct image **image)
{
	return module->fd < 0 ? 0 : was_rewritten(module) ? -ESTALE : image_open(module->fd, image);
}

void module_add_jitdump(struct module *module, struct jitdump_file file,
			const struct module *mapped)
{
	if (mapped) {
		file.path = mapped->info.path;
		file.fd = mapped->info.error ? mapped->info.error : mapped->fd;
	}
	jitdump_add(module->info.jitdump, &file);
	snprintf(module->info.build_id, IMAGE_ID_BYTES, "jitdump %d", module->info.pid);
}

const struct symbols *module_runtime_symbols(const struct module *module)
{
	return &module->runtime_symbols;
}

void module_note_replaced_code(struct module *module)
{
	module->info.generation++;
}

/* Without a file, libunwind cannot take the step that a complex rule would need. */
static struct rule rule_from_jitdump(const struct module *module, const struct arch *arch,
				     uint64_t offset)
{
	struct rule rule = { 0 };
	uint64_t address = 0;
	SCOPED(jit_table_close)
	struct jit_table table = jitdump_open_table(module->info.jitdump, offset, &address);
	bool is_usable =
		rule_from_table(arch, table.cfi, address, &rule) && rule.kind == RULE_SIMPLE;
	return is_usable ? rule : (struct rule){ .kind = RULE_NO_TABLE };
}

const struct rule *module_find_rule(struct module *module, const struct arch *arch, uint64_t offset)
{
	static const struct rule none = { .kind = RULE_NONE };
	static const struct rule no_table = { .kind = RULE_NO_TABLE };
	const struct rule *rule = NULL;
	if (module->rules && module->image->arch == arch)
		rule = rules_find(module->rules, offset);
	else if (module->info.jitdump && offset >= JITDUMP_FIRST_OFFSET)
		rule = GROUP_FOR(&module->generated_rules, offset,
				 rule_from_jitdump(module, arch, offset));
	return rule ? rule : module->info.kind == MODULE_JIT ? &no_table : &none;
}

struct analysis *module_analysis(struct module *module)
{
	if (!module->analysis && module_open(module))
		module->analysis = analysis_open(module->image);
	return module->analysis;
}

int module_system_call_at(struct module *module, uint64_t offset)
{
	struct map_slot *slot = map_insert(&module->system_calls, offset);
	const struct image *image = module->image;
	if (slot && !slot->number) {
		uint8_t code[SYSTEM_CALL_BYTES];
		uint64_t address;
		bool is_read = image->arch && image_address_of(image, offset, &address) &&
			       image_read(image, address + 1 - sizeof(code), code, sizeof(code));
		slot->number = (uint64_t)(is_read ? image->arch->system_call_before(code) : -1) + 2;
	}
	return slot ? (int)slot->number - 2 : -1;
}

enum call_kind module_call_before(struct module *module, uint64_t address, int32_t *distance)
{
	struct map_slot *slot = map_insert(&module->calls, address);
	const struct image *image = module->image;
	*distance = 0;
	if (!slot || !image->arch)
		return CALL_NONE;
	if (!slot->number) {
		uint8_t code[CALL_BYTES];
		bool is_read = image_read(image, address - sizeof(code), code, sizeof(code));
		enum call_kind kind =
			is_read ? image->arch->call_before(code, address, distance) : CALL_NONE;
		slot->number = pair_key((uint32_t)*distance, 1 + kind);
	}
	*distance = (int32_t)(slot->number >> 32);
	return (uint32_t)slot->number - 1;
}

const struct symbol *module_find_function(struct module *module, uint64_t address)
{
	if (!module->has_functions)
		symbols_load_elf(&module->functions, module->image, module->image, true);
	module->has_functions = true;
	return symbols_find(&module->functions, address);
}
