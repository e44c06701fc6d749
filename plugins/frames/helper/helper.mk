# Builds the frames library, which is loaded into other programs: once for Linux, and once as Android's layer.
# It must not depend on a particular C library or version, so it is never sanitized, and all builds share its objects.

HELPER := plugins/frames/helper
HELPER_OBJECTS := $(patsubst %/sanitized,%,$(patsubst %/threads,%,$(BUILD)))/helper-objects
REGISTRY := $(HELPER_OBJECTS)/registry_tables.c
HELPER_INCLUDES := -Icore -Icore/include -Iplugins -I$(HELPER) -isystem $(HELPER_OBJECTS) \
	-idirafter /usr/include/khronos-api -DVK_NO_PROTOTYPES
# Our dlsym must reach the real dlsym by a tail call, which needs -O2.
HELPER_COMPILE = $(CC) $(LANGUAGE) $(if $(WERROR),-Werror) $(HELPER_INCLUDES) -O2 -g -fPIC -fvisibility=hidden \
	-fno-stack-protector -U_FORTIFY_SOURCE -fno-builtin -fno-strict-aliasing \
	$(if $(filter arm64,$(ARCH)),-mno-outline-atomics) -MMD -MP
HELPER_LINK = $(CC) -shared -nostdlib -Wl,-Bsymbolic,-z,nodelete

helper_objects = $(patsubst %.c,$(HELPER_OBJECTS)/%.o,$(wildcard $(1)))
SHARED_BY_HELPERS := $(REGISTRY:.c=.o) $(call helper_objects,$(HELPER)/*.c $(HELPER)/gl/*.c \
	$(HELPER)/vulkan/*.c $(HELPER)/vulkan/*/*.c $(patsubst %,core/base/%.c,arena buffer map vec frames/base64 frames/spirv))

$(BUILD)/helpers/lanetop-frames.so: $(SHARED_BY_HELPERS) $(call helper_objects,$(HELPER)/linux/*.c)
	@mkdir -p $(@D)
	$(HELPER_LINK) -Wl,-z,lazy -o $@ $^

# Android's loader looks only in the libraries that a library names. An empty libc.so makes the linker write that name.
$(BUILD)/helpers/libVkLayer_lanetop.so: $(SHARED_BY_HELPERS) $(call helper_objects,$(HELPER)/android/*.c) \
		$(HELPER_OBJECTS)/libc.so $(HELPER_OBJECTS)/libdl.so $(HELPER)/android/exports.map
	@mkdir -p $(@D)
	$(HELPER_LINK) -Wl,-z,now,-z,max-page-size=16384,--no-as-needed,-soname,$(@F) \
		-Wl,--version-script,$(filter %.map,$^) -o $@ $(filter-out %.map,$^)

$(HELPER_OBJECTS)/lib%.so:
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -Wl,-soname,$(@F) -o $@ -x c /dev/null

$(BUILD)/helpers/vulkan/implicit_layer.d/lanetop.json: $(HELPER)/vulkan/layer.json
	install -D -m 644 $< $@

$(HELPER_OBJECTS)/%.o: %.c $(HELPER)/helper.mk | $(REGISTRY)
	@mkdir -p $(@D)
	$(HELPER_COMPILE) -c -o $@ $<

$(REGISTRY:.c=.o): $(REGISTRY) $(HELPER)/helper.mk
	$(HELPER_COMPILE) -O1 -g0 -c -o $@ $<

$(REGISTRY): $(HELPER)/vulkan/make_registry.py | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	$(PYTHON) $< $(SYSROOT)/usr/share/vulkan/registry/vk.xml $(SYSROOT)/usr/include/vulkan/vulkan_core.h $(@D)
