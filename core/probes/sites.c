/* Keeps one entry for each address, so that one hit says all that happens there. */
#include "probes/sites.h"

#include <sys/stat.h>

uint64_t sites_place(const site_list *sites)
{
	struct stat file = { 0 };
	fstat(sites->items->fd, &file);
	uint64_t place = hash_number(file.st_dev, file.st_ino);
	VEC_EACH(site, sites)
		place = hash_number(hash_number(place, site->offset), site->site);
	return place;
}

bool sites_add(site_list *sites, const struct image *image, uint64_t address, uint64_t semaphore,
	       unsigned bits)
{
	struct uprobe place = { .fd = image->fd };
	if (!image_offset_of(image, address, &place.offset) ||
	    (semaphore && !image_offset_of(image, semaphore, &place.semaphore)))
		return false;
	struct uprobe *site = GROUP_FOR(sites, hash_number((uint64_t)image->fd, address), place);
	if (site)
		site->site |= bits;
	return site != NULL;
}
