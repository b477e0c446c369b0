/* Stands in for the PostgreSQL store in a build without it. */
#include "base/error.h"
#include "journal/store.h"

bool sy_postgres_init(const char *url, steady_error **error)
{
    (void)url;
    return sy_fail(error, STEADY_FAULT_INVALID, "this libsteady was built without PostgreSQL");
}

struct sy_store *sy_postgres_open(const char *url, unsigned flags, bool sends, steady_error **error)
{
    (void)flags;
    (void)sends;
    sy_postgres_init(url, error);
    return NULL;
}
