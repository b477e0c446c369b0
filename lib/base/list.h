/* An intrusive, circular list. A zeroed link is in no list. */
#ifndef SY_BASE_LIST_H
#define SY_BASE_LIST_H

#include "base/common.h"

struct sy_link {
    struct sy_link *next;
    struct sy_link *previous;
};

/* The body may remove the current link, and no other. */
#define SY_LIST_EACH(link, list)                                                              \
    for (struct sy_link * (link) = (list)->next, *following = (link)->next; (link) != (list); \
         (link) = following, following = (link)->next)

static inline void sy_list_init(struct sy_link *list)
{
    list->next = list;
    list->previous = list;
}

static inline bool sy_list_is_empty(const struct sy_link *list)
{
    return list->next == list;
}

static inline bool sy_link_is_listed(const struct sy_link *link)
{
    return link->next != NULL;
}

static inline void sy_list_append(struct sy_link *list, struct sy_link *link)
{
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void sy_list_prepend(struct sy_link *list, struct sy_link *link)
{
    sy_list_append(list->next, link);
}

/* Does nothing if the link is in no list. */
static inline void sy_link_remove(struct sy_link *link)
{
    if (!link->next)
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (struct sy_link){0};
}

/* Removes and returns the first link, or NULL. */
static inline struct sy_link *sy_list_pop(struct sy_link *list)
{
    struct sy_link *first = list->next;
    if (first == list)
        return NULL;
    list->next = first->next;
    first->next->previous = list;
    *first = (struct sy_link){0};
    return first;
}

#endif
