EXTRA_DIST += bootstrap build-aux/packages.sh doc

dist-hook:
	cp -f $(srcdir)/*.md $(distdir)

# The suites that are worth running under ThreadSanitizer.
.PHONY: check-threaded
check-threaded:
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(THREADED_SUITES)' check_PROGRAMS='$(THREADED_SUITES)'

# Section 3 of the manual comes from the comments in the public headers.
EXTRA_DIST += build-aux/api.py build-aux/make-man-pages
if HAVE_PYTHON
all-local: man3.stamp
man3.stamp: $(steadyinclude_HEADERS) build-aux/api.py build-aux/make-man-pages
	$(AM_V_GEN)rm -rf man3 && $(PYTHON) -B $(srcdir)/build-aux/make-man-pages \
		$(srcdir)/include/steady $(VERSION) man3 && touch $@

install-data-local: man3.stamp
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) man3/*.3 '$(DESTDIR)$(mandir)/man3'

uninstall-local: man3.stamp
	for page in man3/*.3; do rm -f '$(DESTDIR)$(mandir)'/"$$page"; done
endif

clean-local:
	rm -rf man3 man3.stamp coverage
	find . -name '*.gc[dn][ao]' -delete

.PHONY: coverage coverage-report
if COVERAGE
# gcovr's filters match resolved paths.
SOURCE_ROOT = "$$(realpath $(top_srcdir))"
GCOVR = gcovr --root $(SOURCE_ROOT)

coverage:
	find . -name '*.gcda' -delete
	$(MAKE) $(AM_MAKEFLAGS) check
	$(MAKE) $(AM_MAKEFLAGS) coverage-report

coverage-report:
	$(MKDIR_P) coverage
	$(GCOVR) --filter $(SOURCE_ROOT)/lib/ --json coverage/lib.json --html-details coverage/index.html .
	$(GCOVR) --add-tracefile coverage/lib.json --filter $(SOURCE_ROOT)/lib/policy/ --branches
	$(GCOVR) --add-tracefile coverage/lib.json --fail-under-line 90
	@echo 'Line by line: $(abs_top_builddir)/coverage/index.html'
else
coverage:
	@echo 'Configure with --enable-coverage first, or run ./bootstrap coverage.' >&2; exit 1
endif
