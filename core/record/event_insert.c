#include "record/event_insert.h"

struct EventInserter {
    sqlite3 *database;
    sqlite3_stmt *common, *by_kind[EVENT_KIND_COUNT];
    int64_t sequence;
    GString *words;
};

EventInserter *event_inserter_new(sqlite3 *database, GError **error)
{
    g_autoptr(EventInserter) inserter = g_new(EventInserter, 1);
    *inserter =
        (EventInserter){database, database_prepare(database, "INSERT INTO events VALUES (?, ?, ?, ?, ?)", error),
                        .words = g_string_new(NULL)};
    return inserter->common && database_number(database, "SELECT max(sequence) FROM events", &inserter->sequence, error)
               ? g_steal_pointer(&inserter)
               : NULL;
}

void event_inserter_free(EventInserter *inserter)
{
    sqlite3_finalize(inserter->common);
    for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        sqlite3_finalize(inserter->by_kind[kind]);
    g_string_free(inserter->words, TRUE);
    g_free(inserter);
}

/* It replaces, as the row may be left from an event that was cut off the record's end. */
static sqlite3_stmt *prepare_kind(sqlite3 *database, EventKind kind, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL), values = g_string_new("?");
    g_string_printf(sql, "INSERT OR REPLACE INTO event_%s (sequence", EVENT_TYPES[kind].name);
    FOR_EACH_FIELD (field, kind) {
        bool is_reason = field->type == MEMBER_REASON;
        g_string_append_printf(sql, ", [%s]%s", field->column, is_reason ? ", " CAUSE_COLUMN ", " CAUSES_COLUMN : "");
        g_string_append(values, is_reason ? ", ?, ?, ?" : ", ?");
    }
    g_string_append_printf(sql, ") VALUES (%s)", values->str);
    return database_prepare(database, sql->str, error);
}

static int bind_text(sqlite3_stmt *insert, int *index, const char *text)
{
    return sqlite3_bind_text(insert, ++*index, text, -1, SQLITE_STATIC);
}

/* SQLite stores not-a-number as NULL. */
static int bind_field(EventInserter *inserter, int *index, const Event *event, const EventField *field)
{
    sqlite3_stmt *insert = inserter->by_kind[event->kind];
    switch (field->type) {
    case MEMBER_INTEGER:
        return sqlite3_bind_int64(insert, ++*index, EVENT_MEMBER(int64_t, event, field));
    case MEMBER_REAL:
        return sqlite3_bind_double(insert, ++*index, EVENT_MEMBER(double, event, field));
    case MEMBER_FLAG:
        return sqlite3_bind_int(insert, ++*index, EVENT_MEMBER(bool, event, field));
    case MEMBER_TERM:
        return bind_text(insert, index, field->names[EVENT_MEMBER(unsigned, event, field)]);
    case MEMBER_TERM_SET:
        return sqlite3_bind_text(insert, ++*index, term_set_text(field->names, EVENT_MEMBER(unsigned, event, field)),
                                 -1, g_free);
    case MEMBER_TEXT:
        return bind_text(insert, index, EVENT_MEMBER(const char *, event, field));
    case MEMBER_REASON: {
        Reason reason = EVENT_MEMBER(Reason, event, field);
        Language language = language_use(LANGUAGE_ENGLISH);
        reason_append_words(g_string_truncate(inserter->words, 0), reason);
        language_use(language);
        int status = bind_text(insert, index, reason.causes ? inserter->words->str : NULL);
        status |= bind_text(insert, index, reason_cause_name(reason));
        return status | bind_text(insert, index, reason.causes);
    }
    default: {
        Bytes bytes = EVENT_MEMBER(Bytes, event, field);
        return sqlite3_bind_blob64(insert, ++*index, bytes.size ? bytes.data : NULL, bytes.size, SQLITE_STATIC);
    }
    }
}

static bool insert_fields(EventInserter *inserter, const Event *event, GError **error)
{
    sqlite3_stmt **insert = &inserter->by_kind[event->kind];
    if (!*insert && !(*insert = prepare_kind(inserter->database, event->kind, error)))
        return false;
    int index = 1;
    sqlite3_bind_int64(*insert, index, inserter->sequence);
    FOR_EACH_FIELD (field, event->kind)
        if (bind_field(inserter, &index, event, field) != SQLITE_OK)
            return database_fail(inserter->database, error);
    return database_execute(*insert, error);
}

bool event_insert(EventInserter *inserter, const Event *event, GError **error)
{
    sqlite3_bind_int64(inserter->common, 1, ++inserter->sequence);
    sqlite3_bind_text(inserter->common, 2, EVENT_TYPES[event->kind].name, -1, SQLITE_STATIC);
    sqlite3_bind_int(inserter->common, 3, event->satellite);
    sqlite3_bind_int64(inserter->common, 4, event->at);
    sqlite3_bind_text(inserter->common, 5, event->position, -1, SQLITE_STATIC);
    return database_execute(inserter->common, error) &&
           (!EVENT_TYPES[event->kind].fields->column || insert_fields(inserter, event, error));
}

int64_t event_inserter_sequence(const EventInserter *inserter)
{
    return inserter->sequence;
}
