/* A download's file: a regular one is replaced only on commit; others are written to. */
#ifndef SY_OS_OUTFILE_H
#define SY_OS_OUTFILE_H

#include <steady/types.h>

struct sy_outfile;

/* Asked now and then while a pipe has no reader or no room. False gives up. */
typedef bool sy_patience_fn(void *user);

/* NULL with an INVALID error that names the path, if it cannot be written. */
struct sy_outfile *sy_outfile_open(const char *path, sy_patience_fn *may_wait, void *user,
                                   steady_error **error);

/* These fail with a LOCAL error that names the path. */
bool sy_outfile_write(struct sy_outfile *file, const void *bytes, size_t length,
                      steady_error **error);
bool sy_outfile_commit(struct sy_outfile *file, steady_error **error);

/* Discards what was written. False for a device or pipe, which cannot take it back. */
bool sy_outfile_restart(struct sy_outfile *file);

/* Without a commit, the old file stays and nothing else does. */
void sy_outfile_close(struct sy_outfile *file);

/* In a forked child: frees this process's copy and leaves the files to the parent. */
void sy_outfile_forget(struct sy_outfile *file);

#endif
