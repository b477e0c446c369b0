/* Before 8.1, libcurl joins a folded first header to the last header of the handle's previous
 * reply, which it has freed. It does so before the header callback can refuse the line. */
#ifndef SY_TRANSPORT_FOLD_H
#define SY_TRANSPORT_FOLD_H

#include "transport/exchange.h"

#include <curl/curl.h>

/* From the header callback: has a folded line fail the exchange without reaching that code. */
void sy_fold_watch(CURL *easy, struct sy_exchange *exchange);
void sy_fold_stop_watching(CURL *easy);

#endif
