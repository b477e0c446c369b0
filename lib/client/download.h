/* A reply's body on its way to the caller's file or callback, across attempts. */
#ifndef SY_CLIENT_DOWNLOAD_H
#define SY_CLIENT_DOWNLOAD_H

#include "client/flight.h"

/* Every function here accepts a call that has no output, and a NULL download. */

/* Opens the output, once. False with the call's error set. */
bool sy_download_open(struct sy_call *call);

/* Adds Range and If-Range, and says whether it did. */
bool sy_download_ask_for_rest(struct sy_flight *flight);

/* These give false with the exchange's fault set. Taking the head decides whether the flight
 * streams; length is that of the bytes to come, or -1. */
bool sy_download_take_head(struct sy_flight *flight, int64_t length);
bool sy_download_write(struct sy_flight *flight, const void *bytes, size_t length);
bool sy_download_is_whole(struct sy_flight *flight);
bool sy_download_commit(struct sy_flight *flight);

/* Gets ready for another attempt. False if that would deliver bytes twice or mix two versions. */
bool sy_download_can_repeat(struct sy_call *call);

/* Closes the file; disowning leaves it to the parent of a forked child. */
void sy_download_close(struct sy_download *download);
void sy_download_disown(struct sy_download *download);
void sy_download_free(struct sy_download *download);

#endif
