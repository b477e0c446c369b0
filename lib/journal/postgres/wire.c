/* Parameters and records in PostgreSQL's binary forms, in which bytes need no escaping. */
#include "journal/postgres/postgres.h"

#include <string.h>

/* The columns of steady.records are a record's numbers, but for the boot; its blobs; and these. */
enum column {
    AGE_MS = SY_FIELD_SENT_UPTIME_MS,
    FIRST_BLOB = SY_FIELD_SENT_BOOT,
    BODY_IS_TEXT = FIRST_BLOB + SY_BLOB_COUNT,
    EARLIER_OUTCOME,
    EARLIER_SENDER,
    COLUMN_COUNT
};

/* The fixed OIDs of built-in types. */
enum type {
    BOOLEAN = 16,
    BYTEA = 17,
    BIGINT = 20,
    TEXT = 25
};

static void put_big_endian(unsigned char *bytes, size_t size, uint64_t value)
{
    for (; size > 0; value >>= 8U)
        bytes[--size] = (unsigned char)value;
}

void sy_parameters_add_text(struct sy_parameters *parameters, const char *text)
{
    parameters->values[parameters->count++] = text;
}

void sy_parameters_add_bytes(struct sy_parameters *parameters, const void *bytes, size_t length)
{
    parameters->lengths[parameters->count] = (int)length;
    parameters->formats[parameters->count] = 1;
    parameters->values[parameters->count++] = bytes;
}

void sy_parameters_add_bigint(struct sy_parameters *parameters, int64_t number)
{
    unsigned char *bytes = parameters->numbers[parameters->count];
    put_big_endian(bytes, sizeof number, (uint64_t)number);
    sy_parameters_add_bytes(parameters, bytes, sizeof number);
}

void sy_parameters_add_real(struct sy_parameters *parameters, double number)
{
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    sy_parameters_add_bigint(parameters, bits);
}

void sy_parameters_add_flag(struct sy_parameters *parameters, bool flag)
{
    sy_parameters_add_text(parameters, flag ? "true" : "false");
}

static void append_word(struct sy_buffer *out, uint32_t value)
{
    unsigned char bytes[sizeof value];
    put_big_endian(bytes, sizeof bytes, value);
    sy_buffer_append(out, bytes, sizeof bytes);
}

/* Null, if it has no bytes. */
static void append_field(struct sy_buffer *out, enum type type, const void *bytes, size_t length)
{
    unsigned char head[2][sizeof(uint32_t)];
    put_big_endian(head[0], sizeof head[0], type);
    put_big_endian(head[1], sizeof head[1], bytes ? length : UINT32_MAX);
    sy_buffer_append(out, head, sizeof head);
    if (bytes)
        sy_buffer_append(out, bytes, length);
}

static void append_number(struct sy_buffer *out, enum type type, int64_t number, bool is_null)
{
    unsigned char bytes[sizeof number];
    const size_t size = type == BOOLEAN ? 1 : sizeof bytes;
    put_big_endian(bytes, size, (uint64_t)number);
    append_field(out, type, is_null ? NULL : bytes, size);
}

static void append_record(struct sy_buffer *out, const struct sy_change *change, int64_t uptime_ms)
{
    const struct sy_record *record = &change->record;
    int64_t numbers[SY_NUMBER_COUNT];
    sy_record_get_numbers(record, numbers);
    append_word(out, COLUMN_COUNT);
    /* No revision matches null, so a change that only reads gets the stored record. */
    for (int i = 0; i < SY_FIELD_SENT_MS; i++)
        append_number(out, i < SY_FLAG_COUNT ? BOOLEAN : BIGINT, numbers[i],
                      i == SY_FIELD_REVISION && !change->writes);
    /* This machine's date is not stored: a moment of its own goes as an age. */
    const struct sy_stamp *sent = &record->first_sent;
    append_number(out, BIGINT, sent->wall_ms, sent->boot != SY_BOOT_OF_DATABASE);
    append_number(out, BIGINT, uptime_ms - sent->uptime_ms, sent->wall_ms == 0);
    for (int i = 0; i < SY_BLOB_COUNT; i++) {
        const struct sy_blob *blob = record->blobs[i];
        append_field(out, i < SY_BLOB_FINGERPRINT || i == SY_BLOB_REPORT ? TEXT : BYTEA,
                     sy_blob_text(blob), blob ? blob->length : 0);
    }
    const struct sy_blob *body = record->blobs[SY_BLOB_BODY];
    append_number(out, BOOLEAN, body && sy_is_text(body->bytes, body->length), false);
    append_number(out, BIGINT, 0, true);
    append_number(out, BIGINT, 0, true);
}

bool sy_postgres_write_changes(struct sy_buffer *array, const struct sy_link *changes,
                               uint32_t record_type)
{
    uint32_t count = 0;
    for (const struct sy_link *link = changes->next; link != changes; link = link->next)
        count++;
    /* Its dimensions, whether it has nulls, its type, its length and its first index. */
    const uint32_t head[] = {1, 0, record_type, count, 1};
    for (size_t i = 0; i < SY_COUNT(head); i++)
        append_word(array, head[i]);
    const int64_t uptime_ms = sy_stamp_uptime_ms();
    for (const struct sy_link *link = changes->next; link != changes; link = link->next) {
        append_word(array, 0);
        const size_t start = array->length;
        append_record(array, (const struct sy_change *)link, uptime_ms);
        if (!array->failed)
            put_big_endian((unsigned char *)array->bytes + start - sizeof(uint32_t),
                           sizeof(uint32_t), array->length - start);
    }
    return !array->failed;
}

int64_t sy_postgres_number(const struct sy_libpq *pq, const PGresult *result, int row, int column)
{
    const unsigned char *bytes = (const unsigned char *)pq->PQgetvalue(result, row, column);
    uint64_t number = 0;
    for (int left = pq->PQgetlength(result, row, column); left > 0; left--)
        number = number << 8U | *bytes++;
    return (int64_t)number;
}

bool sy_postgres_read_record(const struct sy_libpq *pq, const PGresult *result, int row,
                             int64_t asked_ms, struct sy_found *found)
{
    const int first = pq->PQnfields(result) - COLUMN_COUNT;
    int64_t numbers[SY_NUMBER_COUNT] = {0};
    for (int i = 0; i < FIRST_BLOB; i++)
        numbers[i] = sy_postgres_number(pq, result, row, first + i);
    if (numbers[SY_FIELD_SENT_MS] != 0) {
        numbers[SY_FIELD_SENT_UPTIME_MS] = asked_ms - numbers[AGE_MS];
        numbers[SY_FIELD_SENT_BOOT] = SY_BOOT_OF_DATABASE;
    }
    sy_record_set_numbers(&found->record, numbers);
    found->earlier_outcome =
        (steady_outcome)sy_postgres_number(pq, result, row, first + EARLIER_OUTCOME);
    found->earlier_sender = sy_postgres_number(pq, result, row, first + EARLIER_SENDER);
    for (int i = 0, column = first + FIRST_BLOB; i < SY_BLOB_COUNT; i++, column++)
        if (!pq->PQgetisnull(result, row, column) &&
            !(found->record.blobs[i] = sy_blob_new(pq->PQgetvalue(result, row, column),
                                                   (size_t)pq->PQgetlength(result, row, column))))
            return false;
    return true;
}
