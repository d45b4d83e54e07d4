#include "event/fields.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes a path, which is no expression. */
/* clang-format off */
#define TYPE_OF(path) _Generic(((Event *)NULL)->path, int64_t: MEMBER_INTEGER, double: MEMBER_REAL, bool: MEMBER_FLAG, \
                               const char *: MEMBER_TEXT, Reason: MEMBER_REASON, Bytes: MEMBER_BYTES)
#define COLUMN(column, path, log) {column, TYPE_OF(path), offsetof(Event, path), NULL, log}
#define SHOWN(kind, member, log) COLUMN(#member, kind.member, log)
#define FIELD(kind, member) SHOWN(kind, member, NULL)
#define TERM(kind, member, names, log) {#member, MEMBER_TERM, offsetof(Event, kind.member), names, log}
#define ATTEMPT(kind) SHOWN(kind, attempt, "attempt")
#define LINK(kind) SHOWN(kind, link, "link")
#define STEP(kind) \
    FIELD(kind.step, row), FIELD(kind.step, place), COLUMN("step", kind.step.label, "step"), \
    TERM(kind.step, action, ACTION_NAMES, "action"), SHOWN(kind.step, command, "command"), LINK(kind.step), \
    SHOWN(kind.step, round, "round"), FIELD(kind.step, arguments), FIELD(kind.step, case_name)
#define TYPE(name, ...) {#name, (const EventField[]){__VA_ARGS__, {0}}}
/* NOLINTEND(bugprone-macro-parentheses) */

/* Records hold these names, so they stay. A new kind or field needs no new format; see record/event_tables.h. */
const EventType EVENT_TYPES[EVENT_KIND_COUNT] = {
    [EVENT_RUN_STARTED] = TYPE(run_started, SHOWN(run_started, user, "name")),
    [EVENT_RUN_RESUMED] = TYPE(run_resumed, SHOWN(run_resumed, user, "name")),
    [EVENT_RUN_ENDED] = TYPE(run_ended,
        TERM(run_ended, ending, ENDING_NAMES, "status"), SHOWN(run_ended, reason, "text")),
    [EVENT_INTENT] = TYPE(intent,
        ATTEMPT(intent), STEP(intent), SHOWN(intent, command_number, "number"), FIELD(intent, hazardous),
        FIELD(intent, safing), SHOWN(intent, bytes, "data")),
    [EVENT_WINDOW] = TYPE(window, ATTEMPT(window), FIELD(window, reopened)),
    [EVENT_FINDING] = TYPE(finding,
        ATTEMPT(finding), SHOWN(finding, parameter, "name"), TERM(finding, truth, TRUTH_NAMES, "status"),
        SHOWN(finding, wanted, "expected"), SHOWN(finding, baseline, "baseline"), SHOWN(finding, observed, "observed"),
        FIELD(finding, unit), FIELD(finding, baseline_value), SHOWN(finding, value, "value"), FIELD(finding, low),
        FIELD(finding, high), SHOWN(finding, delay, "elapsed_ms"), FIELD(finding, comparable),
        FIELD(finding, by_change), FIELD(finding, met_after), FIELD(finding, movement), FIELD(finding, resolution)),
    [EVENT_PACKET] = TYPE(packet,
        ATTEMPT(packet), SHOWN(packet, packet, "name"), LINK(packet), TERM(packet, role, PACKET_ROLE_NAMES, "status"),
        SHOWN(packet, bytes, "data")),
    [EVENT_SERIES] = TYPE(series,
        ATTEMPT(series), SHOWN(series, parameter, "name"), FIELD(series, unit), SHOWN(series, points, "data"),
        FIELD(series, labels)),
    [EVENT_OBSERVED] = TYPE(observed,
        ATTEMPT(observed), SHOWN(observed, command, "command"), FIELD(observed, place),
        SHOWN(observed, command_id, "number"), SHOWN(observed, data, "data"), FIELD(observed, spelled_out),
        FIELD(observed, hazardous)),
    [EVENT_COMPARISON] = TYPE(comparison,
        ATTEMPT(comparison), SHOWN(comparison, command, "command"), SHOWN(comparison, parameter, "name"),
        TERM(comparison, change, CHANGE_NAMES, "status"), SHOWN(comparison, before, "baseline"),
        SHOWN(comparison, after, "observed"), SHOWN(comparison, value, "value"),
        SHOWN(comparison, constant, "expected"), SHOWN(comparison, argument, "text"),
        SHOWN(comparison, not_listed, "number")),
    [EVENT_PROPOSAL] = TYPE(proposal,
        ATTEMPT(proposal), SHOWN(proposal, command, "command"), SHOWN(proposal, parameter, "name"),
        TERM(proposal, method, METHOD_NAMES, "status"), SHOWN(proposal, value, "expected"),
        SHOWN(proposal, tolerance, "observed"), TERM(proposal, when, WHEN_NAMES, "text"), FIELD(proposal, low),
        FIELD(proposal, high), SHOWN(proposal, rank, "value"), SHOWN(proposal, delay, "elapsed_ms"),
        SHOWN(proposal, timeout, "number"), TERM(proposal, weight, WEIGHT_NAMES, NULL)),
    [EVENT_RESULT] = TYPE(result,
        ATTEMPT(result), STEP(result), FIELD(result, description), FIELD(result, requirement),
        TERM(result, verdict, VERDICT_NAMES, "status"),
        TERM(result, delivery, DELIVERY_NAMES, "delivery"), SHOWN(result, reason, "text"),
        SHOWN(result, reply, "observed"), SHOWN(result, elapsed, "elapsed_ms"), SHOWN(result, replaces, "number"),
        FIELD(result, packet_interval), FIELD(result, cut_off), FIELD(result, telemetry_lost)),
    [EVENT_SAMPLE] = TYPE(sample,
        STEP(sample), SHOWN(sample, parameter, "name"), SHOWN(sample, observed, "observed"), FIELD(sample, unit),
        SHOWN(sample, value, "value"), FIELD(sample, comparable), FIELD(sample, requirement),
        FIELD(sample, resolution)),
    [EVENT_VARIABLE] = TYPE(variable,
        STEP(variable), FIELD(variable, change), FIELD(variable, file), SHOWN(variable, name, "name"),
        FIELD(variable, kept_for), SHOWN(variable, value, "observed"), FIELD(variable, number), FIELD(variable, text),
        FIELD(variable, bytes), FIELD(variable, source), FIELD(variable, offset), FIELD(variable, size)),
    [EVENT_TREND] = TYPE(trend,
        SHOWN(trend, parameter, "name"), FIELD(trend, unit), SHOWN(trend, span, "elapsed_ms"), FIELD(trend, low),
        FIELD(trend, high), SHOWN(trend, last, "value"), FIELD(trend, first), FIELD(trend, after_break),
        FIELD(trend, labels), FIELD(trend.limits, red_low), FIELD(trend.limits, yellow_low),
        FIELD(trend.limits, yellow_high), FIELD(trend.limits, red_high)),
    [EVENT_ALARM] = TYPE(alarm,
        TERM(alarm, source, SOURCE_NAMES, NULL), SHOWN(alarm, name, "name"), LINK(alarm),
        TERM(alarm, level, LEVEL_NAMES, "status"), SHOWN(alarm, reason, "text")),
    [EVENT_LINK] = TYPE(link, LINK(link), FIELD(link, up), SHOWN(link, why, "text")),
    [EVENT_LOSS] = TYPE(loss, LINK(loss)),
    [EVENT_COUNTER] = TYPE(counter,
        LINK(counter), TERM(counter, counter, COUNTER_NAMES, "name"), SHOWN(counter, count, "number")),
    [EVENT_CAPTURE] = TYPE(capture,
        LINK(capture), SHOWN(capture, file, "name"), FIELD(capture, command_address),
        FIELD(capture, telemetry_address), FIELD(capture, deaths)),
    [EVENT_NOTE] = TYPE(note, SHOWN(note, reason, "text")),
    [EVENT_GUARD] = TYPE(guard, FIELD(guard, row)),
    [EVENT_UNGUARD] = TYPE(unguard, FIELD(unguard, row)),
    [EVENT_LIMITS] = TYPE(limits, FIELD(limits, row)),
    [EVENT_CONFIRMED] = TYPE(confirmed, SHOWN(confirmed, criteria, "expected")),
    [EVENT_QUESTION] = TYPE(question,
        SHOWN(question, number, "number"), TERM(question, kind, QUESTION_NAMES, "name"), STEP(question),
        SHOWN(question, text, "text"),
        {"choices", MEMBER_TERM_SET, offsetof(Event, question.choices), CHOICE_NAMES, "expected"}),
    [EVENT_ANSWER] = TYPE(answer,
        SHOWN(answer, question, "number"), TERM(answer, choice, CHOICE_NAMES, "status"), SHOWN(answer, user, "name"),
        SHOWN(answer, reason, "text"), SHOWN(answer, value, "observed")),
    [EVENT_ORDER] = TYPE(order,
        TERM(order, kind, ORDER_NAMES, "status"), FIELD(order, question), TERM(order, choice, CHOICE_NAMES, NULL),
        SHOWN(order, subject, "expected"), SHOWN(order, user, "name"), SHOWN(order, reason, "text"),
        FIELD(order, value)),
    [EVENT_SYNC] = TYPE(sync, FIELD(sync, row), SHOWN(sync, request, "number")),
    [EVENT_LOCK] = TYPE(lock,
        FIELD(lock, row), SHOWN(lock, request, "number"), SHOWN(lock, name, "name"),
        TERM(lock, state, LOCK_NAMES, "status")),
    [EVENT_CASE] = TYPE(case, SHOWN(test_case, name, "name"), FIELD(test_case, stopped)),
    [EVENT_STOPPED] = TYPE(stopped, SHOWN(stopped, reason, "text"), COLUMN("stops_all", stopped.all, NULL)),
    [EVENT_POSITION] = {"position", (const EventField[]){{0}}},
    [EVENT_FINISHED] = TYPE(finished, TERM(finished, ending, ENDING_NAMES, "status"), SHOWN(finished, owed, "text")),
    [EVENT_REPEAT] = TYPE(repeat,
        LINK(repeat), SHOWN(repeat, command_number, "number"), FIELD(repeat, refused), SHOWN(repeat, bytes, "data")),
    [EVENT_PLUGIN_NOTE] = TYPE(plugin_note,
        SHOWN(plugin_note, plugin, "name"), LINK(plugin_note), FIELD(plugin_note, warning),
        SHOWN(plugin_note, text, "text")),
    [EVENT_IDENTITY] = TYPE(identity, LINK(identity), SHOWN(identity, text, "text"), FIELD(identity, unexpected)),
    [EVENT_PROGRESS] = TYPE(progress,
        STEP(progress), TERM(progress, activity, ACTIVITY_NAMES, NULL), FIELD(progress, longest),
        FIELD(progress, share)),
    [EVENT_HEARD] = TYPE(heard, LINK(heard)),
    [EVENT_VALUE] = TYPE(value,
        LINK(value), FIELD(value, parameter), FIELD(value, observed), FIELD(value, unit), FIELD(value, value),
        FIELD(value, low), FIELD(value, high), FIELD(value, limited), TERM(value, level, LEVEL_NAMES, NULL)),
    [EVENT_LEFT_OUT] = TYPE(left_out, FIELD(left_out, from), FIELD(left_out, all)),
    [EVENT_COMMITTED] = TYPE(committed, FIELD(committed, failure)),
};
/* clang-format on */

EventKind event_kind_named(const char *name)
{
    EventKind kind = 0;
    while (kind < EVENT_KIND_COUNT &&
           (!name || *name != *EVENT_TYPES[kind].name || strcmp(EVENT_TYPES[kind].name, name) != 0))
        kind++;
    return kind;
}

void event_append_field(GString *out, const Event *event, const EventField *field)
{
    if (field->type == MEMBER_INTEGER) {
        value_append(out, value_integer(EVENT_MEMBER(int64_t, event, field)));
    } else if (field->type == MEMBER_REAL) {
        value_append(out, value_real(EVENT_MEMBER(double, event, field)));
    } else if (field->type == MEMBER_FLAG) {
        g_string_append(out, EVENT_MEMBER(bool, event, field) ? "yes" : "no");
    } else if (field->type == MEMBER_TERM) {
        g_string_append(out, field->names[EVENT_MEMBER(unsigned, event, field)]);
    } else if (field->type == MEMBER_TERM_SET) {
        g_autofree char *set = term_set_text(field->names, EVENT_MEMBER(unsigned, event, field));
        g_string_append(out, set);
    } else if (field->type == MEMBER_REASON) {
        reason_append_words(out, EVENT_MEMBER(Reason, event, field));
    } else if (field->type == MEMBER_BYTES) {
        value_append(out, value_bytes(EVENT_MEMBER(Bytes, event, field)));
    } else if (EVENT_MEMBER(const char *, event, field)) {
        g_string_append(out, EVENT_MEMBER(const char *, event, field));
    }
}
