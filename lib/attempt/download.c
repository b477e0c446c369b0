#include "attempt/download.h"

#include "base/error.h"
#include "content/inflate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sy_download {
    struct sy_outfile *file; /* NULL for a callback */
    const struct sy_attempt *writer;
    int64_t delivered;
    int64_t furthest;
    int64_t total;  /* -1 if unknown */
    int64_t repeat; /* bytes at the start of this reply that were delivered before */
    /* What the delivered bytes belong to; NULL if the rest cannot be asked for. */
    char *etag;
    uint64_t url_hash; /* which, unlike the URL, can be stored without its secrets */
    bool is_encoded;   /* some servers give a file and its compressed form one ETag */
};

static struct sy_download *download_of(const struct sy_plan *plan)
{
    return plan->extras ? plan->extras->download : NULL;
}

static uint64_t hash_of(const struct sy_url *url)
{
    return sy_hash_text(0, url->text) >> 1; /* so that it reads back as an int64_t */
}

static bool is_strong(const char *etag)
{
    return etag && etag[0] == '"' && strlen(etag) > 1 && etag[strlen(etag) - 1] == '"' &&
           sy_is_header_value(etag);
}

/* Takes over the bytes of an earlier call. Unless their version reads as "HASH TOTAL ETAG", they
 * are discarded when the first reply comes. */
static void adopt_part(struct sy_download *download, const struct sy_request *request)
{
    const char *version = request->extras->resumed_version;
    int64_t hash = 0;
    int64_t total = 0;
    download->delivered = download->furthest = request->extras->resumed_bytes;
    if (version && sy_read_integer(&version, &hash) && *version++ == ' ' &&
        sy_read_integer(&version, &total) && *version++ == ' ' && is_strong(version) &&
        (total == 0 || download->delivered < total) && request->method == SY_GET &&
        !steady_headers_get(&request->headers, "Range")) {
        download->etag = strdup(version);
        download->url_hash = (uint64_t)hash;
        download->total = total > 0 ? total : -1;
    }
}

bool sy_download_open(const struct sy_plan *plan, sy_patience_fn *may_wait, void *user,
                      steady_error **error)
{
    const struct sy_extras *asked = plan->request->extras;
    if (!sy_plan_has_output(plan) || download_of(plan))
        return true;
    struct sy_download *download = plan->extras->download = calloc(1, sizeof *download);
    if (!download)
        return sy_fail_no_memory(error);
    if (asked->output_path)
        download->file = sy_outfile_open(asked->output_path, may_wait, user, error);
    else
        adopt_part(download, plan->request);
    return !asked->output_path || download->file;
}

static void forget_version(struct sy_download *download)
{
    free(download->etag);
    download->etag = NULL;
}

/* An ETag tells versions of one URL apart, and says nothing about another URL's. */
static bool can_resume_at(const struct sy_download *download, const struct sy_url *url)
{
    return download->delivered > 0 && download->etag && download->url_hash == hash_of(url);
}

bool sy_download_ask_for_rest(struct sy_attempt *attempt)
{
    const struct sy_download *download = download_of(attempt->plan);
    steady_outgoing *outgoing = &attempt->exchange.outgoing;
    if (!download || !can_resume_at(download, outgoing->url))
        return false;
    char range[sizeof "bytes=-" + SY_INTEGER_SIZE];
    (void)snprintf(range, sizeof range, "bytes=%" PRId64 "-", download->delivered);
    sy_headers_remove(&outgoing->headers, "If-Range");
    sy_headers_add(&outgoing->headers, "Range", range);
    sy_headers_add(&outgoing->headers, "If-Range", download->etag);
    return true;
}

static bool start_over(const struct sy_plan *plan)
{
    struct sy_download *download = download_of(plan);
    const struct sy_extras *asked = plan->request->extras;
    forget_version(download);
    if (download->delivered > 0 &&
        !(download->file ? sy_outfile_restart(download->file)
                         : asked->rewind_output && asked->rewind_output(asked->write_user)))
        return false;
    download->delivered = 0;
    return true;
}

static bool give_up_resuming(struct sy_attempt *attempt)
{
    forget_version(download_of(attempt->plan));
    return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TRUNCATED,
                            "the reply does not go on from the part that was received");
}

/* Reads "bytes FIRST-LAST/TOTAL". */
static bool read_range(const char *text, int64_t *first, int64_t *total)
{
    int64_t last = 0;
    if (!text || !sy_has_prefix(text, "bytes "))
        return false;
    text += strlen("bytes ");
    return sy_read_integer(&text, first) && *text++ == '-' && sy_read_integer(&text, &last) &&
           *text++ == '/' && sy_read_integer(&text, total) && !*text && *first <= last &&
           last < *total;
}

static bool resume(struct sy_attempt *attempt, int64_t length)
{
    struct sy_download *download = download_of(attempt->plan);
    const struct sy_reply *reply = attempt->exchange.reply;
    const char *etag = steady_headers_get(&reply->headers, "ETag");
    int64_t first = 0;
    int64_t total = length;
    const bool is_rest =
        reply->status == 200 ||
        (reply->status == 206 &&
         read_range(steady_headers_get(&reply->headers, "Content-Range"), &first, &total));
    /* A 206 may leave out the coding, which it then shares with the whole. */
    const bool is_recoded = sy_is_encoded(&reply->headers)
                                ? !download->is_encoded
                                : download->is_encoded && reply->status == 200;
    if (!is_rest || !etag || strcmp(etag, download->etag) != 0 || attempt->inflater || is_recoded ||
        first > download->delivered ||
        (download->total >= 0 && total >= 0 && total != download->total))
        return false;
    download->repeat = download->delivered - first;
    download->total = sy_max(download->total, total);
    return true;
}

/* The ETag under which the rest of this reply could be asked for, or NULL. A rule on the body must
 * see it from its start, in one reply. */
static const char *resumable_etag(const struct sy_attempt *attempt)
{
    const struct sy_reply *reply = attempt->exchange.reply;
    const char *etag = steady_headers_get(&reply->headers, "ETag");
    return is_strong(etag) && attempt->exchange.outgoing.method == SY_GET && reply->status == 200 &&
                   !steady_headers_get(&attempt->plan->request->headers, "Range") &&
                   !sy_rules_need_body(&attempt->plan->settings->rules, reply->status)
               ? etag
               : NULL;
}

static void note_version(struct sy_attempt *attempt)
{
    struct sy_download *download = download_of(attempt->plan);
    const char *etag = resumable_etag(attempt);
    if (etag && !attempt->inflater) {
        download->etag = strdup(etag);
        download->is_encoded = sy_is_encoded(&attempt->exchange.reply->headers);
        download->url_hash = hash_of(attempt->exchange.outgoing.url);
    }
}

size_t sy_download_version(const struct sy_attempt *attempt, char *text, size_t size)
{
    const steady_headers *headers = &attempt->exchange.reply->headers;
    const char *etag = resumable_etag(attempt);
    if (!etag || sy_is_encoded(headers))
        return sy_copy_text(text, size, "", 0);
    const char *length = steady_headers_get(headers, "Content-Length");
    int64_t total = 0;
    if (!length || !sy_read_integer(&length, &total))
        total = 0;
    return (size_t)snprintf(text, size, "%" PRIu64 " %" PRId64 " %s",
                            hash_of(attempt->exchange.outgoing.url), total, etag);
}

bool sy_download_take_head(struct sy_attempt *attempt, int64_t length)
{
    struct sy_download *download = download_of(attempt->plan);
    if (!download)
        return true;
    const steady_outgoing *outgoing = &attempt->exchange.outgoing;
    const int status = attempt->exchange.reply->status;
    const bool asked_for_rest = can_resume_at(download, outgoing->url);
    if (status / 100 != 2)
        return !(download->delivered > 0 && (status == 416 || status == 304)) ||
               give_up_resuming(attempt);
    attempt->is_streaming = true;
    download->writer = attempt;
    if (asked_for_rest && resume(attempt, length))
        return true;
    if (status == 206 && !asked_for_rest && !steady_headers_get(&outgoing->headers, "Range"))
        return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_MALFORMED,
                                "the reply is a part, though the whole was asked for");
    if ((status != 200 && asked_for_rest) || !start_over(attempt->plan))
        return give_up_resuming(attempt);
    download->repeat = 0;
    download->total = length;
    note_version(attempt);
    return true;
}

/* An output that was waited for in vain ends the call for the reason that ended the wait. */
static bool fail_to_write(struct sy_attempt *attempt, steady_error *error)
{
    const steady_fault interruption = attempt->callbacks->interruption(attempt);
    if (interruption)
        sy_exchange_fail(&attempt->exchange, interruption, "%s", steady_error_message(error));
    return sy_exchange_fail_with(&attempt->exchange, error);
}

bool sy_download_write(struct sy_attempt *attempt, const void *bytes, size_t length)
{
    struct sy_download *download = download_of(attempt->plan);
    const struct sy_extras *asked = attempt->plan->request->extras;
    const size_t skipped = (size_t)sy_min(download->repeat, (int64_t)length);
    download->repeat -= (int64_t)skipped;
    bytes = (const char *)bytes + skipped;
    length -= skipped;
    if (length == 0)
        return true;
    if (download->etag && download->total >= 0 &&
        (int64_t)length > download->total - download->delivered)
        return give_up_resuming(attempt);
    download->delivered += (int64_t)length;
    steady_error *error = NULL;
    if (download->file && !sy_outfile_write(download->file, bytes, length, &error))
        return fail_to_write(attempt, error);
    if (!download->file && !asked->write(bytes, length, asked->write_user))
        return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_LOCAL,
                                "the output callback failed");
    if (asked->progress)
        asked->progress(false, download->delivered, download->total, asked->progress_user);
    return true;
}

bool sy_download_is_whole(struct sy_attempt *attempt)
{
    struct sy_download *download = download_of(attempt->plan);
    if (download->repeat > 0 || (download->etag && download->delivered < download->total))
        return sy_exchange_fail(&attempt->exchange, STEADY_FAULT_TRUNCATED,
                                "the reply held only a part of the rest");
    /* If a classifier rejects this body, there is no rest to ask for. */
    forget_version(download);
    return true;
}

bool sy_download_commit(struct sy_attempt *attempt)
{
    const struct sy_download *download = download_of(attempt->plan);
    steady_error *error = NULL;
    return !download->file || sy_outfile_commit(download->file, &error) ||
           sy_exchange_fail_with(&attempt->exchange, error);
}

bool sy_download_is_taken(const struct sy_plan *plan)
{
    return download_of(plan) && download_of(plan)->writer;
}

void sy_download_let_go(const struct sy_attempt *attempt)
{
    if (download_of(attempt->plan) && download_of(attempt->plan)->writer == attempt)
        download_of(attempt->plan)->writer = NULL;
}

bool sy_download_has_advanced(const struct sy_plan *plan)
{
    struct sy_download *download = download_of(plan);
    if (!download || !download->etag || download->delivered <= download->furthest)
        return false;
    download->furthest = download->delivered;
    return true;
}

bool sy_download_can_repeat(const struct sy_plan *plan)
{
    struct sy_download *download = download_of(plan);
    if (!download)
        return true;
    const bool has_rest =
        download->etag && (download->total < 0 || download->delivered < download->total);
    return has_rest || start_over(plan);
}

void sy_download_close(const struct sy_plan *plan)
{
    struct sy_download *download = download_of(plan);
    if (download && download->file) {
        sy_outfile_close(download->file);
        download->file = NULL;
    }
}

void sy_download_disown(const struct sy_plan *plan)
{
    struct sy_download *download = download_of(plan);
    if (download && download->file) {
        sy_outfile_forget(download->file);
        download->file = NULL;
    }
}

void sy_download_free(const struct sy_plan *plan)
{
    struct sy_download *download = download_of(plan);
    if (!download)
        return;
    sy_download_close(plan);
    forget_version(download);
    free(download);
}
