#include "queries.h"

#include <string.h>

static void drop_first(Queries *queries, size_t count)
{
    queries->count -= count;
    memmove(queries->items, queries->items + count, queries->count * sizeof(Query));
}

void queries_add(Queries *queries, Query query)
{
    Query *last = queries->count ? &queries->items[queries->count - 1] : NULL;
    if (last && last->shape == query.shape && query.shape != SHAPE_ANY) {
        query.more = last->more + 1;
        *last = query;
        return;
    }
    /* Only a long cleanup of a dead instrument comes to this, and the rest of the list then keeps all in doubt. */
    if (queries->count == MOST_QUERIES)
        drop_first(queries, 1);
    queries->items[queries->count++] = query;
}

static bool could_answer(const Queries *queries, const Query *query, SatrunBytes line)
{
    if (query->shape == SHAPE_ANY)
        return query->asks_identity || !line_is(line, queries->identity);
    return query->shape == SHAPE_ERROR ? is_error_entry(line) || (queries->bare_codes && is_bare_code(line))
                                       : is_identity(line);
}

LineMeaning queries_take(Queries *queries, SatrunBytes line, Query *query)
{
    size_t index = 0;
    while (index < queries->count && !could_answer(queries, &queries->items[index], line))
        index++;
    if (index == queries->count)
        return LINE_UNASKED;
    *query = queries->items[index];
    queries->items[index].more -= query->more > 0;
    drop_first(queries, index + !query->more);
    return queries->count ? LINE_UNSURE : LINE_ANSWERS;
}
