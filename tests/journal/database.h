/* With TEST_POSTGRES set to the URL of a journal, the rig uses that instead of a file. */
#ifndef TESTS_JOURNAL_DATABASE_H
#define TESTS_JOURNAL_DATABASE_H

#include <stdbool.h>

/* NULL if the tests use a file. */
const char *database_url(void);

/* Runs SQL, and says whether its last statement gave a row. */
bool database_run(const char *sql);

void database_empty(void);

/* Remembers what is committed, and later puts it back with every lease lapsed. */
void database_remember(void);
void database_restore(void);

bool database_holds(const char *text);

#endif
