# Builds for an ARCH other than this machine's, against Debian's packages in a private sysroot.

TRIPLET := $(subst arm64,aarch64,$(ARCH))-linux-gnu
SYSROOT := $(abspath build/$(ARCH)/sysroot)
BUILD ?= build/$(ARCH)
AR := $(TRIPLET)-ar
STRIP := $(TRIPLET)-strip
READELF := $(TRIPLET)-readelf
PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig pkg-config

# With --sysroot alone, the compiler would still prefer the headers and libraries that came with it.
CC := $(TRIPLET)-gcc --sysroot=$(SYSROOT) -nostdinc \
	$(addprefix -isystem ,$(shell $(TRIPLET)-gcc -print-file-name=include 2>/dev/null) \
		$(SYSROOT)/usr/include/$(TRIPLET) $(SYSROOT)/usr/include) \
	$(foreach folder,$(SYSROOT)/usr/lib/$(TRIPLET) $(SYSROOT)/lib/$(TRIPLET),-B$(folder) -Wl,-rpath-link,$(folder))

# Making this empty file installs the compiler and unpacks the sysroot. make then restarts, and finds them.
-include $(SYSROOT).mk
$(SYSROOT).mk: packaging/packages
	@packaging/packages install cross-$(ARCH)
	@packaging/unpack $(subst x86_64,amd64,$(ARCH)) $(SYSROOT) $$(packaging/packages list libraries) libc-bin ncurses-base
	@touch $@
