/* Lists the plugin files in folders, and loads and checks a plugin when it is needed. */
#include "scheduler/registry.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>

#include "base/option.h"
#include "base/process/crash.h"
#include "base/system.h"
#include "base/text.h"
#include "ingest/sized.h"

#define MOST_OPTIONS 256

static int add_file(struct registry *registry, const char *folder, const char *file)
{
	if (fnmatch("?*.so", file, 0) != 0)
		return 0;
	VEC_EACH(known, &registry->plugins)
		if (strcmp(text_base_name((*known)->path), file) == 0)
			return 0;
	size_t path_bytes = strlen(folder) + strlen(file) + sizeof("/");
	struct plugin *plugin = calloc(1, sizeof(*plugin) + path_bytes);
	if (!plugin || !VEC_PUSH(&registry->plugins, plugin)) {
		free(plugin);
		return -ENOMEM;
	}
	text_copy(plugin->name, strlen(file) - strlen(".so") + 1, file);
	snprintf(plugin->path, path_bytes, "%s/%s", folder, file);
	return 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct plugin *const *)a)->name, (*(struct plugin *const *)b)->name);
}

int registry_scan(struct registry *registry, const char *folder)
{
	SCOPED(folder_close) DIR *listing = opendir(folder);
	if (!listing)
		return error_code();
	int err = 0;
	for (const struct dirent *entry; !err && (entry = readdir(listing));)
		err = add_file(registry, folder, entry->d_name);
	VEC_SORT(&registry->plugins, by_name);
	return err;
}

void registry_free(struct registry *registry)
{
	VEC_EACH(plugin, &registry->plugins) {
		if ((*plugin)->library)
			dlclose((*plugin)->library);
		VEC_FREE(&(*plugin)->options);
		free(*plugin);
	}
	VEC_FREE(&registry->plugins);
}

/*
 * Returns what is wrong with a file, or NULL. The dynamic loader maps a file without checking its
 * length, so a file that is cut short would kill us with SIGBUS.
 */
static const char *check_file(const char *path)
{
	SCOPED(file_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return strerror(errno);
	struct stat file;
	ElfW(Ehdr) header;
	if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ||
	    pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return "it is not a shared object";
	for (size_t i = 0; header.e_phentsize == sizeof(ElfW(Phdr)) && i < header.e_phnum; i++) {
		ElfW(Phdr) segment;
		off_t offset = (off_t)(header.e_phoff + i * sizeof(segment));
		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment) ||
		    (segment.p_type == PT_LOAD &&
		     segment.p_offset + segment.p_filesz > (uint64_t)file.st_size))
			return "the file is cut short";
	}
	return NULL;
}

static int broken(struct plugin *plugin, const char *fault)
{
	return error_set(&plugin->problem, -ENOEXEC,
			 "plugin %s is broken: %s; rebuild %s, or leave it out of the plugins",
			 plugin->name, fault, plugin->path);
}

static int too_new(struct plugin *plugin)
{
	return error_set(&plugin->problem, -EPROTO,
			 "plugin %s is too new for this lanetop, which has ABI level %d; upgrade "
			 "lanetop, or rebuild %s against its headers",
			 plugin->name, LANETOP_ABI_LEVEL, plugin->path);
}

static int read_options(struct plugin *plugin)
{
	for (const struct lanetop_option *at = plugin->abi.options; at && at->size;
	     at = (const struct lanetop_option *)((const char *)at + at->size)) {
		struct lanetop_option option;
		sized_read(&option, sizeof(option), at);
		if (!option.name || at->size % sizeof(void *) ||
		    plugin->options.count == MOST_OPTIONS)
			return broken(plugin, "its table of options is malformed");
		if (option.type > LANETOP_OPTION_CHOICE)
			return too_new(plugin);
		option.fallback = option.fallback ? option.fallback : "";
		option.help = option.help ? option.help : "";
		int64_t number;
		struct error fault;
		if (option_parse(&option, option.fallback, &number, &fault) != 0) {
			error_format(&fault, "the default of its option %s is not allowed",
				     option.name);
			return broken(plugin, fault.text);
		}
		if (!VEC_PUSH(&plugin->options, option))
			return error_no_memory(&plugin->problem);
	}
	return 0;
}

static int load(struct plugin *plugin)
{
	const char *fault = check_file(plugin->path);
	if (fault)
		return broken(plugin, fault);
	plugin->library = dlopen(plugin->path, RTLD_NOW | RTLD_LOCAL);
	if (!plugin->library)
		return broken(plugin, dlerror());
	const struct lanetop_plugin *abi = dlsym(plugin->library, "lanetop_plugin_v1");
	if (!abi)
		return dlsym(plugin->library, "lanetop_plugin_v2")
			       ? too_new(plugin)
			       : broken(plugin, "it does not export lanetop_plugin_v1");

	crash_add_plugin(plugin->name, abi);
	sized_read(&plugin->abi, sizeof(plugin->abi), abi);
	if (plugin->abi.abi_level > LANETOP_ABI_LEVEL)
		return too_new(plugin);
	/* If the plugin sets a member that we do not know, it asks for something that we lack. */
	for (size_t i = sizeof(*abi); i < abi->size; i++)
		if (i >= 4 * KIB || ((const char *)abi)[i])
			return too_new(plugin);
	if (!plugin->abi.open)
		return broken(plugin, "its lanetop_plugin_v1 has no size or no open function");
	if (!plugin->abi.description)
		plugin->abi.description = "";
	return read_options(plugin);
}

int plugin_load(struct plugin *plugin)
{
	if (!plugin->tried)
		plugin->status = load(plugin);
	if (plugin->status)
		plugin->options.count = 0;
	plugin->tried = true;
	return plugin->status;
}
