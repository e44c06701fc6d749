# The checks that take long or need a build of their own; GNUmakefile lists them.

FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 1200
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard tests/fuzz/*.c))
READERS := $(filter-out %/probe.o %/readings.o %/system.o %/gpu_counters.o %/nvml.o, \
	$(call objects,plugins/common/*.c plugins/system/*.c plugins/gpu_counters/*.c plugins/locks/sockets.c \
	plugins/frames/compositor.c plugins/frames/surfaces.c))

.PHONY: test-sanitized test-threads fuzz fuzzers soak bench

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'

# TSan needs a fixed layout of memory.
test-threads:
	@setarch -R $(MAKE) --no-print-directory test BUILD=$(BUILD)/threads CFLAGS='-O1' \
		SANITIZE='-fsanitize=thread -Wno-tsan' TESTS='$(or $(TESTS),-m threads)'

fuzz: all
	@packaging/packages install build test fuzz
	@$(MAKE) --no-print-directory -s -j$(JOBS) fuzzers BUILD=$(BUILD)/fuzz CC=clang WERROR= CFLAGS='-O1 -g' \
		CPPFLAGS='-Dmain=unused_main -w' \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	ln -sfn ../plugins ../presets $(BUILD)/fuzz/
	LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/fuzz/run.py $(BUILD)/fuzz $(FUZZ_SECONDS) $(JOBS) $(NAMES)

fuzzers: $(FUZZERS)

$(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(COMMANDS) $(SCREEN) $(CORE)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/obj/tests/fuzz/drivers.o: INCLUDES += -Iplugins
$(BUILD)/fuzz-drivers: $(BUILD)/obj/tests/fuzz/drivers.o $(READERS)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=open,--wrap=fopen -o $@ $^ -lm

soak: all
	@packaging/packages install build test
	LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/soak.py $(SOAK_SECONDS)

bench: all
	@packaging/packages install build test bench
	LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/bench.py $(MEASURES)
