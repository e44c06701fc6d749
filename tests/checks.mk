# The targets that run tests and benchmarks; GNUmakefile lists them.

FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 1200
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard tests/fuzz/*.c))
READERS := $(filter-out %/probe.o %/readings.o %/system.o %/gpu_counters.o %/nvml.o, \
	$(call objects,plugins/common/*.c plugins/system/*.c plugins/gpu_counters/*.c plugins/locks/sockets.c \
	plugins/frames/compositor.c plugins/frames/surfaces.c))

.PHONY: test test-guest test-sanitized test-threads fuzz fuzzers soak bench

test:
	@packaging/packages install build test
	@tests/unpack-daemons
	@tests/unpack-npm speedscope speedscope@1.22.2
	@$(MAKE) --no-print-directory -s -j$(JOBS) all $(BUILD)/unit-tests
	LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -p no:cacheprovider \
		$$($(PYTHON) -c 'import xdist; print("-n2")' 2>/dev/null) tests/unit tests/e2e $(TESTS)

# In a network of its own, since adb scans the local ports.
test-guest:
	@packaging/packages install build test guest
	@tests/guest/unpack
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@$(MAKE) --no-print-directory -s dist ARCH=arm64
	apart="unshare --net $$([ $$(id -u) = 0 ] || echo --map-root-user) env LANETOP_NETWORK_IS_OURS=1"; \
	$$apart true || apart=; \
	LANETOP_BUILD=$(abspath $(BUILD)) $$apart $(PYTHON) -m pytest -q -rs -p no:cacheprovider tests/guest $(TESTS)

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
