/*
 * Reads the rings of messages that lanetop/markers.h creates in a program. A launched program hands
 * its ring over through a socket. The ring of any other program is found by searching its
 * descriptors. A message waits here until the plugin knows the thread that sent it.
 */
#pragma once

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>
#include <lanetop/plugin.h>
#include <stdbool.h>

/* The channel makes these messages itself. Their tid is the pid of the process. */
#define CHANNEL_LOST 1000 /* `value` messages were lost, up to `until_ns` */
#define CHANNEL_FILE 1001 /* a file was sent; the channel owns its descriptor, `value` */
#define CHANNEL_MALFORMED 1002

struct channel;

/* Returns false if the message's thread is not known yet. The channel then tries again later. */
typedef bool channel_callback(void *user, const struct lanetop_slot *message, int64_t until_ns);

/* `name` is the name of the rings and of the environment variable. Returns NULL without memory. */
struct channel *channel_new(const struct lanetop_host *host, const char *name,
			    channel_callback *take, void *user);
void channel_free(struct channel *channel);
/* Makes a launched command hand its rings over. */
void channel_offer(struct channel *channel);
/*
 * Takes over a memfd that a process has sent in some other way. If it is sealed against shrinking,
 * it is a ring. Otherwise it becomes a CHANNEL_FILE message.
 */
void channel_take_file(struct channel *channel, int32_t pid, int fd);
/*
 * Searches a process's descriptors for a ring. Returns whether the process has trace_marker open.
 */
bool channel_search(struct channel *channel, int32_t pid);
/* Reads all the rings, and passes their messages to the callback. */
void channel_read(struct channel *channel);
/* Tells the programs whether to write messages. While the channel is off, it drops what arrives. */
void channel_set_on(struct channel *channel, bool on);
/* Increments `request` in every ring. The frames library then asks for its new orders. */
void channel_request(struct channel *channel);
