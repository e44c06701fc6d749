/* Recognises the modules of the system and of language runtimes by their paths. [any thread] */
#pragma once

enum module_role {
	MODULE_ROLE_PROGRAM, /* the program, or any library that is not listed here */
	MODULE_ROLE_C_LIBRARY,
	MODULE_ROLE_SYSTEM, /* the loader and the vDSO */
	MODULE_ROLE_LANGUAGE,
	MODULE_ROLE_KERNEL,
	MODULE_ROLE_JIT,
	MODULE_ROLE_BYTECODE, /* a file of Android's bytecode, which ART interprets */
};

/* The whole file name must match, so "linkerd" is not Android's "linker". */
enum module_role module_role_of(const char *path);
