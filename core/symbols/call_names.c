/* libseccomp has the table of every architecture. */
#include "symbols/call_names.h"

#include <seccomp.h>

#include "base/text.h"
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

static bool is_call(const char *name)
{
	return seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR;
}

bool call_has_wrapper_named(const char *function)
{
	static const char *const prefixes[] = { "GI_", "libc_" };
	static const char *const endings[] = { "@", "_nocancel", "64" };
	function += strspn(function, "_");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		function += text_starts_with(function, prefixes[i]) ? strlen(prefixes[i]) : 0;
		function += strspn(function, "_");
	}
	char name[NAME_MAX];
	text_copy(name, sizeof(name), function);
	for (size_t i = 0; i < COUNT_OF(endings) && !is_call(name); i++) {
		char *ending = strstr(name, endings[i]);
		if (ending)
			*ending = '\0';
	}
	return is_call(name);
}
