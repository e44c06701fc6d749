/* Downloads debug files from the servers in DEBUGINFOD_URLS, on a thread of its own. */
#pragma once

#include <stdbool.h>

struct fetcher;

/*
 * Returns NULL if no server is set. It also returns NULL if the client library is missing, and then
 * sets *problem to a sentence for the user. With `waits`, fetcher_get waits for each download.
 */
struct fetcher *fetcher_new(bool waits, const char **problem);
void fetcher_free(struct fetcher *fetcher);
/*
 * Starts the download for a build id, once. Returns the file's path if it is here, or else NULL.
 * [one thread at a time]
 */
const char *fetcher_get(struct fetcher *fetcher, const char *build_id);
/* Counts the files that have arrived after fetcher_get gave NULL for them. [any thread] */
unsigned fetcher_arrivals(const struct fetcher *fetcher);
