# The targets dist, install, uninstall and deb.

PREFIX ?= /usr/local
STRIP ?= strip
READELF ?= readelf
DIST ?= build/dist
# The program finds its plugins and presets in its own folder.
OWN = $(DESTDIR)$(PREFIX)/lib/lanetop
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: dist bundle install uninstall deb

$(BUILD)/launcher: packaging/launcher.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(if $(WERROR),-Werror) -Os -static -Wl,-z,max-page-size=65536 -o $@ $<

$(BUILD)/lanetop-adb: packaging/lanetop-adb GNUmakefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@ && chmod 755 $@

dist:
	@packaging/packages install build
	@for arch in $(if $(filter command line,$(origin ARCH)),$(ARCH),$(ARCHES)); do \
		$(MAKE) --no-print-directory -s -j$(JOBS) bundle ARCH=$$arch || exit; \
		echo $(DIST)/lanetop-$(VERSION)-$$arch.tar.gz; done

bundle: all $(BUILD)/launcher
	CC='$(CC)' STRIP='$(STRIP)' READELF='$(READELF)' \
		packaging/bundle $(BUILD) $(DIST)/lanetop-$(VERSION)-$(ARCH) $(VERSION) $(ARCH) $(SYSROOT)

# Any folders that `make dist` has made are installed too, so that lanetop-adb can push them to a device.
install: all
	install -D -m 755 -t "$(OWN)" $(BUILD)/lanetop $(BUILD)/lanetop-adb
	install -D -m 644 -t "$(OWN)/plugins" $(PLUGINS)
	install -D -m 644 -t "$(OWN)/presets" $(PRESETS)
	for helper in $(HELPERS:$(BUILD)/%=%); do install -D -m 644 $(BUILD)/$$helper "$(OWN)/$$helper" || exit; done
	rm -rf "$(OWN)/dist"
	for folder in $(wildcard $(ARCHES:%=$(DIST)/lanetop-$(VERSION)-%)); do \
		install -d "$(OWN)/dist" && cp -R --preserve=mode $$folder "$(OWN)/dist" || exit; done
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	for name in lanetop lanetop-adb; do ln -sf ../lib/lanetop/$$name "$(DESTDIR)$(PREFIX)/bin/$$name" || exit; done
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/lanetop" core/include/lanetop/*.h
	{ echo "prefix=$(PREFIX)" && sed 's/@VERSION@/$(VERSION)/' packaging/lanetop.pc; } | \
		install -m 644 /dev/stdin "$(DESTDIR)$(PREFIX)/lib/pkgconfig/lanetop.pc"
	for page in $(notdir $(wildcard man/*)); do \
		install -D -m 644 -t "$(SHARE)/man/man$${page##*.}" man/$$page || exit; done
	install -D -m 644 packaging/completions/lanetop.bash "$(SHARE)/bash-completion/completions/lanetop"
	install -D -m 644 packaging/completions/lanetop.zsh "$(SHARE)/zsh/site-functions/_lanetop"

# Plugins that someone else has installed in our folder are not removed.
uninstall:
	rm -rf "$(OWN)/dist" "$(OWN)/helpers"
	rm -f $(foreach name,lanetop lanetop-adb,"$(OWN)/$(name)" "$(DESTDIR)$(PREFIX)/bin/$(name)") \
		$(patsubst $(BUILD)/%,"$(OWN)/%",$(PLUGINS) $(PRESETS)) \
		$(patsubst core/%,"$(DESTDIR)$(PREFIX)/%",$(wildcard core/include/lanetop/*.h)) \
		$(foreach page,$(notdir $(wildcard man/*)),"$(SHARE)/man/man$(subst .,,$(suffix $(page)))/$(page)") \
		"$(DESTDIR)$(PREFIX)/lib/pkgconfig/lanetop.pc" "$(SHARE)/bash-completion/completions/lanetop" \
		"$(SHARE)/zsh/site-functions/_lanetop"
	rmdir "$(OWN)/plugins" "$(OWN)/presets" "$(OWN)" "$(DESTDIR)$(PREFIX)/include/lanetop" 2>/dev/null || true

deb:
	@packaging/packages install build deb
	@rm -rf $(BUILD)/deb && mkdir -p $(DIST)
	@$(MAKE) --no-print-directory -s -j$(JOBS) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb
	@packaging/deb $(BUILD)/deb $(VERSION) $(DIST)
