#include "scheduler/stop_signal.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/system.h"

static sigset_t stop_set(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	return set;
}

static void set_blocked(bool is_blocked)
{
	sigset_t set = stop_set();
	pthread_sigmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

int stop_signal_hold(void)
{
	sigset_t set = stop_set();
	int fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (fd >= 0)
		set_blocked(true);
	return fd;
}

void stop_signal_deliver(void)
{
	set_blocked(false);
	set_blocked(true);
}

void stop_signal_release(int *fd)
{
	if (*fd >= 0)
		set_blocked(false);
	file_close(fd);
}
