/* Fuzzes the import of the files that perf and Simpleperf write, and the views of the result. */
#include "import/import.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/questions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct store *store;
	int fd = file_of(data, size_bytes);
	if (import_load(fd, "input", &(struct reader_options){ 256 * MIB, true, .to_ns = FOREVER },
			&(struct symbol_paths){ "", "", false }, &store, &(struct error){ 0 }) == 0)
		ask_everything(store, size_bytes);
	close(fd);
	return 0;
}
