# make            builds build/lanetop, which runs in place
# make run        opens the screen on a demo program
# make test       runs the fast tests, in under 3 minutes; TESTS='-k word' chooses among them, and ASAN=yes adds ASan
# make test-all   runs the rest. Its parts are test-measures, test-optimised, test-sanitized (ASan and UBSan),
#                 test-threads (TSan) and test-guest (an arm64 machine in QEMU)
# make test-runtimes  tests the oldest and the newest Python, Java and node, which it fetches from conda-forge
# make pictures   makes the pictures of the manual again
# make lint       runs the linters
# make format     formats the C files
# make bench      compares lanetop's cost with that of perf, htop and btop; MEASURES chooses what to measure
# make fuzz       runs each fuzzer for 10 minutes, or for FUZZ_SECONDS; NAMES chooses among them
# make soak       runs the screen for 20 minutes, or for SOAK_SECONDS
# make dist       packs a folder that runs anywhere, for both architectures or for ARCH=arm64 or ARCH=x86_64
# make install    installs under PREFIX and DESTDIR; make uninstall removes the files again
# make deb        builds a Debian package

VERSION := 1.1.0
ARCHES := x86_64 arm64
NATIVE := $(subst aarch64,arm64,$(shell uname -m))
ARCH := $(NATIVE)
.DEFAULT_GOAL := all
ifeq ($(filter $(ARCHES),$(ARCH)),)
$(error lanetop cannot be built for '$(ARCH)'; ARCH is one of: $(ARCHES))
else ifneq ($(ARCH),$(NATIVE))
include packaging/cross.mk
endif

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)

LIBRARIES := ncursesw inih libdw libelf libunwind libunwind-generic libtraceevent libzstd zlib liblzma \
	libdeflate libprotobuf-c capstone libbpf libseccomp yajl libsixel libpng
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
# Debian keeps libiberty's headers in a folder of their own, and Fedora does not.
LIBRARY_CFLAGS += -idirafter $(SYSROOT)/usr/include/libiberty
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lpfm -liberty -lm -ldl

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes
# Unlike gcc, clang warns about omitted members even in an initialiser that names its members.
LANGUAGE += $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),-Wno-missing-field-initializers)
INCLUDES := -I. -Icore -Icore/include -I$(BUILD)/generated $(LIBRARY_CFLAGS) -DLANETOP_VERSION='"$(VERSION)"'
COMPILE = $(CC) $(LANGUAGE) $(if $(WERROR),-Werror) $(SANITIZE) -pthread -fvisibility=hidden \
	$(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZE) -pthread $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
# protoc-c turns core/base/protos/pprof.proto into the header "base/protos/pprof.pb-c.h" and its source.
GENERATED := $(patsubst core/%.proto,$(BUILD)/generated/%.pb-c.c,$(wildcard core/*/*.proto core/*/*/*.proto))
CORE := $(call objects,core/*/*.c core/*/*/*.c config/*.c) $(GENERATED:.c=.o)
SCREEN := $(call objects,tui/*.c tui/*/*.c tui/*/*/*.c)
COMMANDS := $(call objects,cli/*.c cli/*/*.c)
UNIT := $(call objects,tests/unit/*.c plugins/thread_states/switch_time.c)
PLUGINS := $(patsubst plugins/%/,$(BUILD)/plugins/%.so,$(filter-out %/common/,$(wildcard plugins/*/)))
HELPERS := $(addprefix $(BUILD)/helpers/,lanetop-frames.so libVkLayer_lanetop.so vulkan/implicit_layer.d/lanetop.json)
PRESETS := $(patsubst config/%,$(BUILD)/%,$(wildcard config/presets/*.ini))

.PHONY: all run lint format clean
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

all: $(BUILD)/lanetop $(PLUGINS) $(HELPERS) $(PRESETS) $(BUILD)/lanetop-demo $(BUILD)/lanetop-adb

include packaging/install.mk

$(BUILD)/lanetop: $(COMMANDS) $(SCREEN) $(CORE)
	$(LINK) -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/unit-tests: $(UNIT) $(SCREEN) $(CORE)
	$(LINK) -o $@ $^ $(LIBRARY_LIBS) -lcmocka

# The program and the plugins link the same objects of core/base. From this archive, the linker takes only what a
# plugin uses.
$(BUILD)/plugin-common.a: $(call objects,plugins/common/*.c core/base/*.c core/base/android/*.c \
		core/base/frames/*.c core/base/process/spawn.c)
	rm -f $@ && $(AR) rcs $@ $^

# A plugin is never unloaded, because one of its threads may hang in a driver and return to the plugin's code later.
$(BUILD)/plugins/%.so: $$(call objects,plugins/$$*/*.c) $(BUILD)/plugin-common.a
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete,--gc-sections -o $@ $^ -lm -ldl

include plugins/frames/helper/helper.mk

# A plugin may include only the public headers, core/base and plugins/common.
$(BUILD)/obj/plugins/%.o: plugins/%.c GNUmakefile
	@mkdir -p $(@D)
	$(COMPILE) -Icore -Icore/include -Iplugins -c -o $@ $<

$(BUILD)/obj/plugins/%.o $(BUILD)/obj/core/base/%.o: COMPILE += -fPIC -ffunction-sections -fdata-sections

$(BUILD)/obj/%.o: %.c GNUmakefile | $(BUILD)/libraries-found $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(INCLUDES) -c -o $@ $<

$(BUILD)/generated/%.pb-c.c: core/%.proto | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	protoc-c -Icore --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c GNUmakefile
	$(COMPILE) $(INCLUDES) -c -o $@ $<

$(BUILD)/obj/core/export/html/html.o: $(wildcard core/export/page/*)

$(BUILD)/libraries-found:
	@$(if $(SYSROOT),,packaging/packages check build)
	@mkdir -p $(@D) && touch $@

$(BUILD)/presets/%.ini: config/presets/%.ini
	install -D -m 644 $< $@

# The demo is built as most programs are: optimised, and without frame pointers.
$(BUILD)/lanetop-demo: demo/demo.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(if $(WERROR),-Werror) -O2 -g -pthread -o $@ $< -lm

run:
	@packaging/packages install build
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	$(BUILD)/lanetop --ptrace -- $(BUILD)/lanetop-demo

include tests/checks.mk

C_FILES = $(shell find cli config core demo packaging plugins tests tui -name '*.[ch]' -o -name '*.cpp')

lint:
	@packaging/packages install build test lint
	@$(MAKE) --no-print-directory -s $(GENERATED) $(REGISTRY)
	@clang-format --dry-run -Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P$(JOBS) -n4 sh -c 'clang-tidy --quiet "$$@" -- $$FLAGS 2>/dev/null' sh
	shellcheck $$(grep -rlIE '^#(!/bin/(ba)?sh| shellcheck shell)' .ci docs packaging tests)
	cat core/export/page/*.js | NODE_PATH=/usr/share/nodejs eslint --format unix --stdin
	@tests/unpack-npm stylelint stylelint@16.10.0 stylelint-config-recommended@14.0.1
	cd build/npm/stylelint && { [ ! -e .unpacked ] || \
		node_modules/.bin/stylelint --config-basedir "$$PWD" $(abspath $(wildcard core/export/page/*.css)); }
	zsh -n packaging/completions/lanetop.zsh
	$(PYTHON) -m flake8 tests docs plugins
	$(PYTHON) -m mypy --strict --cache-dir=/dev/null plugins/frames/helper/vulkan/make_registry.py
	for page in man/*; do ! man --warnings -l $$page 2>&1 >/dev/null | grep . || exit 1; done
# With its default limit on paths, the analyser takes four times as long.
lint: export FLAGS = $(LANGUAGE) $(subst ',,$(INCLUDES)) $(HELPER_INCLUDES) -Xclang -analyzer-config -Xclang max-nodes=15000

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj $(HELPER_OBJECTS) -name '*.d' 2>/dev/null)
