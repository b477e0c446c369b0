/* The work that a driver is given, the same for every contender.
 *
 * A driver takes the fields below as --name=value, and then URLs, which its calls take in turn. It
 * prints its counts as JSON Lines, and exits with a message at the first wrong reply. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#define JOB_CONTENT_TYPE "application/json"

enum feature {
    FEATURE_PLAIN,
    FEATURE_JSON,      /* the body is encoded from a value, and the reply decoded */
    FEATURE_FORM,      /* the body's members are escaped as fields */
    FEATURE_MULTIPART, /* the body is a file's part */
    FEATURE_SIGNING,
    FEATURE_GZIP,
    FEATURE_REDIRECT,
    FEATURE_PAGES, /* each call follows the last one's Link header */
    FEATURE_METRICS,
    FEATURE_SPANS,
    FEATURE_JOURNAL
};

enum interface {
    INTERFACE_ASYNC,
    INTERFACE_BLOCKING,
    INTERFACE_LOOP
};

enum {
    JOB_MAX_SETTINGS = 32,
    JOB_SIGNATURE_SIZE = 16
};

struct bytes {
    char *data;
    size_t length;
};

struct job {
    char **urls;
    size_t url_count;
    size_t calls;
    size_t in_flight;
    size_t attempts; /* for a peer that has no retries of its own */
    size_t reuse;    /* whether one handle or request serves many calls */
    size_t http2;
    enum feature feature;
    enum interface interface;
    struct bytes body;  /* read from a file; without one, calls are GETs */
    struct bytes reply; /* read from a file: what every reply must be */
    json_t *value;      /* the body, decoded */
    const char *cacert;

    /* For libsteady alone. */
    char *settings[JOB_MAX_SETTINGS + 1]; /* each from --set=name=value */
    const char *journal;
    size_t threads;      /* each makes all the calls */
    size_t share_group;  /* whether they join one group */
    size_t share_client; /* whether they all use one client */
    size_t rate;         /* calls a second, whatever is in flight */
    size_t seconds;      /* start no call after this long */
    size_t may_fail;     /* whether to count failed calls instead of exiting */
};

/* Reads the command line. The job lasts as long as the process. */
const struct job *job_read(int argc, char **argv);

/* Exits unless this is the expected reply. */
void job_check(const struct job *job, long status, const char *body, size_t length);

/* A checksum stands in for a MAC, whose cost would be the same in every client. */
void job_sign(const char *body, size_t length, char signature[JOB_SIGNATURE_SIZE]);

/* Prints one count, at once. */
void job_report(const char *name, double value);

/* Exits with a message. */
__attribute__((noreturn, format(printf, 1, 2))) void job_fail(const char *format, ...);

/* Returns the pointer, or exits if it is NULL. */
__attribute__((returns_nonnull)) void *job_need(void *pointer);

#endif
