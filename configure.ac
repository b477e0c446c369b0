AC_INIT([libsteady], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_SRCDIR([include/steady/steady.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([pic-only])
AM_CONDITIONAL([CAN_RUN_PROGRAMS], [test "$cross_compiling" != yes])

PKG_CHECK_MODULES([DEPS], [libcurl >= 7.88.0 jansson >= 2.14 libidn2 uuid zlib])
PKG_INSTALLDIR

dnl All that lib/os uses beyond POSIX.1-2008. The rest of lib/ uses nothing beyond it.
for name in basename dup3 epoll_create1 epoll_ctl epoll_wait eventfd eventfd_read eventfd_write \
    explicit_bzero fallocate flock getrandom madvise sendfile strerror_r; do
    AC_CHECK_FUNC([$name], [], [AC_MSG_ERROR([lib/os needs $name, which this system lacks])])
done
for name in CLOCK_BOOTTIME F_OFD_SETLK FALLOC_FL_KEEP_SIZE MADV_WIPEONFORK MAP_ANONYMOUS O_PATH \
    O_TMPFILE POLLRDHUP SOCK_CLOEXEC TCP_INFO TEMP_FAILURE_RETRY; do
    AC_CHECK_DECL([$name], [], [AC_MSG_ERROR([lib/os needs $name, which this system lacks])], [[
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/tcp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>]])
done

dnl STEADY_OPTIONAL(NAME, MODULE, USE) sets NAME_CFLAGS, NAME_LIBS and the conditional HAVE_NAME.
AC_DEFUN([STEADY_OPTIONAL], [
    PKG_CHECK_MODULES([$1], [$2], [have_$1=yes], [have_$1=no])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$1" = yes])
    AS_IF([test "$have_$1" = no], [AC_MSG_WARN([$2 was not found: leaving out $3])])
])
STEADY_OPTIONAL([SQLITE], [sqlite3], [libsteady-journal and the steady command])
AM_COND_IF([HAVE_SQLITE], [AC_CHECK_HEADER([xxhash.h], [],
    [AC_MSG_ERROR([the journal needs xxhash.h, version 0.8 or later (Debian's libxxhash-dev)])])])
STEADY_OPTIONAL([CHECK], [check], [the tests that are written in C])
STEADY_OPTIONAL([LIBUV], [libuv], [the event loop example])
STEADY_OPTIONAL([LIBPQ], [libpq], [the journal in PostgreSQL, and its examples])
AC_ARG_WITH([postgres], [AS_HELP_STRING([--without-postgres], [leave out the journal in PostgreSQL])])
AS_IF([test "$with_postgres,$have_LIBPQ" = yes,no], [AC_MSG_ERROR([--with-postgres needs libpq])])
AM_CONDITIONAL([WITH_POSTGRES], [test "$with_postgres" != no && test "$have_LIBPQ,$have_SQLITE" = yes,yes])
AC_CHECK_FUNC([dlopen], [], [AC_SUBST([DL_LIBS], [-ldl])])
STEADY_OPTIONAL([LIBCRYPTO], [libcrypto], [the signing example])

AC_ARG_VAR([PYTHON], [Python 3, for the API's man pages and the black-box tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])
AM_CONDITIONAL([HAVE_PYTHON], ["$PYTHON" -c '' 2>/dev/null])

dnl Debian has no package of it. ./bootstrap installs conda-forge's where micromamba is present.
AC_ARG_VAR([ETCD], [etcd 3.4 or later, for the test of failover])
AC_PATH_PROG([ETCD], [etcd], [], [$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/libsteady/etcd/bin])
AM_CONDITIONAL([HAVE_ETCD], [test -n "$ETCD"])
AC_ARG_VAR([WEED], [SeaweedFS, for the test of AWS signatures])
AC_PATH_PROG([WEED], [weed], [], [$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/libsteady/seaweedfs/bin])
AM_CONDITIONAL([HAVE_WEED], [test -n "$WEED"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
    [build with -fsanitize=LIST: address,undefined unless given, or thread])])
AS_CASE([$enable_sanitizers], [yes], [enable_sanitizers=address,undefined], [no], [enable_sanitizers=])
AS_IF([test -n "$enable_sanitizers"], [AC_SUBST([SANITIZER_CFLAGS],
    ["-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

AC_ARG_ENABLE([coverage], [AS_HELP_STRING([--enable-coverage], [build for make coverage])])
AM_CONDITIONAL([COVERAGE], [test "$enable_coverage" = yes])
AM_COND_IF([COVERAGE], [CFLAGS="$CFLAGS -O0 --coverage -fprofile-update=atomic"])

AC_CONFIG_FILES([Makefile lib/libsteady.pc lib/journal/libsteady-journal.pc
    lib/journal/postgres/libsteady-postgres.pc])
AC_OUTPUT
