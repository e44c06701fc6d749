#include "symbols/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/system.h"
#include "base/text.h"
#include "binary/fetcher.h"
#include "symbols/functions.h"
#include "symbols/lines.h"

#define CHEAP_DWARF_BYTES (4 * MIB)
#define LARGEST_SOURCE_BYTES (32 * MIB)

struct files {
	struct functions functions;
	struct lines *lines;
	bool lines_tried;
	char root[32]; /* of a live process that has the module, or empty */
};

struct sources {
	bool demangle, waits;
	struct fetcher *fetcher;
	const char *problem; /* why there is none */
	const char *symfs;
	atomic_uint changes;
	_Atomic(const char *) symdirs;

	pthread_mutex_t
		quick; /* over `answers`, `kept` and `strings`; never held while a file is read */
	struct map answers;
	VEC(void *) kept;
	struct map strings;

	pthread_mutex_t slow; /* over all that follows */
	unsigned generation;
	struct finder finder;
	struct map files;
};

static const struct source_sites nothing = { 0 };

/* Takes ownership. [holds the quick lock] */
static void *keep(struct sources *sources, void *memory)
{
	if (memory && VEC_PUSH(&sources->kept, memory))
		return memory;
	free(memory);
	return NULL;
}

static const char *keep_text(struct sources *sources, const char *text)
{
	pthread_mutex_lock(&sources->quick);
	struct map_slot *slot = map_insert(&sources->strings, hash_text(0, text));
	if (slot && !slot->pointer)
		slot->pointer = keep(sources, strdup(text));
	const char *kept = slot && slot->pointer ? slot->pointer : "";
	pthread_mutex_unlock(&sources->quick);
	return kept;
}

int sources_new(const struct symbol_paths *paths, bool demangle, bool waits, struct sources **out)
{
	struct sources *sources = malloc(sizeof(*sources));
	if (!sources)
		return -ENOMEM;
	*sources = (struct sources){ demangle, waits, .quick = PTHREAD_MUTEX_INITIALIZER,
				     .slow = PTHREAD_MUTEX_INITIALIZER };
	elf_version(EV_CURRENT);
	sources->symfs = keep_text(sources, paths->symfs);
	sources_set_symdirs(sources, paths->symdirs);
	sources->fetcher = paths->debuginfod ? fetcher_new(&sources->problem) : NULL;
	*out = sources;
	return 0;
}

static void close_files(struct sources *sources)
{
	MAP_EACH(slot, &sources->files) {
		struct files *files = slot->pointer;
		if (!files)
			continue;
		lines_close(files->lines);
		functions_free(&files->functions);
		free(files);
	}
	map_free(&sources->files);
	finder_free(&sources->finder);
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	fetcher_free(sources->fetcher);
	close_files(sources);
	VEC_EACH(memory, &sources->kept)
		free(*memory);
	VEC_FREE(&sources->kept);
	map_free(&sources->answers);
	map_free(&sources->strings);
	free(sources);
}

void sources_set_symdirs(struct sources *sources, const char *symdirs)
{
	sources->symdirs = keep_text(sources, symdirs);
	sources->changes++;
}

const char *sources_symdirs(struct sources *sources)
{
	return sources->symdirs;
}

unsigned sources_generation(struct sources *sources)
{
	return sources->changes + (sources->fetcher ? fetcher_arrivals(sources->fetcher) : 0);
}

static void start_generation(struct sources *sources)
{
	unsigned generation = sources_generation(sources);
	if (generation == sources->generation)
		return;
	sources->generation = generation;
	close_files(sources);
	sources->finder = (struct finder){ .paths = { sources->symfs, sources->symdirs, false } };
}

static struct image *fetch(struct sources *sources, const char *name, const char *id)
{
	const char *path = sources->fetcher && image_id_is_build_id(id)
				   ? fetcher_get(sources->fetcher, id, sources->waits)
				   : NULL;
	int fd = path ? file_open_regular(path, &(struct stat){ 0 }) : -1;
	struct image *image = NULL;
	if (fd >= 0 && (image_open(fd, &image) != 0 || strcmp(image->id, id) != 0)) {
		finder_note(&sources->finder,
			    "The debuginfod server's file for %s is damaged or of another build, "
			    "and is not used.",
			    name);
		image_close(image);
		image = NULL;
	}
	file_close(&fd);
	return image;
}

static struct files *files_for(struct sources *sources, const struct code_ref *code, uint64_t key)
{
	struct map_slot *slot = map_insert(&sources->files, key);
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	struct files *files = slot->pointer = calloc(1, sizeof(*files));
	if (!files)
		return NULL;
	if (code->pid)
		snprintf(files->root, sizeof(files->root), "/proc/%d/root", code->pid);
	const char *root = code->pid ? files->root : NULL;
	struct functions *functions = &files->functions;
	functions->image = finder_open_module(&sources->finder, root, code->path, code->id);
	if (functions->image && image_has_dwarf(functions->image))
		return files;
	functions->debug =
		finder_open_debug(&sources->finder, root, code->path, code->id, functions->image);
	if (!functions->debug)
		functions->debug = fetch(sources, code->path, code->id);
	return files;
}

/* False if the lines need a shared file, and there is none to use. */
static bool add_shared(struct sources *sources, struct files *files)
{
	char path[PATH_MAX];
	char id[IMAGE_ID_BYTES];
	if (!lines_name_shared(files->lines, path, id))
		return true;
	struct image *shared =
		finder_open_shared(&sources->finder, *files->root ? files->root : NULL, path, id);
	return lines_take_shared(files->lines, shared ? shared : fetch(sources, path, id));
}

/* False if it is left unopened for now. */
static bool open_lines(struct sources *sources, struct files *files, const char *path,
		       enum effort effort)
{
	const struct image *image =
		files->functions.debug ? files->functions.debug : files->functions.image;
	GElf_Shdr header = { 0 };
	if (files->lines_tried || !image || !image_has_dwarf(image))
		return true;
	if (effort < EFFORT_FULL &&
	    (!image_section(image, ".debug_info", &header) ||
	     header.sh_size * (header.sh_flags & SHF_COMPRESSED ? 16 : 1) > CHEAP_DWARF_BYTES))
		return false;
	files->lines_tried = true;
	files->lines = lines_open(image);
	if (files->lines && !add_shared(sources, files)) {
		lines_close(files->lines);
		files->lines = NULL;
	}
	if (!files->lines)
		finder_note(&sources->finder,
			    "The debug information of %s is damaged, or lacks the file that it "
			    "shares with others, so there are no lines; install it again.",
			    path);
	return true;
}

static void name_site(struct sources *sources, struct source_site *site, const char *module_path,
		      const char *name, bool is_inlined)
{
	char *readable = sources->demangle ? demangle(name) : NULL;
	site->name = keep_text(sources, readable ? readable : name);
	site->traits = frame_classify(
		&(struct frame_evidence){ module_path, name, readable, site->file, is_inlined });
	free(readable);
}

static const char *keep_file(struct sources *sources, const struct inlined *inlined)
{
	char path[PATH_MAX];
	if (!inlined->file || inlined->line <= 0)
		return NULL;
	bool relative = inlined->file[0] != '/' && inlined->folder &&
			strncmp(inlined->file, inlined->folder, strlen(inlined->folder)) != 0;
	snprintf(path, sizeof(path), "%s%s%s", relative ? inlined->folder : "", relative ? "/" : "",
		 inlined->file);
	return keep_text(sources, path);
}

/* A debug file keeps its segments' addresses and not their offsets, so the recorded difference is
 * used. */
static bool locate(const struct functions *functions, const struct code_ref *code,
		   uint64_t *address)
{
	*address = code->offset + code->bias;
	return functions->image ? image_address_of(functions->image, code->offset, address)
				: functions->debug && code->bias != NO_BIAS;
}

static struct source_sites *look_up(struct sources *sources, struct files *files,
				    const struct code_ref *code)
{
	struct functions *functions = &files->functions;
	struct inlined chain[MOST_INLINED] = { 0 };
	uint64_t address;
	if (!locate(functions, code, &address))
		return NULL;
	size_t found = files->lines ? lines_lookup(files->lines, address, chain) : 0;
	size_t count = MAX(found, 1);
	struct source_sites *sites = malloc(sizeof(*sites) + count * sizeof(sites->items[0]));
	if (!sites)
		return NULL;
	sites->count = count;
	for (size_t i = 0; i < count; i++) {
		sites->items[i] = (struct source_site){ .file = keep_file(sources, &chain[i]),
							.line = chain[i].line };
		if (i + 1 < count)
			name_site(sources, &sites->items[i], code->path,
				  chain[i].name ? chain[i].name : NAME_UNKNOWN, true);
	}
	struct buffer name = { 0 };
	if (code->unnamed &&
	    functions_name(functions, &sources->finder, code->path, address, &name))
		name_site(sources, &sites->items[count - 1], code->path, buffer_text(&name), false);
	buffer_free(&name);
	return sites;
}

static const struct source_sites *remembered(struct sources *sources, uint64_t key)
{
	pthread_mutex_lock(&sources->quick);
	const struct source_sites *sites = map_pointer(&sources->answers, key);
	pthread_mutex_unlock(&sources->quick);
	return sites;
}

static const struct source_sites *remember(struct sources *sources, uint64_t key,
					   struct source_sites *found)
{
	pthread_mutex_lock(&sources->quick);
	const struct source_sites *sites = keep(sources, found) ? found : &nothing;
	map_set_pointer(&sources->answers, key, (void *)sites);
	pthread_mutex_unlock(&sources->quick);
	return sites;
}

const struct source_sites *sources_lookup(struct sources *sources, const struct code_ref *code,
					  enum effort effort)
{
	if (code->path[0] != '/' || !code->id[0])
		return &nothing;
	/* An answer is kept under one key if it is final, and under the next if it lacks the lines.
	 */
	uint64_t module = hash_text(hash_text(0, code->path), code->id);
	const uint64_t parts[] = { code->offset, code->unnamed, sources_generation(sources) };
	uint64_t key = hash_bytes(module, parts, sizeof(parts)) >> 1 & ~(uint64_t)1;
	const struct source_sites *sites = remembered(sources, key);
	const struct source_sites *partial = sites ? NULL : remembered(sources, key + 1);
	if (sites || effort == EFFORT_NONE)
		return sites ? sites : partial ? partial : &nothing;

	pthread_mutex_lock(&sources->slow);
	start_generation(sources);
	struct files *files = files_for(sources, code, module);
	bool final = !files || open_lines(sources, files, code->path, effort);
	sites = !final && partial ? partial
				  : remember(sources, key + !final,
					     files && (files->lines || code->unnamed)
						     ? look_up(sources, files, code)
						     : NULL);
	pthread_mutex_unlock(&sources->slow);
	return sites;
}

void sources_visit_notes(struct sources *sources, void (*visit)(void *user, const char *note),
			 void *user)
{
	if (sources->problem)
		visit(user, sources->problem);
	pthread_mutex_lock(&sources->slow);
	const struct buffer *notes = &sources->finder.notes;
	for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1)
		visit(user, notes->data + at);
	pthread_mutex_unlock(&sources->slow);
}

static int read_source(const char *folder, const char *path, struct buffer *out)
{
	char whole[PATH_MAX];
	struct stat file;
	snprintf(whole, sizeof(whole), "%s%s%s", folder, *folder ? "/" : "", path);
	int fd = file_open_regular(whole, &file);
	int err = fd >= 0 && file.st_size ? file_read_rest(fd, LARGEST_SOURCE_BYTES, out)
		  : fd == -EACCES         ? fd
					  : -ENOENT;
	file_close(&fd);
	return err;
}

/* Under a symbol folder it is looked for by ever shorter ends of its path. */
int sources_read_file(struct sources *sources, const char *path, struct buffer *out)
{
	char folder[PATH_MAX];
	int err = *sources->symfs ? read_source(sources->symfs, path, out) : -ENOENT;
	for (const char *list = sources->symdirs;
	     err == -ENOENT && text_split(&list, ":", folder, sizeof(folder));)
		for (const char *end = path; err == -ENOENT && end; end = strchr(end + 1, '/'))
			err = read_source(folder, end, out);
	return err == -ENOENT ? read_source("", path, out) : err;
}
