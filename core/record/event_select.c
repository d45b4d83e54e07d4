/* `events` leads, and each kind's table is read beside it, since both are in the order of their sequence numbers. */
#include "record/event_select.h"

#include <math.h>

struct EventSelector {
    sqlite3 *database;
    size_t satellite_count;
    sqlite3_stmt *common, *by_kind[EVENT_KIND_COUNT];
    EventKinds started; /* the queries that the present span has used */
};

EventSelector *event_selector_new(sqlite3 *database, EventKinds kinds, size_t satellite_count, GError **error)
{
    g_autoptr(GString) sql = g_string_new("SELECT " EVENT_COMMON_COLUMNS " FROM events"
                                          " WHERE sequence BETWEEN ? AND ? AND kind NOT IN (''");
    for (EventKind kind = 0; event_is_recorded(kind); kind++)
        if (!(kinds & EVENT_BIT(kind)))
            g_string_append_printf(sql, ", '%s'", EVENT_TYPES[kind].name);
    sqlite3_stmt *common = database_prepare(database, g_string_append(sql, ") ORDER BY sequence")->str, error);
    return common ? g_memdup2(&(EventSelector){database, satellite_count, .common = common}, sizeof(EventSelector))
                  : NULL;
}

void event_selector_free(EventSelector *selector)
{
    sqlite3_finalize(selector->common);
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        sqlite3_finalize(selector->by_kind[kind]);
    g_free(selector);
}

static sqlite3_stmt *prepare_kind(sqlite3 *database, EventKind kind, GError **error)
{
    g_autoptr(GString) sql = g_string_new("SELECT sequence");
    FOR_EACH_FIELD (field, kind) {
        const char *column = field->type == MEMBER_REASON ? CAUSES_COLUMN : field->column;
        if (event_table_has(database, kind, column))
            g_string_append_printf(sql, ", [%s]", column);
        else
            g_string_append(sql, ", NULL");
    }
    g_string_append_printf(sql, " FROM event_%s WHERE sequence >= ? ORDER BY sequence", EVENT_TYPES[kind].name);
    return database_prepare(database, sql->str, error);
}

bool event_read_common(sqlite3_stmt *row, size_t satellite_count, Event *event, GError **error)
{
    *event = (Event){.kind = event_kind_named((const char *)sqlite3_column_text(row, EVENT_COLUMN_KIND)),
                     .satellite = sqlite3_column_int(row, EVENT_COLUMN_SATELLITE),
                     .at = sqlite3_column_int64(row, EVENT_COLUMN_AT),
                     .position = (const char *)sqlite3_column_text(row, EVENT_COLUMN_POSITION)};
    return (event_is_recorded(event->kind) && event->satellite >= NO_SATELLITE &&
            event->satellite < (int)satellite_count) ||
           database_fail_damaged(sqlite3_db_handle(row), _("an event has an unknown kind or satellite"), error);
}

bool event_read_field(sqlite3_value *value, Event *event, const EventField *field)
{
    switch (field->type) {
    case MEMBER_INTEGER:
        EVENT_MEMBER(int64_t, event, field) = sqlite3_value_int64(value);
        return true;
    case MEMBER_REAL:
        EVENT_MEMBER(double, event, field) =
            sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
        return true;
    case MEMBER_FLAG:
        EVENT_MEMBER(bool, event, field) = sqlite3_value_int(value);
        return true;
    case MEMBER_TERM: {
        int index = term_find(field->names, (const char *)sqlite3_value_text(value));
        EVENT_MEMBER(unsigned, event, field) = MAX(index, 0);
        /* Only a result needs its terms: a missing verdict must not read as the first, which is a pass. */
        return index >= 0 || (sqlite3_value_type(value) == SQLITE_NULL && field->names != VERDICT_NAMES);
    }
    case MEMBER_TERM_SET:
        EVENT_MEMBER(unsigned, event, field) = term_set_read(field->names, (const char *)sqlite3_value_text(value));
        return true;
    case MEMBER_BYTES:
        EVENT_MEMBER(Bytes, event, field).data = sqlite3_value_blob(value);
        EVENT_MEMBER(Bytes, event, field).size = sqlite3_value_bytes(value);
        return true;
    default:
        EVENT_MEMBER(const char *, event, field) = (const char *)sqlite3_value_text(value);
        return true;
    }
}

static bool read_fields(EventSelector *selector, int64_t sequence, Event *event, GError **error)
{
    sqlite3_stmt **query = &selector->by_kind[event->kind];
    if (!*query && !(*query = prepare_kind(selector->database, event->kind, error)))
        return false;
    if (!(selector->started & EVENT_BIT(event->kind)))
        sqlite3_bind_int64(*query, 1, sequence);
    selector->started |= EVENT_BIT(event->kind);
    int status;
    while ((status = sqlite3_step(*query)) == SQLITE_ROW && sqlite3_column_int64(*query, 0) < sequence) {
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return database_fail(selector->database, error);
    if (status == SQLITE_DONE || sqlite3_column_int64(*query, 0) != sequence)
        return database_fail_damaged(selector->database, _("events are missing"), error);
    int column = 0;
    FOR_EACH_FIELD (field, event->kind)
        if (!event_read_field(sqlite3_column_value(*query, ++column), event, field))
            return database_fail_damaged(selector->database, _("an event has an unknown value"), error);
    return true;
}

static bool visit_row(EventSelector *selector, EventVisitor visit, void *context, GError **error)
{
    sqlite3_stmt *row = selector->common;
    int64_t sequence = sqlite3_column_int64(row, EVENT_COLUMN_SEQUENCE);
    Event event;
    if (!event_read_common(row, selector->satellite_count, &event, error))
        return false;
    if (EVENT_TYPES[event.kind].fields->column && !read_fields(selector, sequence, &event, error))
        return false;
    visit(context, sequence, &event);
    return true;
}

bool event_select(EventSelector *selector, int64_t first, int64_t last, EventVisitor visit, void *context,
                  GError **error)
{
    sqlite3_bind_int64(selector->common, 1, first);
    sqlite3_bind_int64(selector->common, 2, last);
    int status;
    while ((status = sqlite3_step(selector->common)) == SQLITE_ROW && visit_row(selector, visit, context, error)) {
    }
    bool done = status == SQLITE_DONE || (status != SQLITE_ROW && database_fail(selector->database, error));
    sqlite3_reset(selector->common);
    for (; selector->started; selector->started &= selector->started - 1)
        sqlite3_reset(selector->by_kind[__builtin_ctzll(selector->started)]);
    return done;
}
