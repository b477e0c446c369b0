#include "feed.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A lane holds far more rows than are in flight, because a retry that waits for the budget is given
 * up unless first attempts are queued behind it. */
enum {
    LANE_SPARE_ROWS = 1024,
    /* A full lane takes more rows this many at a time, so that most of a journal's commits need not
     * write the pages that new rows go on. */
    LANE_REFILL_ROWS = 256,
    LANE_LEAST_ROWS = 4,
    LANES_AT_FULL_SIZE = 8,
    PENDING_BYTES = 32 << 20,
    /* Origins past this many share the last lane, which bounds the memory for lanes. */
    LANE_LIMIT = 1 << 16
};

struct link {
    uint32_t lane;
    uint32_t next; /* the lane's following row, or NO_NUMBER */
};

struct lane {
    char *origin;
    uint32_t next; /* the first row that was not taken, or NO_NUMBER */
    uint32_t last;
    uint32_t next_woken;
    bool is_woken;
    size_t pending_rows;
    size_t pending_bytes;
};

static struct link *link_at(const struct feed *feed, uint32_t row)
{
    return (struct link *)(void *)feed->links.data + row;
}

static struct lane *lane_at(const struct feed *feed, uint32_t lane)
{
    return (struct lane *)(void *)feed->lanes.data + lane;
}

static uint32_t row_count(const struct feed *feed)
{
    return (uint32_t)(feed->links.length / sizeof(struct link));
}

static bool is_lane_of(uint32_t lane, const char *origin, void *feed)
{
    return strcmp(lane_at(feed, lane)->origin, origin) == 0;
}

static uint32_t find_or_add_lane(struct feed *feed, const char *url)
{
    char origin[320];
    const size_t scheme_length = strcspn(url, "/") + 2;
    const size_t length = scheme_length + strcspn(url + scheme_length, "/?#");
    *(char *)mempcpy(origin, url, length < sizeof origin ? length : sizeof origin - 1) = '\0';

    const uint32_t fresh = feed->open_lanes;
    if (fresh == LANE_LIMIT) {
        const uint32_t known = index_find(&feed->origins, origin, is_lane_of, feed);
        return known == NO_NUMBER ? LANE_LIMIT - 1 : known;
    }
    const uint32_t found = index_add(&feed->origins, origin, fresh, is_lane_of, feed);
    if (found != fresh)
        return found;
    if (!bytes_reserve(&feed->lanes, sizeof(struct lane)))
        return NO_NUMBER;
    *lane_at(feed, fresh) = (struct lane){.origin = strdup(origin), .next = NO_NUMBER};
    feed->lanes.length += sizeof(struct lane);
    feed->open_lanes++;
    return lane_at(feed, fresh)->origin ? fresh : NO_NUMBER;
}

uint32_t feed_add(struct feed *feed, const char *url)
{
    const uint32_t row = row_count(feed);
    const struct link link = {.lane = find_or_add_lane(feed, url), .next = NO_NUMBER};
    bytes_add(&feed->links, &link, sizeof link);
    if (link.lane == NO_NUMBER || feed->links.failed)
        return NO_NUMBER;
    struct lane *lane = lane_at(feed, link.lane);
    if (lane->next == NO_NUMBER)
        lane->next = row;
    else
        link_at(feed, lane->last)->next = row;
    lane->last = row;
    return link.lane;
}

uint32_t feed_lane_of(const struct feed *feed, uint32_t row)
{
    return link_at(feed, row)->lane;
}

void feed_start(struct feed *feed, size_t concurrency)
{
    feed->lane_rows = concurrency + LANE_SPARE_ROWS + LANE_REFILL_ROWS;
}

/* The lanes that are still open share the room equally. */
static bool has_room(const struct feed *feed, const struct lane *lane)
{
    const size_t share = LANES_AT_FULL_SIZE * feed->lane_rows / feed->open_lanes;
    return lane->pending_rows < feed->lane_rows &&
           (lane->pending_rows < share || lane->pending_rows < LANE_LEAST_ROWS) &&
           lane->pending_bytes <= PENDING_BYTES / feed->open_lanes;
}

static uint32_t take_from(const struct feed *feed, struct lane *lane)
{
    const uint32_t row = lane->next;
    lane->next = link_at(feed, row)->next;
    return row;
}

uint32_t feed_take(struct feed *feed)
{
    while (feed->woken) {
        struct lane *lane = lane_at(feed, feed->woken - 1);
        if (lane->next < feed->cursor && has_room(feed, lane))
            return take_from(feed, lane);
        lane->is_woken = false;
        feed->woken = lane->next_woken;
    }
    while (feed->cursor < row_count(feed) &&
           feed->pending_rows < 2 * (size_t)LANES_AT_FULL_SIZE * feed->lane_rows &&
           feed->pending_bytes < 2 * (size_t)PENDING_BYTES) {
        struct lane *lane = lane_at(feed, feed_lane_of(feed, feed->cursor++));
        if (has_room(feed, lane))
            return take_from(feed, lane);
    }
    return NO_NUMBER;
}

void feed_hold(struct feed *feed, uint32_t row, size_t size)
{
    struct lane *lane = lane_at(feed, feed_lane_of(feed, row));
    lane->pending_rows++;
    lane->pending_bytes += size;
    feed->pending_rows++;
    feed->pending_bytes += size;
}

void feed_release(struct feed *feed, uint32_t row, size_t size)
{
    const uint32_t number = feed_lane_of(feed, row);
    struct lane *lane = lane_at(feed, number);
    lane->pending_rows--;
    lane->pending_bytes -= size;
    feed->pending_rows--;
    feed->pending_bytes -= size;
    if (lane->next == NO_NUMBER) {
        feed->open_lanes -= lane->pending_rows == 0;
    } else if (!lane->is_woken && lane->pending_rows + LANE_REFILL_ROWS <= feed->lane_rows) {
        lane->is_woken = true;
        lane->next_woken = feed->woken;
        feed->woken = number + 1;
    }
}

void feed_free(struct feed *feed)
{
    for (uint32_t i = 0; i < feed->lanes.length / sizeof(struct lane); i++)
        free(lane_at(feed, i)->origin);
    bytes_free(&feed->lanes);
    bytes_free(&feed->links);
    index_free(&feed->origins);
}
