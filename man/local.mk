# SPDX-License-Identifier: MIT OR Apache-2.0
# The API reference, in build-man/LAYER/man3: a page for each public header, and a link to it for each of its names.

man_setup = man/Doxyfile man/filter.awk man/tidy.sed
EXTRA_DIST += $(man_setup)

if BUILD_MAN_PAGES
all-local: build-man/stamp

# A run for each layer gives the same pages whichever others are built. Doxygen names an anonymous enum @N.
build-man/stamp: $(man_setup) $(pkginclude_HEADERS) Makefile
	$(AM_V_GEN)rm -rf build-man && mkdir build-man
	$(AM_V_at)for layer in $(built_layers); do \
		SRCDIR='$(srcdir)' LAYER=$$layer AWK='$(AWK)' $(DOXYGEN) $(srcdir)/man/Doxyfile || exit; \
	done
	$(AM_V_at)$(SED) -E -i -f $(srcdir)/man/tidy.sed build-man/*/man3/j2kcuda-*.3
	$(AM_V_at)rm -f build-man/*/man3/@*
	$(AM_V_at)touch $@

# Only Doxygen knows the pages' names, so man_MANS cannot list them.
install-data-hook: build-man/stamp
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) build-man/*/man3/*.3 '$(DESTDIR)$(mandir)/man3'

uninstall-hook: build-man/stamp
	for page in build-man/*/man3/*.3; do rm -f '$(DESTDIR)$(mandir)/man3/'"$${page##*/}" || exit; done

clean-local:
	rm -rf build-man
endif
