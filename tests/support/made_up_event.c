#include "support/made_up_event.h"

#include <math.h>

Reason stated(const char *words)
{
    g_autoptr(GString) reason = reason_add(NULL, CAUSE_STATED, words);
    return (Reason){words ? g_intern_string(reason->str) : NULL};
}

const char *words_of(Reason reason)
{
    g_autofree char *words = reason_words(reason);
    return g_intern_string(words);
}

static void set_text(Event *event, const EventField *field, const char *text)
{
    if (field->type == MEMBER_TEXT)
        EVENT_MEMBER(const char *, event, field) = text;
    else if (field->type == MEMBER_REASON)
        EVENT_MEMBER(Reason, event, field) = stated(text);
}

Event random_event(GRand *random, EventKind kind)
{
    static const char *const TEXTS[] = {NULL, "", "pass", "007", "1e5", "加热器", "\xFF'\"\n\t\\"};
    static const double REALS[] = {0, NAN, -INFINITY, 0.1, 1e300, 3};
    static const int64_t INTEGERS[] = {0, 1, -1, INT64_MAX, INT64_MIN};
    static const uint8_t BYTES[600] = {0xEB, 0x90};
    Event event = {kind, g_rand_int_range(random, NO_SATELLITE, 2), g_rand_int(random), .position = NULL};
    event.position = TEXTS[g_rand_int(random) % G_N_ELEMENTS(TEXTS)];
    FOR_EACH_FIELD (field, kind) {
        guint32 choice = g_rand_int(random), names = field->names ? g_strv_length((char **)field->names) : 1;
        if (field->type == MEMBER_INTEGER)
            EVENT_MEMBER(int64_t, &event, field) = INTEGERS[choice % G_N_ELEMENTS(INTEGERS)];
        else if (field->type == MEMBER_REAL)
            EVENT_MEMBER(double, &event, field) = REALS[choice % G_N_ELEMENTS(REALS)];
        else if (field->type == MEMBER_FLAG)
            EVENT_MEMBER(bool, &event, field) = choice % 2;
        else if (field->names)
            EVENT_MEMBER(unsigned, &event, field) = choice % (field->type == MEMBER_TERM ? names : 1U << names);
        else if (field->type == MEMBER_BYTES)
            EVENT_MEMBER(Bytes, &event, field) = (Bytes){BYTES, choice % 2 ? choice % sizeof BYTES : 0};
        set_text(&event, field, TEXTS[choice % G_N_ELEMENTS(TEXTS)]);
    }
    return event;
}

Event event_full_of(EventKind kind, const char *text)
{
    Event event = {.kind = kind};
    FOR_EACH_FIELD (field, kind)
        set_text(&event, field, text);
    return event;
}

void event_append_as_logged(GString *out, const Event *event)
{
    static const char *const COLUMNS[] = {"step", "round", "name", "status", "expected", "observed", "text"};
    g_string_append(out, EVENT_TYPES[event->kind].name);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        FOR_EACH_FIELD (field, event->kind) {
            size_t length = out->len;
            if (g_strcmp0(field->log_column, COLUMNS[i]) == 0)
                event_append_field(g_string_append_c(out, ' '), event, field);
            if (out->len == length + 1)
                g_string_truncate(out, length);
        }
}
