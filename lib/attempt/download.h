/* A reply's body on its way to the caller's file or callback, across attempts. */
#ifndef SY_ATTEMPT_DOWNLOAD_H
#define SY_ATTEMPT_DOWNLOAD_H

#include "attempt/attempt.h"
#include "os/outfile.h"

/* Every function here accepts a call that has no output. */

/* Opens the output, once. */
bool sy_download_open(const struct sy_plan *plan, sy_patience_fn *may_wait, void *user,
                      steady_error **error);

/* Adds Range and If-Range, and says whether it did. */
bool sy_download_ask_for_rest(struct sy_attempt *attempt);

/* As steady_head_version, for the attempt's reply. */
size_t sy_download_version(const struct sy_attempt *attempt, char *text, size_t size);

/* These give false with the exchange's fault set. Taking the head decides whether the attempt
 * streams; length is that of the bytes to come, or -1. */
bool sy_download_take_head(struct sy_attempt *attempt, int64_t length);
bool sy_download_write(struct sy_attempt *attempt, const void *bytes, size_t length);
bool sy_download_is_whole(struct sy_attempt *attempt);
bool sy_download_commit(struct sy_attempt *attempt);

/* The first attempt to get a 2xx has the output to itself, until it lets go. */
bool sy_download_is_taken(const struct sy_plan *plan);
void sy_download_let_go(const struct sy_attempt *attempt);

/* Whether the download can be resumed, from further on than when this was last asked. */
bool sy_download_has_advanced(const struct sy_plan *plan);

/* Gets ready for another attempt. False if that would deliver bytes twice or mix two versions. */
bool sy_download_can_repeat(const struct sy_plan *plan);

/* Closes the file; disowning leaves it to the parent of a forked child. */
void sy_download_close(const struct sy_plan *plan);
void sy_download_disown(const struct sy_plan *plan);
void sy_download_free(const struct sy_plan *plan);

#endif
