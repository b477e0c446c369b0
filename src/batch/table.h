/* The checked rows, in a temporary SQLite table until they are sent. What is sent is therefore what
 * was checked, even from a pipe or from a file that changes meanwhile. */
#ifndef BATCH_TABLE_H
#define BATCH_TABLE_H

#include <steady/steady.h>

/* Read from the table, a row is lent until the table is used again. */
struct row {
    int64_t line;
    bool is_write;
    const char *origin;
    const char *scope; /* or empty */
    const char *id;    /* or NULL */
    const char *key;   /* the row's own idempotency key, or NULL */
    const char *typed_id;
    const char *meta; /* as typed, or NULL */
    const char *head; /* the request as JSON with an empty body, which is quick to read again */
    const void *body;
    size_t body_length;
};

/* The rows of one origin and scope. */
struct queue {
    int64_t first_line;
    int64_t last_line;
    size_t rows;
};

struct table;

/* Trouble is complained of once. Every function is then false or NULL. */
struct table *table_new(void);
void table_free(struct table *table);
bool table_has_failed(const struct table *table);

bool table_add(struct table *table, const struct row *row);

/* Ends the adding. */
bool table_index(struct table *table, bool has_one_queue);

/* The next row, by its line, that clashes with an earlier one or has no id fit for the journal. */
bool table_next_flaw(struct table *table, bool has_journal, int64_t *line, const char **cause);

/* The next queue, by its first line. */
bool table_next_queue(struct table *table, struct queue *queue);

/* Chooses what table_next gives: every row, that of an id, or those of one queue from a line on. */
void table_select_all(struct table *table);
void table_select_id(struct table *table, const char *id);
void table_select_queue(struct table *table, const struct queue *queue, int64_t from_line);
void table_select_queue_backwards(struct table *table, const struct queue *queue,
                                  int64_t from_line);
bool table_next(struct table *table, struct row *row);

/* Removes a row that is not its queue's first. */
void table_remove(struct table *table, int64_t line);

/* The row's request, for the caller to free. NULL without memory. */
steady_request *row_request(const struct row *row);

#endif
