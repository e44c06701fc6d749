/* Fuzzes the readers of traces and profiles. The views take much longer, so few inputs get them. */
#include "import/import.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/questions.h"

#define ONE_IN 61

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct store *store;
	int fd = file_of(data, size_bytes);
	int err = import_load(
		fd, "input", &(struct reader_options){ 256 * MIB, true, .to_ns = FOREVER },
		&(struct symbol_paths){ "", "", false }, &store, &(struct error){ 0 });
	if (!err && size_bytes % ONE_IN == 0)
		ask_everything(store, size_bytes);
	else if (!err)
		store_free(store);
	close(fd);
	return 0;
}
