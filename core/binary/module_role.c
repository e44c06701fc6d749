/* The one list of the file names of system libraries and language runtimes. */
#include "binary/module_role.h"

#include "base/text.h"
#include "binary/pattern.h"

enum module_role module_role_of(const char *path)
{
	/* A Python wheel has its own copies of libraries, with names such as libgomp-a34b.so.1. */
	static const char *const file_names[] = {
		[MODULE_ROLE_C_LIBRARY] = "libc.so libc.so.# libc-#.so libpthread.so.# "
					  "libpthread-#.so ld-musl-*.so.# libc.musl-*.so.#",
		[MODULE_ROLE_SYSTEM] = "[vdso] ld-linux*.so.# ld-#.so",
		[MODULE_ROLE_LANGUAGE] = "libstdc++.so libstdc++.so.# libc++.so libc++.so.# "
					 "libc++_shared.so libc++abi.so.# libgcc_s.so.# "
					 "libgcc_s-*.so.# libgomp.so.# libgomp-*.so.# libstd-%.so "
					 "libart.so",
		[MODULE_ROLE_KERNEL] = "[kernel] *.ko *.ko.gz *.ko.xz *.ko.zst",
		[MODULE_ROLE_JIT] = "[jit]",
		[MODULE_ROLE_BYTECODE] = "*.dex *.vdex *.jar *.apk *.apk]",
	};
	char name[NAME_MAX + 1];
	text_copy(name, sizeof(name), text_base_name(path));
	char *deleted = strstr(name, " (deleted)");
	if (deleted)
		*deleted = '\0';
	for (size_t role = MODULE_ROLE_C_LIBRARY; role < COUNT_OF(file_names); role++)
		if (pattern_matches(name, file_names[role]))
			return role;
	/* Android's loader has an ordinary word as its name, so the folder must fit too. */
	bool is_loader = pattern_matches(name, "linker linker64") &&
			 pattern_matches(path, "*/system/bin/* */apex/com.android.runtime*");
	return is_loader ? MODULE_ROLE_SYSTEM : MODULE_ROLE_PROGRAM;
}
