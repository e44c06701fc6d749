/* The lists of the calls that take a descriptor, or that need other care. */
#include "kinds.h"

#include "base/text.h"

/* A program can pass any number, so all larger ones count as this one. */
#define LARGEST_NUMBER 0xfffff

#define CALLS_ON_DESCRIPTORS                                                                     \
	"accept accept4 bind close connect copy_file_range dup dup2 dup3 epoll_ctl epoll_pwait " \
	"epoll_pwait2 "                                                                          \
	"epoll_wait fadvise64 fallocate fchdir fchmod fchown fcntl fcntl64 fdatasync fgetxattr " \
	"flock fsetxattr "                                                                       \
	"fstat fstat64 fstatfs fsync ftruncate ftruncate64 getdents getdents64 getpeername "     \
	"getsockname "                                                                           \
	"getsockopt io_uring_enter ioctl listen lseek _llseek pread64 preadv preadv2 pwrite64 "  \
	"pwritev pwritev2 "                                                                      \
	"read readahead readv recv recvfrom recvmmsg recvmsg send sendfile sendfile64 sendmmsg " \
	"sendmsg sendto "                                                                        \
	"setsockopt shutdown splice sync_file_range syncfs tee timerfd_settime vmsplice write "  \
	"writev"

static enum call_effect effect_of(const char *name)
{
	static const char *const names[] = { [CLOSES_FIRST] = "close",
					     [CLOSES_SECOND] = "dup2 dup3",
					     [CLOSES_RANGE] = "close_range",
					     [NEVER_RETURNS] = "exit exit_group",
					     [EXECUTES] = "execve execveat" };
	for (enum call_effect effect = CLOSES_FIRST; effect < COUNT_OF(names); effect++)
		if (text_list_has(names[effect], " ", name))
			return effect;
	return PLAIN_CALL;
}

const struct call_kind *call_kind_of(const struct lanetop_host *host, struct map *kinds,
				     int32_t number, bool is_32_bit)
{
	uint32_t bounded = MIN((uint32_t)number, LARGEST_NUMBER);
	struct call_kind *kind =
		map_find_or_allocate(kinds, pair_key(is_32_bit, bounded), sizeof(*kind));
	if (!kind || kind->label)
		return kind;
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	char name[64];
	perf->name_call(host, (int32_t)bounded, is_32_bit, name, sizeof(name));
	*kind = (struct call_kind){ host->intern(host, name),
				    text_list_has(CALLS_ON_DESCRIPTORS, " ", name),
				    effect_of(name) };
	return kind;
}
