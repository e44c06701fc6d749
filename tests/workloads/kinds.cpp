/*
 * kinds MODE: a thread waits for a mutex in a function whose name looks like a runtime's. The mode
 * chooses the function: "core", "std", "table" or "clone".
 */
#include <cstring>
#include <mutex>
#include <thread>
#include <unistd.h>

static std::mutex state_lock;

/* The empty statement at the end keeps the unlock from being a tail call. */
#define TAKE_TURN()                                       \
	pthread_mutex_lock(state_lock.native_handle());   \
	usleep(20000);                                    \
	pthread_mutex_unlock(state_lock.native_handle()); \
	__asm__ volatile("")

namespace core
{
__attribute__((noipa)) void tick()
{
	TAKE_TURN();
}

/* Here the wait is inside inlined functions of the standard library. */
__attribute__((noipa)) void guarded_tick()
{
	state_lock.lock();
	usleep(20000);
	state_lock.unlock();
	__asm__ volatile("");
}
} // namespace core

extern "C" __attribute__((noipa)) void sem_open_table()
{
	TAKE_TURN();
}

/* gcc gives such a name to a part that it has split off a C function called "sync". */
void sync_part() __asm__("sync.part.0");
__attribute__((noipa)) void sync_part()
{
	TAKE_TURN();
}

static void take_turns(void (*turn)())
{
	for (int i = 0; i < 10; i++) {
		turn();
		usleep(1000);
	}
}

int main(int, char **argv)
{
	void (*turn)() = strcmp(argv[1], "core") == 0    ? core::tick
			 : strcmp(argv[1], "std") == 0   ? core::guarded_tick
			 : strcmp(argv[1], "table") == 0 ? sem_open_table
							 : sync_part;
	std::thread other(take_turns, turn);
	take_turns(turn);
	other.join();
}
