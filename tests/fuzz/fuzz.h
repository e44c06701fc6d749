/*
 * The helpers that the fuzzers share. Each C file in this folder is one fuzzer, and `make fuzz`
 * runs them.
 */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

static inline int file_of(const void *data, size_t size_bytes)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	if (fd < 0 || pwrite(fd, data, size_bytes, 0) != (ssize_t)size_bytes)
		abort();
	return fd;
}

static inline char *text_of(const uint8_t *data, size_t size_bytes)
{
	char *text = calloc(size_bytes + 1, 1);
	if (!text)
		abort();
	return memcpy(text, data, size_bytes);
}

#endif
