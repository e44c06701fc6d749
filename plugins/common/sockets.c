/*
 * Searches for a socket in /proc/PID/net, which lists the sockets of that process's network
 * namespace.
 */
#include "common/sockets.h"

#include <arpa/inet.h>

#include "base/system.h"
#include "base/text.h"
#include "common/kernel_text.h"

#define SOCKET "socket:["
#define LOOKUP_DUTY 100
#define LOOKUP_BURST_NS (20 * MS)

/*
 * Formats a field such as "0100007F:1F90". It has the address, as 32-bit words in the machine's
 * byte order, and then the port. Returns false if the port is 0.
 */
static bool format_address(const char *field, char *text, size_t text_bytes)
{
	uint32_t words[4] = { 0 };
	size_t count = MIN(strcspn(field, ":") / 8, 4);
	for (size_t i = 0; i < count; i++) {
		char digits[9] = "";
		memcpy(digits, field + 8 * i, 8);
		words[i] = (uint32_t)strtoul(digits, NULL, 16);
	}
	char host[INET6_ADDRSTRLEN] = "";
	inet_ntop(count == 1 ? AF_INET : AF_INET6, words, host, sizeof(host));
	unsigned long port = field[8 * count] ? strtoul(field + 8 * count + 1, NULL, 16) : 0;
	snprintf(text, text_bytes, count == 1 ? "%s:%lu" : "[%s]:%lu", host, port);
	return port != 0;
}

static void describe_line(const char *list, const char *line, char *text, size_t text_bytes)
{
	char address[64];
	if (strcmp(list, "unix") == 0) {
		const char *path = text_word(line, 7);
		int length = (int)strcspn(path, "\n");
		snprintf(text, text_bytes, " unix%s%.*s", length ? " " : "", length, path);
		return;
	}
	bool has_peer = format_address(text_word(line, 2), address, sizeof(address));
	if (!has_peer)
		format_address(text_word(line, 1), address, sizeof(address));
	snprintf(text, text_bytes, " %.3s %s %s", list, has_peer ? "to" : "on", address);
}

void socket_describe(int32_t pid, unsigned long inode, char *text, size_t text_bytes)
{
	static const struct {
		const char *name;
		int inode_field;
	} lists[] = { { "unix", 6 }, { "tcp", 9 }, { "tcp6", 9 }, { "udp", 9 }, { "udp6", 9 } };
	size_t length = strlen(text);
	for (size_t i = 0; i < COUNT_OF(lists) && !text[length]; i++) {
		char line[512];
		snprintf(line, sizeof(line), "/proc/%d/net/%s", pid, lists[i].name);
		SCOPED(stream_close) FILE *file = fopen(line, "re");
		while (file && !text[length] && fgets(line, sizeof(line), file))
			if (strtoul(text_word(line, lists[i].inode_field), NULL, 10) == inode)
				describe_line(lists[i].name, line, text + length,
					      text_bytes - length);
	}
}

void socket_describe_link(struct socket_lookups *lookups, int32_t pid, char *link,
			  size_t link_bytes)
{
	int64_t now_ns = clock_now_ns();
	if (!text_starts_with(link, SOCKET) || now_ns < lookups->next_ns)
		return;
	int64_t before_ns = clock_thread_cpu_ns();
	socket_describe(pid, strtoul(link + strlen(SOCKET), NULL, 10), link, link_bytes);
	lookups->next_ns = MAX(lookups->next_ns, now_ns - LOOKUP_BURST_NS * LOOKUP_DUTY) +
			   (clock_thread_cpu_ns() - before_ns) * LOOKUP_DUTY;
}
