/* Fetches debug files from the servers in DEBUGINFOD_URLS, on a thread of its own. [one other
 * thread] */
#ifndef BINARY_FETCHER_H
#define BINARY_FETCHER_H

#include <stdbool.h>

struct fetcher;

/* NULL if no server is set, or if the client library is missing; then *problem may say so. */
struct fetcher *fetcher_new(const char **problem);
void fetcher_free(struct fetcher *fetcher);
/* Asks for a build id once. Returns the path when the file has come, which with `wait` is at once
 * or never. */
const char *fetcher_get(struct fetcher *fetcher, const char *build_id, bool wait);
/* Rises whenever a file has come. [any thread] */
unsigned fetcher_arrivals(const struct fetcher *fetcher);

#endif
