# The targets that run tests and benchmarks. GNUmakefile lists them, and docs/testing.md explains them.

FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 1200
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz-%,$(wildcard tests/fuzz/*.c))
READERS := $(filter-out %/system.o %/gpu_counters.o %/nvml.o, $(call objects,plugins/system/*.c \
	plugins/gpu_counters/*.c plugins/frames/compositor.c plugins/frames/surfaces.c)) \
	$(BUILD)/plugin-common.a

PYTEST = LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q
TEST_FOLDERS := tests/unit tests/policy tests/replay tests/e2e
# Most live tests sleep much of the time, so three run at once. Measurements run one at a time, unless they are light.
TESTS_AT_ONCE ?= 3
WORKERS ?= $$($(PYTHON) -c 'import xdist; print("-n$(TESTS_AT_ONCE)")' 2>/dev/null)
RUN_MARKED = $(MAKE) --no-print-directory test-marked
WITH_ASAN = BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g1' \
	SANITIZE='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer'
WITH_TSAN = BUILD=$(BUILD)/threads CFLAGS='-O1' SANITIZE='-fsanitize=thread -Wno-tsan'

.PHONY: test test-all test-programs test-binaries test-marked test-measures test-optimised test-sanitized test-threads test-guest \
	test-runtimes snapshots pictures fuzz fuzzers soak bench

test:
	@$(RUN_MARKED) MARKED='not slow and not measures and not optimised' $(if $(ASAN),$(WITH_ASAN))

# Everything that `test` leaves out. The parts run one after another, even with -j, and a failure does not stop the
# later ones. The guest leaves a CPU idle for most of its time, so the sanitized programs are built meanwhile, at the
# lowest priority.
test-all: test-programs
	@for flags in "$(WITH_ASAN)" "$(WITH_TSAN)"; do \
		eval chrt --idle 0 $(MAKE) --no-print-directory -s -j$(JOBS) test-binaries $$flags; \
	done & \
	failed=; for part in guest measures optimised sanitized threads; do \
		$(MAKE) --no-print-directory test-$$part || failed="$$failed test-$$part"; wait; \
	done; [ -z "$$failed" ] || { echo "These parts failed:$$failed" >&2; false; }

test-programs:
	@packaging/packages install build test
	@tests/unpack-daemons
	@tests/unpack-npm speedscope speedscope@1.22.2
	@$(MAKE) --no-print-directory -s -j$(JOBS) test-binaries

# Tests that pack lanetop call make at the same time, so everything that they pack must be built before they start.
test-binaries: all $(BUILD)/unit-tests $(BUILD)/launcher

# pytest's status 5 means that no test was selected. That is no failure if TESTS has narrowed the selection.
test-marked: test-programs
	$(PYTEST) $(WORKERS) -m '$(MARKED)' $(TEST_FOLDERS) $(TESTS) $(if $(TESTS),|| [ $$? = 5 ])

test-measures:
	@$(RUN_MARKED) MARKED='measures and not sanitized' WORKERS=; status=$$?; \
	$(RUN_MARKED) MARKED='measures and sanitized and not light' WORKERS= $(WITH_ASAN) || status=1; \
	$(RUN_MARKED) MARKED='measures and sanitized and light' $(WITH_ASAN) && exit $$status

test-optimised:
	@$(RUN_MARKED) MARKED='optimised and not measures'

test-sanitized:
	@$(RUN_MARKED) MARKED='slow and not optimised and not measures' $(WITH_ASAN)

# TSan needs a fixed layout of memory.
test-threads:
	@setarch -R $(RUN_MARKED) MARKED=threads $(WITH_TSAN) TESTS_AT_ONCE=2

# These tests get a network namespace of their own, since adb scans the local ports.
test-guest:
	@packaging/packages install build test guest
	@tests/guest/unpack
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	@$(MAKE) --no-print-directory -s dist ARCH=arm64
	apart="unshare --net $$([ $$(id -u) = 0 ] || echo --map-root-user) env LANETOP_NETWORK_IS_OURS=1"; \
	$$apart true || apart=; \
	$$apart env $(PYTEST) -rs tests/guest $(TESTS)

# The oldest and the newest version of each managed runtime. An ordinary user must be able to reach their folder.
RUNTIMES ?= python-3.8 python-3.15 openjdk-8 openjdk-25 nodejs-18 nodejs-26
RUNTIMES_FOLDER ?= $(abspath $(BUILD))/runtimes
test-runtimes: test-programs
	@tests/unpack-runtimes $(RUNTIMES_FOLDER) $(RUNTIMES)
	LANETOP_RUNTIMES=$(RUNTIMES_FOLDER) $(PYTEST) tests/e2e/test_runtimes.py $(TESTS)

# Rewrites tests/replay/snapshots from what the screen shows.
snapshots: test-programs
	LANETOP_UPDATE_SNAPSHOTS=1 $(PYTEST) $(WORKERS) tests/replay/test_snapshots.py

# Rewrites docs/pictures. The tests of the recipes make all of them but the README's. Run this as root.
pictures: test-programs
	@packaging/packages install languages graphics pictures
	docs/screenshot
	LANETOP_PICTURES=1 $(PYTEST) tests/e2e/test_recipes.py
	@LANETOP_PICTURES=1 $(MAKE) --no-print-directory test-guest TESTS='-k recipe'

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

$(BUILD)/obj/tests/fuzz/drivers.o $(BUILD)/obj/tests/unit/switch_time.o: INCLUDES += -Iplugins
$(BUILD)/fuzz-drivers: $(BUILD)/obj/tests/fuzz/drivers.o $(READERS)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=open,--wrap=fopen -o $@ $^ -lm

soak: all
	@packaging/packages install build test
	LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/soak.py $(SOAK_SECONDS)

bench: all
	@packaging/packages install build test bench
	@tests/unpack-daemons
	@tests/unpack-runtimes $(BUILD)/peers py-spy-0.4
	LANETOP_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/bench.py $(MEASURES)
