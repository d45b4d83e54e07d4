/* The queries that may still be answered. An answer does not say what it is for, and a query that is in error gets
 * none, but answers keep their order. So:
 * - A line is counted against the oldest query that it could answer. Those before that one will never be answered.
 * - The list therefore never lacks a query that will be answered, though it may hold some that will not.
 * - A line is known to be a query's answer only if it takes the very last query off the list. */
#pragma once

#include "syntax.h"

enum { MOST_QUERIES = 256, LONGEST_IDENTITY = 255 };

typedef enum { SHAPE_ANY, SHAPE_IDENTITY, SHAPE_ERROR } Shape;

typedef enum {
    FOR_NOBODY,  /* the adapter's own, or overheard */
    FOR_ANSWER,  /* a command that is only a query */
    FOR_BOTH,    /* a query in a line that also sets something */
    FOR_OUTCOME, /* reads the error queue after a command */
} Purpose;

typedef struct {
    Shape shape;
    Purpose purpose;
    bool asks_identity; /* among other things */
    bool has_id;
    uint32_t id;
    uint32_t parts; /* that its answer has, between semicolons */
    uint64_t sequence;
    int64_t time;  /* when it left */
    uint64_t more; /* how many like it follow */
} Query;

typedef struct {
    Query items[MOST_QUERIES];
    size_t count;
    char identity[LONGEST_IDENTITY + 1]; /* the last known answer to *IDN? */
    bool bare_codes;                     /* the error query may be answered by a number alone */
} Queries;

void queries_add(Queries *queries, Query query);

typedef enum { LINE_UNASKED, LINE_UNSURE, LINE_ANSWERS } LineMeaning;

/* Sets `query` for LINE_ANSWERS. */
LineMeaning queries_take(Queries *queries, SatrunBytes line, Query *query);
