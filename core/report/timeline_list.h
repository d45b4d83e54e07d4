/* What a report keeps for each name and satellite. */
#pragma once

#include <glib.h>

/* Each entry starts with its key. */
typedef struct {
    int satellite;
    const char *name;
} TimelineKey;

typedef struct {
    GPtrArray *all; /* by name, then satellite, once it is sorted */
    GHashTable *by_key;
    GStringChunk *texts;
} TimelineList;

TimelineList timeline_list_new(GDestroyNotify destroy);
void timeline_list_clear(TimelineList *list);
/* A copy that lasts as long as the list. Equal texts are one pointer, and NULL gives "". */
const char *timeline_keep(TimelineList *list, const char *text);
/* A new entry is zeros but for its key. */
void *timeline_entry(TimelineList *list, int satellite, const char *name, size_t size);
void timeline_sort(TimelineList *list);
/* How many entries, from `first` on, share its name. */
size_t timeline_same_name(const TimelineList *list, size_t first);
