/* libseccomp has the table of every architecture. */
#include "perf/events/call_names.h"

#include <seccomp.h>

#include "binary/arch.h"

void call_name_of(int32_t number, bool is_32_bit, char *name, size_t name_bytes)
{
	const struct arch *arch = arch_on(&arch_native, is_32_bit);
	uint32_t table = arch == &arch_x86   ? SCMP_ARCH_X86
			 : arch == &arch_arm ? SCMP_ARCH_ARM
					     : SCMP_ARCH_NATIVE;
	SCOPED_FREE char *known =
		number < 0 ? NULL : seccomp_syscall_resolve_num_arch(table, number);
	if (known)
		snprintf(name, name_bytes, "%s", known);
	else
		snprintf(name, name_bytes, "syscall_%d", number);
}
