/* Compiled code does not say which file it is from, so the outermost class stands for the file. */
#include "runtimes/art/methods.h"

#include "base/text.h"

struct managed_function *art_method_named(struct runtime *runtime, const char *name)
{
	char plain[LONGEST_MANAGED_NAME];
	char file[LONGEST_MANAGED_NAME];
	const char *space = memchr(name, ' ', strcspn(name, "("));
	text_copy_until(plain, sizeof(plain), space && strchr(name, '(') ? space + 1 : name, "(");
	const char *dot = strrchr(plain, '.');
	if (!dot)
		return managed_function_for(runtime->functions, plain, "[java]", true);
	text_copy(file, MIN((size_t)(dot - plain), strcspn(plain + 1, "$") + 1) + 1, plain);
	for (char *at = file; (at = strchr(at, '.'));)
		*at = '/';
	return managed_function_for(runtime->functions, plain, file, false);
}
