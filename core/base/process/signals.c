/* The handler that records a signal and wakes the main thread. */
#include "base/process/signals.h"

#include <stdatomic.h>

#include "base/system.h"

#define STUCK_NS (300 * MS)

static atomic_int senders[NSIG];
static _Atomic int64_t sent_ns[NSIG];
static int wakeup_fd = -1;

static void note_signal(int signal, siginfo_t *info, void *context)
{
	(void)context;
	/*
	 * A second request to end must work even if the main thread is stuck, for example in a
	 * write to a pipe that nobody reads.
	 */
	if (senders[signal] && (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) &&
	    clock_now_ns() - sent_ns[signal] > STUCK_NS) {
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		raise(signal);
	}
	if (!senders[signal])
		sent_ns[signal] = clock_now_ns();
	senders[signal] = info->si_code == SI_KERNEL ? SIGNAL_FROM_TERMINAL : SIGNAL_FROM_PROCESS;
	wakeup_signal(wakeup_fd);
}

void signals_catch(int signal)
{
	if (wakeup_fd < 0)
		wakeup_fd = wakeup_open();
	struct sigaction action = { .sa_sigaction = note_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	sigaction(signal, &action, NULL);
}

int signals_fd(void)
{
	return wakeup_fd;
}

enum signal_sender signals_take(int signal)
{
	return (enum signal_sender)atomic_exchange(&senders[signal], SIGNAL_NONE);
}
