/* The single call's URL, and the file that is named after it. */
#ifndef COMMAND_URL_H
#define COMMAND_URL_H

#include "../flags.h"

#include <curl/curl.h>

/* The URL that was given, with http:// before a loopback host. NULL after a complaint. */
const char *choose_url(struct arguments *arguments);

/* Gives the flag "output" the path that -O and --output-dir lead to, and obeys --create-dirs. False
 * after a complaint. */
bool choose_output(struct arguments *arguments, const char *url);

bool has_scheme(const char *url);

/* Where the last part of a URL's path starts. It ends at a ? or #, and may be empty. */
const char *url_file_name(const char *url);

/* A decoded part of an absolute URL, for the caller to curl_free, or NULL. */
char *url_part(const char *url, CURLUPart part);

/* A URL, or the reference that is relative to it, without a login. For the caller to curl_free, or
 * NULL. */
char *url_resolve(const char *url, const char *reference);

#endif
