/* Small definitions that every part uses. */
#ifndef SY_BASE_COMMON_H
#define SY_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SY_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define SY_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Times are microseconds on a monotonic clock whose readings are positive. */
#define SY_MILLISECOND INT64_C(1000)
#define SY_SECOND INT64_C(1000000)
#define SY_NEVER INT64_MAX

/* A timer that is later than this was held up by this process, not by the load. */
#define SY_STALL_US (250 * SY_MILLISECOND)

/* For a pointer that is const only because it may stand for a shared constant, or because another
 * library's reader takes no const. */
static inline void *sy_unconst(const void *pointer)
{
    const union {
        const void *constant;
        void *plain;
    } same = {.constant = pointer};
    return same.plain;
}

static inline int64_t sy_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sy_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Saturating, for a b that is not negative. */
static inline int64_t sy_add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* Saturating, for operands that are not negative. */
static inline int64_t sy_multiply(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* A caller's milliseconds: negative ones count as none, and huge ones saturate. */
static inline int64_t sy_from_ms(int64_t time_ms)
{
    return sy_multiply(sy_max(time_ms, 0), SY_MILLISECOND);
}

static inline double sy_to_ms(int64_t time_us)
{
    return (double)time_us / (double)SY_MILLISECOND;
}

#endif
