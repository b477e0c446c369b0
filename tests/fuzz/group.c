/* The input damages a group's file. Its first byte holds flags, and each 11 that follow are a
 * region, an offset of two bytes, and eight bytes to write there. */
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "group/file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RESEAL = 1, /* mend the checksums, so that the damage gets past them */
    TRUNCATE = 2,
    PATCH_SIZE = 11,
    ROWS = 2
};

#define REGION(member, size)                          \
    {                                                 \
        offsetof(struct sy_file_layout, member), size \
    }

/* The rest of the file is zeroes. */
static const struct {
    size_t offset, size;
} regions[] = {
    REGION(label, offsetof(struct sy_file_layout, undo)),
    REGION(undo, sizeof(struct sy_undo)),
    REGION(guard_tags, ROWS * sizeof(sy_tag)),
    REGION(service_tags, ROWS * sizeof(sy_tag)),
    REGION(guards, ROWS * sizeof(struct sy_guard_row)),
    REGION(services, ROWS * sizeof(struct sy_service_row)),
};

static struct sy_file_layout sound, damaged;
static int fd = -1;
static char *path;

/* A write ends, and is not repeated after a lost reply, whatever the group says. */
static void make_calls(steady_group *group)
{
    steady_mock *mock = steady_mock_new(1);
    steady_mock_step_fail(steady_mock_add_step(mock), STEADY_MOCK_LOSE_REPLY);
    steady_mock_step_reply(steady_mock_add_step(mock), 429, NULL, 0);
    steady_mock_add_step(mock);
    steady_client *client = fuzz_mock_client(mock, group);
    steady_request *request = steady_request_new("POST", "https://api.example/");
    steady_result *result = steady_client_send(client, request);
    const size_t sent = steady_mock_request_count(mock);
    require(sent <= 1 && steady_result_outcome(result) == (sent ? STEADY_UNKNOWN : STEADY_FAILED));
    steady_result_free(result);
    steady_request_set_url(request, "https://other.example/");
    steady_request_set_idempotency_key(request, "key");
    steady_result_free(steady_client_send(client, request));
    require(steady_mock_now_ms(mock) <= 2 * 30000);
    steady_request_free(request);
    steady_client_free(client);
    steady_mock_free(mock);
}

static void make_sound_file(void)
{
    fd = memfd_create("group", MFD_CLOEXEC);
    path = fuzz_format("/proc/self/fd/%d", fd);
    steady_group *group = steady_group_open(path, true, NULL);
    require(group);
    make_calls(group);
    steady_group_free(group);
    require(pread(fd, &sound, sizeof sound, 0) == sizeof sound);
}

static void reseal_row(struct sy_row *row, size_t size, sy_tag *tag)
{
    row->checksum = sy_row_checksum(row, size);
    *tag = sy_tag_of(row->key);
}

static void reseal(void)
{
    for (size_t i = 0; i < ROWS; i++) {
        reseal_row(&damaged.guards[i].head, sizeof damaged.guards[i], &damaged.guard_tags[i]);
        reseal_row(&damaged.services[i].head, sizeof damaged.services[i], &damaged.service_tags[i]);
    }
    damaged.undo.row.head.checksum = sy_row_checksum(
        &damaged.undo.row.head,
        damaged.undo.table == SY_GUARDS ? sizeof *damaged.guards : sizeof *damaged.services);
    if (memchr(damaged.boot.id, '\0', sizeof damaged.boot.id))
        damaged.boot.checksum = sy_hash_text((uint64_t)damaged.boot.seen_at_us, damaged.boot.id);
}

static void write_damaged_file(const uint8_t *bytes, size_t size)
{
    char *image = (char *)&damaged;
    for (size_t i = 0; i < SY_COUNT(regions); i++)
        memcpy(image + regions[i].offset, (char *)&sound + regions[i].offset, regions[i].size);
    for (const uint8_t *patch = bytes + 1; patch + PATCH_SIZE <= bytes + size;
         patch += PATCH_SIZE) {
        const size_t region = patch[0] % SY_COUNT(regions);
        const size_t at = (size_t)(patch[1] | patch[2] << 8) * 4 % (regions[region].size - 4);
        memcpy(image + regions[region].offset + at, patch + 3, 8);
    }
    if (*bytes & RESEAL)
        reseal();
    require(ftruncate(fd, 0) == 0);
    for (size_t i = 0; i < SY_COUNT(regions); i++)
        require(pwrite(fd, image + regions[i].offset, regions[i].size, (off_t)regions[i].offset) >
                0);
    require(ftruncate(fd, (off_t)(*bytes & TRUNCATE ? size - 1 : sizeof damaged)) == 0);
}

static void require_untouched(void)
{
    static char found[sizeof(struct sy_undo) + ROWS * sizeof(union sy_any_row)];
    for (size_t i = 0; i < SY_COUNT(regions); i++) {
        const ssize_t size = pread(fd, found, regions[i].size, (off_t)regions[i].offset);
        require(size >= 0 &&
                memcmp(found, (char *)&damaged + regions[i].offset, (size_t)size) == 0);
    }
}

/* No stored name may break out of its label or make a report invalid. */
static void check_reports(steady_group *group)
{
    json_t *status = steady_group_status(group);
    char *metrics = steady_group_metrics(group);
    require(status && metrics);
    char *rest = NULL;
    for (char *line = strtok_r(metrics, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        bool is_quoted = false;
        for (const char *at = line; *at; at += *at == '\\' && at[1] ? 2 : 1)
            is_quoted = is_quoted != (*at == '"');
        require(*line == '#' || (!is_quoted && sy_is_printable(line)));
    }
    free(metrics);
    json_decref(status);
}

void fuzz_group(struct input input)
{
    if (!path)
        make_sound_file();
    write_damaged_file((const uint8_t *)input.text, input.size ? input.size : 1);
    steady_error *error = NULL;
    steady_group *group = steady_group_open(path, false, &error);
    if (!group) {
        require(steady_error_fault(error) == STEADY_FAULT_INVALID);
        require_untouched();
        steady_error_free(error);
        return;
    }
    check_reports(group);
    make_calls(group);
    steady_group_free(group);

    group = steady_group_open(path, false, NULL);
    require(group);
    steady_group_free(group);
}
