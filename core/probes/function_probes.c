/* Matches the name against symbols, and explains why a function cannot be probed. */
#include "probes/function_probes.h"

#include <fnmatch.h>

#include "base/names/demangle.h"
#include "base/nearest.h"
#include "base/system.h"
#include "base/text.h"
#include "probes/exits.h"
#include "probes/inlined.h"
#include "symbols/frame_kind.h"

#define INLINED_SEARCH_NS SECOND

struct match {
	struct code_range range;
	const char *problem; /* why it cannot be probed, or NULL */
	struct plain_name name;
};

struct search {
	struct probe_request *request;
	char library[PATH_MAX]; /* empty for all files */
	const struct probe_file *by_path;
	const char *function;
	bool is_glob;
	GROUPS(struct match) matches;
	struct nearest nearest;
};

/* A colon that is not one of the two in "a::b" ends the library. */
static void split_name(struct search *search, const char *name)
{
	const char *end = memchr(name, ':', strcspn(name, "[(<"));
	const char *address = strstr(name, "+0x");
	end = end && end[1] != ':' ? end : address;
	text_copy(search->library, end ? MIN((size_t)(end - name) + 1, PATH_MAX) : 1, name);
	search->function = end ? end + 1 : name;
	search->is_glob = strpbrk(search->function, "*?[") && !strchr(search->function, '(');
}

/* "libc" and "libc.so" both stand for libc.so.6. */
static bool is_searched(const struct search *search, const struct probe_file *file)
{
	const char *name = text_base_name(file->path);
	if (search->by_path || !*search->library)
		return !search->by_path || file == search->by_path;
	return fnmatch(search->library, name, 0) == 0 ||
	       (text_starts_with(name, search->library) &&
		strchr(".-", name[strlen(search->library)]));
}

static void add_match(struct search *search, struct code_range range, const char *name,
		      const char *problem)
{
	const struct probe_file *file = range.file;
	struct match match = { range, .problem = problem };
	text_copy(match.name.text, sizeof(match.name.text), name);
	if (file->functions.go.data)
		match.problem =
			"it is in a Go program, which moves its stacks and takes a call from one "
			"thread to another, so a call's end cannot be matched with its start";
	GROUP_FOR(&search->matches, hash_number((uintptr_t)file, range.start), match);
}

/* A clone such as "parse.isra.0" is the whole function, but "parse.cold" is only a part of it. */
static void offer_symbol(void *user, struct probe_file *file, const struct symbol *symbol,
			 const char *raw)
{
	struct search *search = user;
	if (strstr(raw, ".cold") || strstr(raw, ".part."))
		return;
	char stem[4096];
	text_copy_until(stem, sizeof(stem), raw, file->functions.go.data ? "" : ".");
	SCOPED_FREE char *readable = demangle(raw);
	struct plain_name plain;
	plain_name_of(readable ? readable : stem, &plain);
	bool matches = search->is_glob
			       ? fnmatch(search->function, plain.text, 0) == 0
			       : strcmp(search->function, plain.text) == 0 ||
					 strcmp(search->function, raw) == 0 ||
					 (readable && strcmp(search->function, readable) == 0);
	if (!matches && !search->matches.count)
		nearest_offer(&search->nearest, plain.text);
	if (matches)
		add_match(search, (struct code_range){ file, symbol->start, symbol->end },
			  plain.text,
			  symbol->is_resolver
				  ? "it only chooses, when the program starts, among several "
				    "versions; probe the version that the view hotspots names"
			  : symbol_end_is_guess(symbol) ? "its symbol does not say where it ends"
							: NULL);
}

/* This is how the views name a function of a stripped file. */
static void match_address(struct search *search, struct probe_file *file)
{
	uint64_t address = strtoull(search->function, NULL, 16);
	struct fde fde = eh_frame_find(&file->functions.image->eh_frame, address);
	probe_file_symbols(&search->request->files, file);
	add_match(search, (struct code_range){ file, address, fde.end },
		  FORMAT_PATH("%s+0x%" PRIx64, text_base_name(file->path), address),
		  fde.entry && fde.start == address
			  ? NULL
			  : "no unwind table says that a function starts there");
}

static int refuse_unknown(struct search *search)
{
	struct probe_request *request = search->request;
	SCOPED(buffer_free) struct buffer places = { 0 };
	int64_t deadline_ns = clock_now_ns() + INLINED_SEARCH_NS;
	struct nearest files = { .typed = search->library };
	bool has_file = false;
	VEC_EACH(file, &request->files.list) {
		nearest_offer(&files, text_base_name(file->path));
		has_file |= is_searched(search, file);
		if (is_searched(search, file) && !search->is_glob &&
		    inlined_describe(&request->files, file, search->function, deadline_ns, &places))
			return error_set(request->error, -EUSAGE,
					 "'%s' has no code of its own, because it was inlined into "
					 "%s; probe such a caller, or build with -fno-inline",
					 search->function, buffer_text(&places));
	}
	if (!has_file && *files.best)
		return error_set(request->error, -EUSAGE,
				 "the target has no file '%s'; the nearest is '%s', and a file "
				 "that is loaded later needs its path",
				 search->library, files.best);
	const struct nearest *nearest = &search->nearest;
	if (!*nearest->best)
		return error_set(request->error, -EUSAGE,
				 "no function is named '%s', and the files have no symbols; "
				 "install their debug files, or write PATH:FUNCTION",
				 search->function);
	return error_set(request->error, -EUSAGE,
			 "no function is named '%s'; the nearest are %s, and one in a file that is "
			 "loaded later is written PATH:FUNCTION",
			 search->function, nearest_list(nearest).text);
}

static void describe_inlined_calls(struct search *search, const struct match *match,
				   struct buffer *caveat)
{
	SCOPED(buffer_free) struct buffer places = { 0 };
	if (!search->is_glob &&
	    inlined_describe(&search->request->files, match->range.file, match->name.text,
			     clock_now_ns() + INLINED_SEARCH_NS, &places))
		buffer_printf(caveat,
			      "'%s' was also inlined into %s, and those calls are not seen.",
			      match->name.text, buffer_text(&places));
}

/* Sets the match's problem if its instructions cannot be trusted. */
static int define(struct search *search, struct match *match, const site_list *catches)
{
	struct probe_request *request = search->request;
	SCOPED_GROUPS site_list own = { 0 };
	SCOPED_GROUPS site_list followed = { 0 };
	if (!exits_add(&request->files, match->range, false, &own)) {
		match->problem = "some of its bytes may not be instructions, and a probe there "
				 "would damage it";
		return 0;
	}
	bool follows = exits_add(&request->files, match->range, true, &followed) &&
		       sites_place(&own) != sites_place(&followed);
	if (!VEC_APPEND(&own, catches->items, catches->count) ||
	    !VEC_APPEND(&followed, catches->items, catches->count))
		return error_no_memory(request->error);
	struct label events[2];
	int err = probe_request_define(request, &own, &events[0]);
	if (err || (follows && (err = probe_request_define(request, &followed, &events[1]))))
		return err;
	SCOPED(buffer_free) struct buffer caveat = { 0 };
	describe_inlined_calls(search, match, &caveat);
	request->visit(
		request->user,
		&(struct lanetop_probe){ sizeof(struct lanetop_probe), .place = sites_place(&own),
					 .name = match->name.text, .event = events[follows].text,
					 .cheaper_event = follows ? events[0].text : NULL,
					 .caveat = caveat.data });
	return 0;
}

/* A function that cannot be probed is an error only if no other match can be. */
static int define_matches(struct search *search)
{
	struct probe_request *request = search->request;
	if (search->matches.count > MOST_PROBES_OF_NAME)
		return error_set(request->error, -EUSAGE,
				 "'%s' matches %zu functions, such as '%s'; choose at most %d",
				 search->function, search->matches.count,
				 search->matches.items->name.text, MOST_PROBES_OF_NAME);
	SCOPED_GROUPS site_list catches = { 0 };
	exits_add_catches(&request->files, &catches);
	size_t defined = 0;
	VEC_EACH(match, &search->matches) {
		int err = match->problem ? 0 : define(search, match, &catches);
		if (err)
			return err;
		defined += !match->problem;
	}
	VEC_EACH(match, &search->matches) {
		if (!match->problem)
			continue;
		error_format(request->error, "'%s' in %s cannot be probed: %s", match->name.text,
			     text_base_name(match->range.file->path), match->problem);
		if (!defined)
			return -EUSAGE;
		request->visit(request->user,
			       &(struct lanetop_probe){
				       sizeof(struct lanetop_probe), .name = match->name.text,
				       .caveat = FORMAT_PATH("%s.", request->error->text) });
	}
	return 0;
}

int function_probes_define(struct probe_request *request, const char *name)
{
	struct search search = { .request = request };
	split_name(&search, name);
	search.nearest.typed = search.function;
	if (strchr(search.library, '/') &&
	    !(search.by_path = probe_files_add_path(&request->files, search.library)))
		return error_set(request->error, -EUSAGE,
				 "'%s' is not a program or a library that can be probed here; "
				 "check the path",
				 search.library);
	VEC_EACH(file, &request->files.list)
		if (is_searched(&search, file) && *search.library &&
		    text_starts_with(search.function, "0x"))
			match_address(&search, file);
		else if (is_searched(&search, file))
			probe_file_visit(&request->files, file, offer_symbol, &search);
	int err = search.matches.count ? define_matches(&search) : refuse_unknown(&search);
	GROUPS_FREE(&search.matches);
	return err;
}
