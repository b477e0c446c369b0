/* The libcurl peers: the textbook loop with a new handle per call, the same with --reuse, and
 * curl_easy_perform with --interface=blocking. None has a key, a deadline or a budget. */
#include "job.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

/* One call in flight, and what it keeps for the next. */
struct slot {
    CURL *easy;
    const char *url;
    size_t attempts;
    struct buffer reply;
    struct buffer encoded;
    curl_mime *parts;
    struct curl_slist *signed_headers;
};

static const struct job *job;
static struct curl_slist *headers;
static size_t started;
static size_t succeeded;
static size_t links;

static size_t append(const char *bytes, size_t size, size_t count, void *user)
{
    struct buffer *buffer = user;
    const size_t length = size * count;
    if (buffer->length + length >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + length) + 1;
        buffer->data = job_need(realloc(buffer->data, buffer->capacity));
    }
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    return length;
}

static int append_json(const char *bytes, size_t length, void *buffer)
{
    append(bytes, 1, length, buffer);
    return 0;
}

static void append_escaped(struct slot *slot, const char *text, char separator)
{
    char *escaped = job_need(curl_easy_escape(slot->easy, text, 0));
    append(escaped, 1, strlen(escaped), &slot->encoded);
    append(&separator, 1, 1, &slot->encoded);
    curl_free(escaped);
}

static void set_body(CURL *easy, const char *bytes, size_t length)
{
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)length);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, bytes);
}

/* Without "Expect:", libcurl would spend a round trip before a large body. */
static struct curl_slist *new_headers(void)
{
    struct curl_slist *list = job_need(curl_slist_append(NULL, "Expect:"));
    if (job->body.data && job->feature != FEATURE_FORM && job->feature != FEATURE_MULTIPART)
        list = job_need(curl_slist_append(list, "Content-Type: " JOB_CONTENT_TYPE));
    return list;
}

static void open_handle(struct slot *slot)
{
    CURL *easy = slot->easy = job_need(curl_easy_init());
    slot->url = NULL;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, slot);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &slot->reply);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_MAXCONNECTS, (long)job->url_count);
    if (job->body.data && job->feature != FEATURE_MULTIPART)
        set_body(easy, job->body.data, job->body.length);
    if (job->cacert) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, job->cacert);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL); /* or the store is not cached */
    }
    if (job->http2)
        curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L);
    if (job->feature == FEATURE_GZIP)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (job->feature == FEATURE_REDIRECT)
        curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
}

static void encode_form(struct slot *slot)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(job->value, name, value) {
        append_escaped(slot, name, '=');
        append_escaped(slot, json_string_value(value), '&');
    }
    set_body(slot->easy, slot->encoded.data, slot->encoded.length - 1);
}

static void encode_parts(struct slot *slot)
{
    curl_mime *old = slot->parts;
    slot->parts = job_need(curl_mime_init(slot->easy));
    curl_mimepart *part = job_need(curl_mime_addpart(slot->parts));
    curl_mime_name(part, "file");
    curl_mime_filename(part, "order.json");
    curl_mime_type(part, JOB_CONTENT_TYPE);
    curl_mime_data(part, job->body.data, job->body.length);
    curl_easy_setopt(slot->easy, CURLOPT_MIMEPOST, slot->parts);
    curl_mime_free(old);
}

static void sign(struct slot *slot)
{
    char line[32 + JOB_SIGNATURE_SIZE] = "X-Signature: ";
    job_sign(job->body.data, job->body.length, line + strlen(line));
    curl_slist_free_all(slot->signed_headers);
    slot->signed_headers = job_need(curl_slist_append(new_headers(), line));
    curl_easy_setopt(slot->easy, CURLOPT_HTTPHEADER, slot->signed_headers);
}

static bool follow_link(struct slot *slot)
{
    struct curl_header *link = NULL;
    char url[256];
    if (curl_easy_header(slot->easy, "Link", 0, CURLH_HEADER, -1, &link) != CURLHE_OK ||
        sscanf(link->value, "<%255[^>]", url) != 1)
        return false;
    curl_easy_setopt(slot->easy, CURLOPT_URL, url);
    slot->url = NULL;
    links++;
    return true;
}

/* Readies the slot for the job's next call. False if there is none. */
static bool prepare(struct slot *slot)
{
    if (started == job->calls)
        return false;
    const char *url = job->urls[started++ % job->url_count];
    slot->attempts = 1;
    slot->encoded.length = 0;
    if (!slot->easy)
        open_handle(slot);
    else if (job->feature == FEATURE_PAGES && follow_link(slot))
        return true;
    if (slot->url != url)
        curl_easy_setopt(slot->easy, CURLOPT_URL, url);
    slot->url = url;
    if (job->feature == FEATURE_JSON) {
        json_dump_callback(job->value, append_json, &slot->encoded,
                           JSON_COMPACT | JSON_REAL_PRECISION(15));
        set_body(slot->easy, slot->encoded.data, slot->encoded.length);
    } else if (job->feature == FEATURE_FORM) {
        encode_form(slot);
    } else if (job->feature == FEATURE_MULTIPART) {
        encode_parts(slot);
    } else if (job->feature == FEATURE_SIGNING) {
        sign(slot);
    }
    return true;
}

/* Takes a finished transfer. True if the slot has another to make: a retry or the next call. */
static bool advance(struct slot *slot, CURLcode code)
{
    if (code != CURLE_OK)
        job_fail("%s", curl_easy_strerror(code));
    long status = 0;
    curl_easy_getinfo(slot->easy, CURLINFO_RESPONSE_CODE, &status);
    const size_t length = slot->reply.length;
    slot->reply.length = 0;
    if (status == 503 && slot->attempts++ < job->attempts)
        return true;
    job_check(job, status, slot->reply.data, length);
    if (job->feature == FEATURE_JSON)
        json_decref(job_need(json_loadb(slot->reply.data, length, 0, NULL)));
    succeeded++;
    if (!job->reuse) {
        curl_easy_cleanup(slot->easy);
        slot->easy = NULL;
    }
    return prepare(slot);
}

static void run_multi(struct slot *slots)
{
    CURLM *multi = job_need(curl_multi_init());
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)(job->in_flight * job->url_count));
    for (size_t index = 0; index < job->in_flight && prepare(&slots[index]); index++)
        curl_multi_add_handle(multi, slots[index].easy);
    while (succeeded < job->calls) {
        int count = 0;
        if (curl_multi_poll(multi, NULL, 0, 1000, NULL) != CURLM_OK ||
            curl_multi_perform(multi, &count) != CURLM_OK)
            job_fail("the multi handle failed");
        for (const CURLMsg *message = NULL; (message = curl_multi_info_read(multi, &count));) {
            const CURLcode code = message->data.result;
            void *private = NULL;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
            struct slot *slot = job_need(private);
            curl_multi_remove_handle(multi, slot->easy);
            if (advance(slot, code))
                curl_multi_add_handle(multi, slot->easy);
        }
    }
    curl_multi_cleanup(multi);
}

int main(int argc, char **argv)
{
    static struct slot *slots;
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return printf("libcurl %s\n", curl_version_info(CURLVERSION_NOW)->version) < 0;
    job = job_read(argc, argv);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    headers = new_headers();
    slots = job_need(calloc(job->in_flight, sizeof *slots));
    if (job->interface != INTERFACE_BLOCKING)
        run_multi(slots);
    else
        for (bool more = prepare(slots); more;)
            more = advance(slots, curl_easy_perform(slots->easy));
    job_report("succeeded", (double)succeeded);
    job_report("links", (double)links);
    return EXIT_SUCCESS;
}
