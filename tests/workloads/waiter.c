/* waiter: sleeps for a second on a futex that is part of a named variable. */
#include <linux/futex.h>
#include <sys/syscall.h>

#include "work.h"

int the_table[32];

static KEEP void wait_here(void)
{
	syscall(SYS_futex, &the_table[18], FUTEX_WAIT_PRIVATE, 0, &(struct timespec){ 1, 0 });
	sink++;
}

int main(void)
{
	wait_here();
	return 0;
}
