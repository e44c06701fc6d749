/* Counts down the time and the memory that are left. */
#include "binary/dwarf/budget.h"

#include "base/system.h"
#include "binary/dwarf_sections.h"

#define FIRST_NS SECOND
#define FIRST_BYTES (64 * MIB)
#define NS_PER_STORED_BYTE 2000
#define BYTES_PER_STORED_BYTE 256
#define NS_PER_LOOKUP (250 * US)
/* Reading the clock is a system call, which costs as much as several steps. */
#define STEPS_PER_CHECK 64

struct budget budget_new(void)
{
	return (struct budget){ .left_ns = FIRST_NS, .allowed_bytes = FIRST_BYTES };
}

void budget_grant(struct budget *budget, uint64_t stored_bytes)
{
	uint64_t limit = dwarf_memory_limit();
	budget->left_ns += (int64_t)stored_bytes * NS_PER_STORED_BYTE;
	budget->allowed_bytes =
		MIN(budget->allowed_bytes + stored_bytes * BYTES_PER_STORED_BYTE, limit);
}

static void charge_time(struct budget *budget)
{
	int64_t now_ns = clock_thread_cpu_ns();
	budget->left_ns -= now_ns - budget->checked_ns;
	budget->checked_ns = now_ns;
	budget->is_spent |= budget->left_ns < 0;
}

void budget_start(struct budget *budget)
{
	budget->left_ns += NS_PER_LOOKUP;
	budget->checked_ns = clock_thread_cpu_ns();
}

void budget_stop(struct budget *budget)
{
	charge_time(budget);
}

bool budget_step(struct budget *budget)
{
	if (++budget->steps % STEPS_PER_CHECK == 0)
		charge_time(budget);
	return !budget->is_spent;
}

bool budget_take_memory(struct budget *budget, uint64_t size_bytes)
{
	if (size_bytes > budget->allowed_bytes - budget->used_bytes)
		budget->is_spent = true;
	else
		budget->used_bytes += size_bytes;
	return !budget->is_spent;
}
