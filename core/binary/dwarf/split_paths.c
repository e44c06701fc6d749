/* Lists the places where compilers, packagers and users put the files of split DWARF. */
#include "binary/dwarf/split_paths.h"

#include "base/text.h"

/* Offers an absolute path under each root folder: the symfs, this machine's and the process's. */
static bool offer_under_roots(const struct finder *finder, int32_t pid, const char *path,
			      finder_attempt *attempt, void *user)
{
	const char *symfs = finder->paths.symfs;
	return (*symfs && attempt(user, FORMAT_PATH("%s%s", symfs, path))) || attempt(user, path) ||
	       (pid && attempt(user, FORMAT_PATH("/proc/%d/root%s", pid, path)));
}

/*
 * A build may record a relative path, or may have been moved since. So the path's endings are tried
 * beside the program: "/a/b/c.dwo" as "a/b/c.dwo", then as "b/c.dwo", and then as "c.dwo".
 */
static bool offer_nearby(const struct finder *finder, const struct debug_owner *owner,
			 const char *path, finder_attempt *attempt, void *user)
{
	int length = (int)(text_base_name(owner->path) - owner->path);
	int found_length = (int)(text_base_name(owner->found_at) - owner->found_at);
	for (const char *end = path; end; end = strchr(end + 1, '/')) {
		const char *rest = end + strspn(end, "/");
		if (attempt(user, FORMAT_PATH("%.*s%s", found_length, owner->found_at, rest)) ||
		    offer_under_roots(finder, owner->pid,
				      FORMAT_PATH("%.*s%s", length, owner->path, rest), attempt,
				      user))
			return true;
	}
	return false;
}

bool split_paths_offer(struct finder *finder, const struct debug_owner *owner, const char *path,
		       finder_attempt *attempt, void *user)
{
	const char *package = FORMAT_PATH("%s.dwp", text_base_name(owner->path));
	const char *installed = FORMAT_PATH(DEBUG_ROOT "%s.dwp", owner->path);
	return attempt(user, FORMAT_PATH("%s.dwp", owner->found_at)) ||
	       offer_nearby(finder, owner, package, attempt, user) ||
	       finder_offer_indexed(finder, package, attempt, user) ||
	       offer_under_roots(finder, owner->pid, installed, attempt, user) ||
	       (path[0] == '/' && offer_under_roots(finder, owner->pid, path, attempt, user)) ||
	       (path[0] && offer_nearby(finder, owner, path, attempt, user)) ||
	       finder_offer_indexed(finder, text_base_name(path), attempt, user);
}
