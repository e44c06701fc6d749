/*
 * A pair is written "provider:start,end". Its second name may repeat the provider and the prefix.
 */
#include "probes/usdt_probes.h"

#include <fnmatch.h>

#include "base/nearest.h"
#include "base/text.h"
#include "probes/usdt.h"

#define NAME_BYTES sizeof((struct usdt){ 0 }.name)

struct group {
	char name[NAME_BYTES];
	site_list sites;
};

struct search {
	char wanted[NAME_BYTES];
	unsigned bits;
	bool is_found;
	struct nearest nearest;
	GROUPS(struct group) groups; /* A pair has one. */
};

/* DTrace's manuals write "query-start" for what the file calls "query__start". */
static void set_wanted(struct search *search, const char *name, unsigned bits)
{
	size_t length = 0;
	for (; *name && *name != ',' && length + 2 < NAME_BYTES; name++)
		length += (size_t)(*name == '-' && !strchr(search->wanted, '[')
					   ? snprintf(search->wanted + length, 3, "__")
					   : snprintf(search->wanted + length, 2, "%c", *name));
	search->wanted[length] = '\0';
	search->bits = bits;
	search->is_found = false;
	search->nearest = (struct nearest){ .typed = search->wanted };
}

static void offer(void *user, const struct image *image, const struct usdt *probe)
{
	struct search *search = user;
	nearest_offer(&search->nearest, probe->name);
	if (fnmatch(search->wanted, probe->name, 0) != 0)
		return;
	uint64_t key = search->bits == LANETOP_SITE_POINT ? hash_text(0, probe->name) : 0;
	struct group *group = GROUP_FOR(&search->groups, key, (struct group){ .name = "" });
	if (!group)
		return;
	if (!*group->name)
		text_copy(group->name, sizeof(group->name), probe->name);
	search->is_found |=
		sites_add(&group->sites, image, probe->address, probe->semaphore, search->bits);
}

static int find(struct probe_request *request, struct search *search, const char *name,
		unsigned bits)
{
	set_wanted(search, name, bits);
	VEC_EACH(file, &request->files.list)
		usdt_visit(file->functions.image, offer, search);
	const struct nearest *nearest = &search->nearest;
	if (search->is_found)
		return 0;
	if (!*nearest->best)
		return error_set(request->error, -EUSAGE,
				 "the target's files have no USDT probes; for a file that is "
				 "loaded later, write " USDT_PREFIX "PATH:PROVIDER:NAME");
	return error_set(request->error, -EUSAGE,
			 "no USDT probe is named '%s'; the nearest are %s, and those of a file "
			 "that is loaded later are written " USDT_PREFIX "PATH:PROVIDER:NAME",
			 search->wanted, nearest_list(nearest).text);
}

static int find_all(struct probe_request *request, struct search *search, const char *name)
{
	char part[PATH_MAX];
	text_copy_until(part, sizeof(part), name, ":,");
	if (strchr(part, '/') && name[strlen(part)] == ':') {
		if (!probe_files_add_path(&request->files, part))
			return error_set(request->error, -EUSAGE,
					 "'%s' is not a program or a library that can be probed "
					 "here; check the path",
					 part);
		name += strlen(part) + 1;
		text_copy_until(part, sizeof(part), name, ":,");
	}
	if (name[strlen(part)] != ':')
		return error_set(request->error, -EUSAGE,
				 "a USDT probe is written " USDT_PREFIX
				 "PROVIDER:NAME, and a pair " USDT_PREFIX "PROVIDER:START,END");
	const char *end = strchr(name, ',');
	int err = find(request, search, name, end ? LANETOP_SITE_BEGIN : LANETOP_SITE_POINT);
	if (err || !end++)
		return err;
	end += text_starts_with(end, USDT_PREFIX) ? strlen(USDT_PREFIX) : 0;
	return find(request, search, strchr(end, ':') ? end : FORMAT_PATH("%s:%s", part, end),
		    LANETOP_SITE_END);
}

int usdt_probes_define(struct probe_request *request, const char *name)
{
	struct search search = { .wanted = "" };
	int err = find_all(request, &search, name);
	if (!err && search.groups.count > MOST_PROBES_OF_NAME)
		err = error_set(request->error, -EUSAGE,
				"'%s' matches %zu USDT probes; choose at most %d", search.wanted,
				search.groups.count, MOST_PROBES_OF_NAME);
	VEC_EACH(group, &search.groups) {
		struct label event;
		if (!err && !(err = probe_request_define(request, &group->sites, &event)))
			request->visit(request->user,
				       &(struct lanetop_probe){ sizeof(struct lanetop_probe),
								.place = sites_place(&group->sites),
								.name = group->name,
								.event = event.text });
		GROUPS_FREE(&group->sites);
	}
	GROUPS_FREE(&search.groups);
	return err;
}
