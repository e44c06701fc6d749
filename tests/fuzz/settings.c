/* Fuzzes the settings. The first line has flags, separated by spaces; the rest is an INI file. */
#include "cli/commands.h"
#include "cli/options/parse.h"
#include "config/print.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	/* An input must not make lanetop read a file, or load plugins, from another folder. */
	if (memchr(data, '/', size_bytes) || memchr(data, '~', size_bytes))
		return -1;
	char *text = text_of(data, size_bytes);
	size_t length = MIN(strcspn(text, "\n") + 1, size_bytes);
	int fd = file_of(data + length, size_bytes - length);
	char flag[64];
	char *words[64] = { "lanetop", NULL, flag };
	char *rest = text;
	snprintf(flag, sizeof(flag), "--config=/proc/self/fd/%d", fd);
	text[strcspn(text, "\n")] = '\0';
	words[1] = strsep(&rest, " ");
	for (size_t i = 3; rest && i + 1 < COUNT_OF(words); i++)
		words[i] = strsep(&rest, " ");

	struct options options;
	struct buffer printed = { 0 };
	if (options_parse(words, commands, &options, &(struct error){ 0 }) == 0 && !options.help &&
	    !options.version)
		config_print(&options.config, &printed);
	options_free(&options);
	buffer_free(&printed);
	free(text);
	close(fd);
	return 0;
}
