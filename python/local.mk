# SPDX-License-Identifier: MIT OR Apache-2.0
# pip builds the package that is installed. For the tests, `make python-package` makes one in python/staged on this
# build's libraries. No other target needs Python.

PYTHON = python3
PYTHON_CPPFLAGS = -isystem "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')"
python_exports = -Wl,--version-script=$(srcdir)/python/extension/exports.map

EXTRA_LTLIBRARIES = python/_core.la
python__core_la_SOURCES = \
	python/extension/decoder.c \
	python/extension/device.c \
	python/extension/dlpack.c \
	python/extension/encoder.c \
	python/extension/errors.c \
	python/extension/facts.c \
	python/extension/files.c \
	python/extension/image.c \
	python/extension/memory.c \
	python/extension/module.c \
	python/extension/module.h \
	python/extension/requests.c
python__core_la_CPPFLAGS = -DPy_LIMITED_API=0x030B0000 $(HTJ2K_CPPFLAGS) $(PYTHON_CPPFLAGS)
python__core_la_CFLAGS = $(LIBRARY_CFLAGS)
python__core_la_LIBADD = $(HTJ2K_LIBS)
# Without -rpath, libtool makes no shared object.
python__core_la_LDFLAGS = -module -avoid-version -shared -rpath $(libdir) $(python_exports)
EXTRA_python__core_la_DEPENDENCIES = python/extension/exports.map $(HTJ2K_LA)
CLEANFILES += python/_core.la

python-package: python/_core.la
	$(AM_V_at)rm -rf python/staged && $(MKDIR_P) python/staged
	$(AM_V_at)cp -Rs '$(abs_top_srcdir)/python/j2kcuda' python/staged
	$(AM_V_at)chmod -R u+w python/staged && find python/staged -name __pycache__ -prune -exec rm -r {} +
	$(AM_V_GEN)ln -sf ../../.libs/_core.so python/staged/j2kcuda/_core.abi3.so

mostlyclean-local:
	rm -rf python/staged python/*.log python/*.tmp python/*.xml

python_folders = python/building python/j2kcuda python/tests python/bench python/examples
EXTRA_DIST += MANIFEST.in pyproject.toml setup.py python/check.sh python/extension/exports.map $(python_folders)

dist-hook:
	find $(distdir)/python \( -name __pycache__ -o -name '*.so' \) -prune -exec rm -rf {} +
