/* Keeps the answers that queries read, and fills them in from the modules' debug information. */
#include "symbols/sources.h"

#include "base/names/demangle.h"
#include "base/names/name_parts.h"
#include "base/system.h"
#include "base/text.h"
#include "symbols/call_sites.h"
#include "symbols/listing.h"
#include "symbols/stripped.h"

#define CHEAP_DWARF_BYTES (4 * MIB)

struct missed_code {
	struct code_ref code;
	enum effort effort;
	bool wants_advice, wants_listing;
};

struct missed_file {
	const char *path;
	struct buffer text;
};

enum lines_state {
	LINES_UNKNOWN,  /* the module's files have not been looked for */
	LINES_DEFERRED, /* the lines are too large for EFFORT_CHEAP, and still unopened */
	LINES_ABSENT,
	LINES_STRIPPED, /* absent, and there is no debug file with names either */
	LINES_OPEN,
};

struct module_files {
	struct functions functions;
	struct lines *lines;
	enum lines_state state;
};

/* `offset` is what it was read for, and is the only way to find one that has a problem. */
struct kept_listing {
	struct listing listing;
	uint64_t module, offset;
};

struct sources {
	bool demangle;
	struct fetcher *fetcher;
	const char *fetcher_problem;
	const char *symfs;
	_Atomic(const char *) symdirs;
	atomic_uint symdir_changes;

	/* Queries take this lock, so it is never held while a file is read. */
	pthread_mutex_t answer_lock;
	struct map answers;      /* answer_key -> struct source_sites */
	struct map lines_states; /* module_key -> enum lines_state */
	struct map advice; /* module_key -> one of the strings, which is empty for no advice */
	VEC(struct kept_listing *) listings;
	struct map strings;
	struct buffer notes;

	/* Only sources_load takes this lock. */
	pthread_mutex_t load_lock;
	unsigned generation;
	struct finder finder;
	struct map files; /* module_key -> struct module_files */
};

static const struct source_sites nothing = { 0 };

/* Returns a copy that lasts until sources_free. Equal texts share one copy. */
static const char *keep_text(struct sources *sources, const char *text)
{
	pthread_mutex_lock(&sources->answer_lock);
	struct map_slot *slot = map_insert(&sources->strings, hash_text(0, text));
	if (slot && !slot->pointer)
		slot->pointer = strdup(text);
	const char *kept = slot && slot->pointer ? slot->pointer : "";
	pthread_mutex_unlock(&sources->answer_lock);
	return kept;
}

int sources_new(const struct symbol_paths *paths, bool demangle, bool waits, struct sources **out)
{
	struct sources *sources =
		NEW(struct sources, demangle, .answer_lock = PTHREAD_MUTEX_INITIALIZER,
		    .load_lock = PTHREAD_MUTEX_INITIALIZER);
	if (!sources)
		return -ENOMEM;
	elf_version(EV_CURRENT);
	sources->symfs = keep_text(sources, paths->symfs);
	sources_set_symdirs(sources, paths->symdirs);
	sources->fetcher = paths->debuginfod ? fetcher_new(waits, &sources->fetcher_problem) : NULL;
	*out = sources;
	return 0;
}

static void close_files(struct sources *sources)
{
	MAP_EACH_POINTER(struct module_files, files, &sources->files) {
		lines_close(files->lines);
		functions_free(&files->functions);
	}
	map_free_pointers(&sources->files);
	finder_free(&sources->finder);
}

static void free_listing(struct kept_listing *kept)
{
	VEC_EACH(instruction, &kept->listing.instructions)
		free((void *)instruction->sites);
	listing_free(&kept->listing);
	free(kept);
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	fetcher_free(sources->fetcher);
	close_files(sources);
	map_free_pointers(&sources->answers);
	map_free(&sources->lines_states);
	map_free(&sources->advice);
	VEC_EACH(kept, &sources->listings)
		free_listing(*kept);
	VEC_FREE(&sources->listings);
	map_free_pointers(&sources->strings);
	buffer_free(&sources->notes);
	free(sources);
}

void sources_set_symdirs(struct sources *sources, const char *symdirs)
{
	sources->symdirs = keep_text(sources, symdirs);
	sources->symdir_changes++;
}

const char *sources_symdirs(struct sources *sources)
{
	return sources->symdirs;
}

unsigned sources_generation(struct sources *sources)
{
	return sources->symdir_changes +
	       (sources->fetcher ? fetcher_arrivals(sources->fetcher) : 0);
}

uint64_t sources_hash_module(const char *path, const char *id)
{
	return hash_text(hash_text(0, path), id);
}

/* The generation is part of every key, so the answers of an earlier one are no longer found. */
static uint64_t module_key(const struct code_ref *code, unsigned generation)
{
	return hash_number(code->module_hash, generation);
}

/*
 * The key includes the state of the lines, so an answer without lines is replaced once they are
 * open.
 */
static uint64_t answer_key(uint64_t module, const struct code_ref *code, enum lines_state state)
{
	uint32_t wishes = code->unnamed | code->is_shared << 1 | code->wants_callee << 2 |
			  code->wants_spin << 3 | code->was_searched << 4;
	uint64_t place = hash_number(hash_number(module, code->offset), (uintptr_t)code->called_as);
	return hash_number(place, pair_key(wishes, state));
}

static bool lacks_name(const struct code_ref *code, enum lines_state state)
{
	return code->unnamed && !(code->was_searched && state == LINES_STRIPPED);
}

static bool needs_symbols(const struct code_ref *code, enum lines_state state)
{
	return lacks_name(code, state) || code->is_shared || code->wants_callee;
}

/* Whether the files may have anything to add to what the run recorded. */
static bool has_answer(const struct code_ref *code, enum lines_state state)
{
	return state == LINES_OPEN || needs_symbols(code, state) || code->wants_spin;
}

static void add_miss(struct sources *sources, struct missed_code missed,
		     struct source_misses *misses)
{
	/* The strings are the store's, and may be gone once its lock is released. */
	if (!misses->kept.path || misses->kept.module_hash != missed.code.module_hash)
		misses->kept = (struct code_ref){ keep_text(sources, missed.code.path),
						  keep_text(sources, missed.code.id),
						  .module_hash = missed.code.module_hash };
	missed.code.path = misses->kept.path;
	missed.code.id = misses->kept.id;
	misses->count += VEC_PUSH(&misses->code, missed);
}

/*
 * Gives what will do until the right answer is loaded. The hottest code has been asked for only
 * with the question whether it spins. Other code may have an answer from before the lines were
 * opened.
 */
static const struct source_sites *find_similar_answer(const struct sources *sources,
						      uint64_t module, struct code_ref code,
						      enum lines_state state)
{
	uint64_t without_lines = answer_key(module, &code, LINES_DEFERRED);
	code.wants_spin = true;
	const struct source_sites *sites =
		map_pointer(&sources->answers, answer_key(module, &code, state));
	return sites ? sites : map_pointer(&sources->answers, without_lines);
}

const struct source_sites *sources_find(struct sources *sources, const struct code_ref *code,
					enum effort effort, struct source_misses *misses)
{
	if (!code_is_in_file(code))
		return &nothing;
	uint64_t module = module_key(code, sources_generation(sources));
	pthread_mutex_lock(&sources->answer_lock);
	enum lines_state state = map_number(&sources->lines_states, module);
	bool is_wanted = has_answer(code, state);
	const struct source_sites *sites =
		is_wanted ? map_pointer(&sources->answers, answer_key(module, code, state)) : NULL;
	bool is_missed = state == LINES_UNKNOWN ||
			 (state == LINES_DEFERRED && effort == EFFORT_FULL) ||
			 (is_wanted && !sites);
	if (is_wanted && !sites)
		sites = find_similar_answer(sources, module, *code, state);
	pthread_mutex_unlock(&sources->answer_lock);

	if (is_missed && misses && effort != EFFORT_NONE)
		add_miss(sources, (struct missed_code){ *code, .effort = effort }, misses);
	return sites ? sites : &nothing;
}

const char *sources_find_advice(struct sources *sources, const struct code_ref *code,
				struct source_misses *misses)
{
	if (!code_is_in_file(code))
		return NULL;
	uint64_t module = module_key(code, sources_generation(sources));
	pthread_mutex_lock(&sources->answer_lock);
	const char *advice = map_pointer(&sources->advice, module);
	pthread_mutex_unlock(&sources->answer_lock);
	if (!advice && misses)
		add_miss(sources, (struct missed_code){ *code, EFFORT_CHEAP, .wants_advice = true },
			 misses);
	return advice && *advice ? advice : NULL;
}

static const struct listing *find_listing(struct sources *sources, uint64_t module, uint64_t offset)
{
	const struct listing *found = NULL;
	pthread_mutex_lock(&sources->answer_lock);
	for (size_t i = 0; !found && i < sources->listings.count; i++) {
		const struct kept_listing *kept = sources->listings.items[i];
		if (kept->module == module &&
		    (kept->offset == offset ||
		     listing_find(&kept->listing, offset + kept->listing.bias)))
			found = &kept->listing;
	}
	pthread_mutex_unlock(&sources->answer_lock);
	return found;
}

const struct listing *sources_find_listing(struct sources *sources, const struct code_ref *code,
					   struct source_misses *misses)
{
	if (!code_is_in_file(code))
		return NULL;
	const struct listing *listing =
		find_listing(sources, module_key(code, sources_generation(sources)), code->offset);
	if (!listing)
		add_miss(sources, (struct missed_code){ *code, EFFORT_FULL, .wants_listing = true },
			 misses);
	return listing;
}

const char *sources_find_file(struct sources *sources, const char *path,
			      struct source_misses *misses)
{
	VEC_EACH(file, &misses->files)
		if (strcmp(file->path, path) == 0)
			return file->text.data;
	misses->count +=
		VEC_PUSH(&misses->files, (struct missed_file){ .path = keep_text(sources, path) });
	return NULL;
}

void sources_visit_notes(struct sources *sources, void (*visit)(void *user, const char *note),
			 void *user)
{
	if (sources->fetcher_problem)
		visit(user, sources->fetcher_problem);
	pthread_mutex_lock(&sources->answer_lock);
	const struct buffer *notes = &sources->notes;
	for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1)
		visit(user, notes->data + at);
	pthread_mutex_unlock(&sources->answer_lock);
}

/* Compressed debug information is taken to be 16 times as large once it is unpacked. */
static bool is_small(const struct image *image, const char *name)
{
	GElf_Shdr header;
	if (image_find_section(image, FORMAT_PATH(".debug_%s", name), &header) &&
	    !(header.sh_flags & SHF_COMPRESSED))
		return header.sh_size <= CHEAP_DWARF_BYTES;
	return !image_find_debug_section(image, name, &header) ||
	       header.sh_size <= CHEAP_DWARF_BYTES / 16;
}

/* With split DWARF, only the line tables tell how large the rest is. */
static bool is_cheap(const struct image *image)
{
	return is_small(image, "info") && is_small(image, "line");
}

/* Finds a module's files, and opens their lines if the effort allows. */
static void open_files(struct finder *finder, struct module_files *files,
		       const struct missed_code *missed)
{
	const struct code_ref *code = &missed->code;
	struct functions *functions = &files->functions;
	if (files->state == LINES_UNKNOWN) {
		functions->image = finder_open_module(finder, code->pid, code->path, code->id);
		if (!functions->image || !image_has_dwarf(functions->image))
			functions->debug = finder_open_debug(finder, code->pid, code->path,
							     code->id, functions->image);
	}
	const struct image *image = functions->debug ? functions->debug : functions->image;
	if (files->state == LINES_UNKNOWN)
		files->state = image && image_has_dwarf(image) ? LINES_DEFERRED
			       : functions->debug              ? LINES_ABSENT
							       : LINES_STRIPPED;
	if (files->state != LINES_DEFERRED || (missed->effort != EFFORT_FULL && !is_cheap(image)))
		return;
	files->lines = lines_open(image, code->path, finder, code->pid);
	files->state = files->lines ? LINES_OPEN : LINES_ABSENT;
}

static void name_site(struct sources *sources, struct source_site *site, const char *module_path,
		      const char *name, bool is_inlined)
{
	SCOPED_FREE char *readable = sources->demangle ? demangle(name) : NULL;
	site->name = keep_text(sources, readable ? readable : name);
	site->traits = frame_classify(&(struct frame_evidence){
		module_path, name, readable, site->file, .is_inlined = is_inlined });
}

static const char *keep_file(struct sources *sources, const struct inlined *inlined)
{
	const char *file = inlined->file;
	if (!file || inlined->line <= 0)
		return NULL;
	bool is_whole =
		file[0] == '/' || !inlined->folder || text_starts_with(file, inlined->folder);
	return keep_text(sources, is_whole ? file : FORMAT_PATH("%s/%s", inlined->folder, file));
}

/* A debug file has no valid file offsets, so without the module the recorded bias is used. */
static bool locate(const struct functions *functions, const struct code_ref *code,
		   uint64_t *address)
{
	*address = code->offset + code->bias;
	return functions->image ? image_address_of(functions->image, code->offset, address)
				: functions->debug && code->bias != NO_BIAS;
}

static void name_inlined(struct sources *sources, struct source_site *site, const char *module_path,
			 const char *name, bool is_doubtful)
{
	SCOPED(buffer_free) struct buffer marked = { 0 };
	buffer_printf(&marked, "%s%s", name ? name : NAME_UNKNOWN,
		      name && is_doubtful ? NAME_SHARED "]" : "");
	name_site(sources, site, module_path, buffer_text(&marked), true);
}

/* The answer has no sites if the files add nothing to what the run recorded. */
static struct source_sites *read_sites(struct sources *sources, struct module_files *files,
				       const struct code_ref *code)
{
	struct functions *functions = &files->functions;
	uint64_t address;
	if (!locate(functions, code, &address))
		return calloc(1, sizeof(struct source_sites));
	if (needs_symbols(code, files->state))
		functions_load(functions, &sources->finder, code->path);
	struct inlined chain[MOST_INLINED] = { 0 };
	size_t found = files->lines ? lines_lookup(files->lines, address, chain) : 0;
	SCOPED(buffer_free) struct buffer name = { 0 };
	/* A debug file may have DWARF and no symbol table. */
	bool is_unnamed = lacks_name(code, files->state);
	if (is_unnamed &&
	    !functions_name(functions, &sources->finder, code->path, address, &name) && found &&
	    chain[0].name)
		buffer_add_text(&name, chain[0].name);
	struct doubts doubts = { 0 };
	if (is_unnamed || code->is_shared)
		doubts = call_sites_choose_name(functions, files->lines, address, code->called_as,
						chain[0].name, &name);

	size_t count = MAX(found, name.size > 0);
	struct source_sites *sites = calloc(1, sizeof(*sites) + count * sizeof(sites->items[0]));
	for (size_t i = 0; sites && i < count; i++) {
		struct source_site *site = &sites->items[sites->count++];
		const struct inlined *inlined = &chain[count - 1 - i];
		site->file = doubts.about_lines ? NULL : keep_file(sources, inlined);
		site->line = doubts.about_lines ? 0 : inlined->line;
		if (i + 1 < count)
			name_inlined(sources, site, code->path, inlined->name,
				     doubts.about_inlined);
		else if (name.size)
			name_site(sources, site, code->path, name.data, false);
	}
	if (sites && code->wants_spin && functions->image)
		sites->spins = image_is_near_pause(functions->image, address);
	const char *callee = code->wants_callee
				     ? call_sites_find_callee(functions, files->lines, address)
				     : NULL;
	if (sites && callee)
		sites->callee = keep_text(sources, callee);
	return sites;
}

static void load_advice(struct sources *sources, uint64_t module, const struct module_files *files,
			const struct code_ref *code)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	stripped_advise(&files->functions, &sources->finder.paths, code->pid, code->path, code->id,
			&text);
	const char *kept = keep_text(sources, buffer_text(&text));
	pthread_mutex_lock(&sources->answer_lock);
	map_set_pointer(&sources->advice, module, (void *)kept);
	pthread_mutex_unlock(&sources->answer_lock);
}

static void load_listing(struct sources *sources, uint64_t module, struct module_files *files,
			 struct code_ref code)
{
	struct kept_listing *kept = NEW(struct kept_listing, .module = module, code.offset);
	if (!kept)
		return;
	bool ok = listing_read(&kept->listing, &files->functions, &sources->finder, code.path,
			       code.id, code.offset, sources->demangle);
	code.unnamed = false;
	VEC_EACH(instruction, &kept->listing.instructions) {
		code.offset = instruction->address - kept->listing.bias;
		instruction->sites = read_sites(sources, files, &code);
	}
	pthread_mutex_lock(&sources->answer_lock);
	if (!ok || !VEC_PUSH(&sources->listings, kept))
		free_listing(kept);
	pthread_mutex_unlock(&sources->answer_lock);
}

/* [holds the load lock] */
static void load_code(struct sources *sources, const struct missed_code *missed)
{
	uint64_t module = module_key(&missed->code, sources->generation);
	struct module_files *files = map_find_or_allocate(&sources->files, module, sizeof(*files));
	if (!files)
		return;
	open_files(&sources->finder, files, missed);

	/* Only the holder of the load lock changes the answers, so it can read them freely. */
	if (missed->wants_advice && !map_pointer(&sources->advice, module))
		load_advice(sources, module, files, &missed->code);
	if (missed->wants_listing && !find_listing(sources, module, missed->code.offset))
		load_listing(sources, module, files, missed->code);
	uint64_t key = answer_key(module, &missed->code, files->state);
	bool is_new =
		has_answer(&missed->code, files->state) && !map_pointer(&sources->answers, key);
	struct source_sites *sites = is_new ? read_sites(sources, files, &missed->code) : NULL;
	pthread_mutex_lock(&sources->answer_lock);
	if (!map_set_number(&sources->lines_states, module, files->state) ||
	    (sites && !map_set_pointer(&sources->answers, key, sites)))
		free(sites);
	pthread_mutex_unlock(&sources->answer_lock);
}

void sources_load(struct sources *sources, struct source_misses *misses, const atomic_bool *cancel)
{
	struct finder *finder = &sources->finder;
	pthread_mutex_lock(&sources->load_lock);
	unsigned generation = sources_generation(sources);
	if (generation != sources->generation) {
		sources->generation = generation;
		close_files(sources);
		*finder = (struct finder){ { sources->symfs, sources->symdirs, false },
					   .fetcher = sources->fetcher };
	}
	VEC_EACH(missed, &misses->code)
		if (!(cancel && *cancel))
			load_code(sources, missed);
	while (misses->files_loaded < misses->files.count && !(cancel && *cancel)) {
		struct missed_file *file = &misses->files.items[misses->files_loaded++];
		finder_read_source(finder, file->path, &file->text);
	}
	misses->count = misses->code.count = 0;

	/* Queries read a copy of the finder's notes. */
	pthread_mutex_lock(&sources->answer_lock);
	buffer_truncate(&sources->notes, 0);
	buffer_add(&sources->notes, finder->notes.data, finder->notes.size);
	pthread_mutex_unlock(&sources->answer_lock);
	pthread_mutex_unlock(&sources->load_lock);
}

void source_misses_free(struct source_misses *misses)
{
	VEC_EACH(file, &misses->files)
		buffer_free(&file->text);
	VEC_FREE(&misses->files);
	VEC_FREE(&misses->code);
}
