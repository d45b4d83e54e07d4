/* The rows that lie ahead of a position. */
#pragma once

#include "procedure/position.h"

typedef struct {
    int row;
    const char *round;     /* "" outside loops. A loop's remaining rounds come once for all, as "4-10" or "1-". */
    const char *case_name; /* or NULL */
    bool in_cleanup;
    bool safing;             /* it runs even if the satellite stops now */
    const char *requirement; /* of the calls around it, as written */
} CourseRow;

typedef struct {
    const Program *program;
    const char *satellite; /* NULL for the rows of all */
    GHashTable *cases;     /* see RunnerSetup */
    void (*visit)(void *context, const CourseRow *row);
    void *context;
} Course;

/* Each visits both branches of an `if` that is still to be decided. */
void course_walk_to_cleanup(const Course *course, const Position *from);
void course_walk_to_end(const Course *course, const Position *from);

static inline bool case_is_chosen(GHashTable *cases, const char *name)
{
    return !cases || !name || g_hash_table_contains(cases, name);
}
