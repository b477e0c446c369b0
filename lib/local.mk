# The tests link this uninstalled library, where the internal names are still visible.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_CPPFLAGS = $(PRIVATE_CPPFLAGS)
lib_libcore_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition -fno-plt
lib_libcore_la_LIBADD = $(DEPS_LIBS) -lm
lib_libcore_la_SOURCES =

lib_LTLIBRARIES += lib/libsteady.la
lib_libsteady_la_SOURCES =
lib_libsteady_la_LIBADD = lib/libcore.la
lib_libsteady_la_LDFLAGS = -version-info 1:0:1 -no-undefined -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(top_srcdir)/lib/libsteady.map
EXTRA_lib_libsteady_la_DEPENDENCIES = lib/libsteady.map
EXTRA_DIST += lib/libsteady.map
pkgconfig_DATA += lib/libsteady.pc

include lib/base/local.mk
include lib/os/local.mk
include lib/policy/local.mk
include lib/transport/local.mk
include lib/content/local.mk
include lib/group/local.mk
include lib/telemetry/local.mk
include lib/mock/local.mk
include lib/secrets/local.mk
include lib/options/local.mk
include lib/message/local.mk
include lib/schedule/local.mk
include lib/attempt/local.mk
include lib/client/local.mk
