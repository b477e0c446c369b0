/* Options: named settings for a client, which a request can override. */
#ifndef STEADY_OPTIONS_H
#define STEADY_OPTIONS_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* New options, all at their defaults. Never NULL, which would give a client the defaults: without
 * memory, they hold that error, and steady_client_new refuses them. */
steady_options *steady_options_new(void);

/* A copy, with any remembered error. Never NULL, like steady_options_new. */
steady_options *steady_options_copy(const steady_options *options);

/* Frees options. Clients and requests keep their own copies. */
void steady_options_free(steady_options *options);

/* Sets an option from text, as on the command line: "3", "250ms", "64M", "true", "200/s".
 * A bad name or value gives false and is remembered: steady_client_new then refuses the options. */
bool steady_options_set(steady_options *options, const char *name, const char *value);

/* Sets an option to true or false. Errors are handled as by steady_options_set, here and below. */
bool steady_options_set_bool(steady_options *options, const char *name, bool value);

/* Sets a count, or a size in bytes. */
bool steady_options_set_integer(steady_options *options, const char *name, int64_t value);

/* Sets a ratio, or a rate per second. */
bool steady_options_set_number(steady_options *options, const char *name, double value);

/* Sets a duration. */
bool steady_options_set_duration_ms(steady_options *options, const char *name, int64_t value_ms);

/* Sets a header for every request that has none of that name. With "base-url", these headers and
 * the client's credentials go only to that URL's origin. */
bool steady_options_set_header(steady_options *options, const char *name, const char *value);

/* Whether an option was set, even if to its default. */
bool steady_options_is_set(const steady_options *options, const char *name);

/* Writes an option's value in force, a profile's included, as steady_options_set reads it. Writes
 * like snprintf and returns the whole length; 0 for an unknown name or text that is unset. */
size_t steady_options_get(const steady_options *options, const char *name, char *text, size_t size);

/* As steady_options_get, for a call to a URL under a client's options and a request's, either of
 * which may be NULL. Under profile "auto" the host matters. Also 0 without memory. */
size_t steady_options_get_for_url(const steady_options *client, const steady_options *request,
                                  const char *url, const char *name, char *text, size_t size);

/* The name of an option or header with a credential that a client sends with its calls, or NULL. */
const char *steady_options_credential(const steady_options *options);

/* The first error that a setter met, or NULL. */
const char *steady_options_error(const steady_options *options);

/* A verdict on an attempt, as in the option "rules". The other gates, safety first, still apply. */
typedef enum {
    STEADY_CLASS_DEFAULT,   /* leave it to the rules */
    STEADY_CLASS_TRANSIENT, /* another attempt may help */
    STEADY_CLASS_PERMANENT, /* another attempt will not help */
    STEADY_CLASS_REFUSED,   /* it had no effect: slow down, and try again */
    STEADY_CLASS_IN_FLIGHT, /* an earlier send of this key may yet be applied: ask again */
    STEADY_CLASS_DECLINED,  /* the final no for this key: the call failed, whatever came before */
    STEADY_CLASS_UNKNOWN    /* it may have been applied, and another attempt will not tell */
} steady_class;

/* Judges an attempt that has ended, also one with a 2xx. A 2xx given any verdict is no success: a
 * read then counts as failed, and a write as unknown unless it was refused or declined. */
typedef steady_class steady_classifier_fn(const steady_attempt *attempt, void *user);

/* Sets the classifier. */
void steady_options_set_classifier(steady_options *options, steady_classifier_fn *classify,
                                   void *user);

/* The last resort: adjusts the libcurl handle (a CURL *) of each transfer before it starts. False
 * fails the attempt, unsent. Never set the URL, method, body, headers, callbacks, PRIVATE, SHARE,
 * ERRORBUFFER, FOLLOWLOCATION, ACCEPT_ENCODING, FAILONERROR, a time-out, or an HTTPAUTH that
 * negotiates: the outcome is only true while the library owns those. */
typedef bool steady_curl_fn(void *curl, void *user);

/* Sets the libcurl hook. */
void steady_options_set_curl_hook(steady_options *options, steady_curl_fn *adjust, void *user);

/* What a program can ask about an option, to build its own flags or help. */
typedef enum {
    STEADY_OPTION_NAME,    /* "max-attempts" */
    STEADY_OPTION_VALUE,   /* what it takes: "DURATION", "FILE", "full|equal"; NULL if boolean */
    STEADY_OPTION_DEFAULT, /* "3" */
    STEADY_OPTION_HELP,    /* a sentence */
    STEADY_OPTION_TOPIC    /* a heading to list it under */
} steady_option_field;

/* How many options there are. */
size_t steady_option_count(void);

/* One fact about the option at an index, or NULL past the end. */
const char *steady_option_describe(size_t index, steady_option_field field);

/* Whether the option at an index may hold a credential. */
bool steady_option_is_secret(size_t index);

STEADY_END_DECLS

#endif
