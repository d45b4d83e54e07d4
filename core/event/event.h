/* Everything that happens in a run, as one flat kind of fact. The record stores events, and reports and consoles are
 * views of them. A text that an event does not use is NULL, and a number that it does not use is 0. */
#pragma once

#include "codec/basics.h"

typedef enum {
    /* The run's own; `satellite` is NO_SATELLITE. */
    EVENT_RUN_STARTED, /* name: the user */
    EVENT_RUN_RESUMED, /* name: the user. The time since the event before it is a gap. */
    EVENT_RUN_ENDED,   /* status: "complete" or "stopped"; text: why it stopped */

    /* One attempt at a step. These share `attempt`, and EVENT_RESULT comes last. */
    EVENT_INTENT,     /* About to send. The step's fields, link; data: the bytes for the wire; number: $sequence;
                         status: "hazardous" if it is. Nothing is sent until this is in the record. */
    EVENT_FINDING,    /* One criterion. name: its parameter; status: "met", "unmet" or "unknown"; expected, baseline,
                         observed: in words, with units; value: the observed number or NaN; low, high: thresholds or
                         NaN; unit; elapsed: from the window's start to the deciding packet, or -1; number: 1 if its value
                         cannot be set against other satellites' */
    EVENT_PACKET,     /* name: the packet; link; status: "baseline" or "deciding"; at: when it came; data, which is left
                         out if the satellite's previous attempt gave the same packet (same name, link and time) */
    EVENT_SERIES,     /* For a step that did not pass. name: a parameter; unit; data: SeriesPoint[] */
    EVENT_OBSERVED,   /* An unconfigured command was watched to the end; the next two kinds are about it. command; name:
                         the same, unless it is spelled out; place: in its dictionary; number: its id; data: its own,
                         without arguments; status: "hazardous" if it is */
    EVENT_COMPARISON, /* command; name: a parameter; baseline, observed: before and after, in words; status: "changed",
                         "same", or why the change was set aside; the last value as a number in value, as a criterion
                         spells it in expected, and as the `$argument` that it equals in text */
    EVENT_PROPOSAL,   /* One wording of a change, the likeliest first. command; name: a parameter; status: a method;
                         expected: its value; observed: its tolerance; text: its `when`; low, high: its range; value: the
                         rank, best 1; elapsed: the delay that was seen; number: a timeout; description: see
                         learn/lessons.h */
    EVENT_RESULT,     /* The step's fields, link, description; status: the verdict; delivery; text: the reason;
                         observed: the front end's reply; at: the step's end; elapsed: since its window opened;
                         number: the attempt that this one replaces at the operator's wish, or 0; value: the seconds between
                         the deciding packet and the one of its kind before it (0 for an event packet), or NaN */

    /* What is watched besides. */
    EVENT_SAMPLE, /* A `record` row: the step's fields; name, unit, observed; value, or NaN; number: as in EVENT_FINDING
                   */
    EVENT_TREND,  /* A guarded or limited parameter from `at` for `elapsed`. name, unit; low, high; value: the last */
    EVENT_ALARM,  /* name: what it is about; status: "warning", "alarm" or "cleared"; text */
    EVENT_LINK,   /* link; status: "up" or "down"; text: why */
    EVENT_COUNTER, /* link; name: what is counted; number: the count since the worker started */
    EVENT_NOTE,    /* text: a guard set or ended, a limit set chosen, cleanup started... expected: set if the operator
                      confirmed criteria; see RunnerSetup.learnt */

    /* The operator. `satellite` may be NO_SATELLITE. */
    EVENT_QUESTION, /* number: its id within the satellite; name: its kind; text; expected: the choices, `a|b`;
                       the step's fields */
    EVENT_ANSWER,   /* number: the question; status: the choice, or "withdrawn"; name: the user; text: their reason */
    EVENT_ORDER,    /* status: the order's name; name: the user; text: their reason; expected: its subject */

    /* Between satellites; see procedure/coordinator.h. */
    EVENT_SYNC,     /* row: the sync that was reached */
    EVENT_LOCK,     /* name: the equipment; status: "wanted", "held" or "released" */
    EVENT_STOPPED,  /* The satellite gave up its procedure. text: why; status: "all" if the others must stop too */
    EVENT_POSITION, /* Carries `position` alone. */
    EVENT_FINISHED, /* The satellite's last event. status: "complete" or "stopped" */

    /* For consoles alone, and never recorded. */
    EVENT_PROGRESS, /* The step's fields; status: what it is doing ("settling", "judging", "waiting", "paused"...);
                       elapsed: the most that this can take, or 0; value: the share of the procedure done, 0 to 1 */
    EVENT_HEARD,    /* At most twice a second. link; at: when its newest packet came */
    EVENT_VALUE,    /* After ORDER_WATCH, at most ten a second for each parameter. name, unit, observed; value; low,
                       high: the extremes since the last; status: "ok", "warning" or "alarm" where it has limits */
    EVENT_KIND_COUNT
} EventKind;

enum { NO_SATELLITE = -1 };

typedef struct {
    EventKind kind;
    int satellite; /* its index in the campaign */
    Nanos at, elapsed;
    int64_t attempt; /* counts from 1 for each satellite, and carries on after a resume */
    int64_t number;

    /* The step's fields. */
    int64_t row;       /* counts from 1 over the rows of all the procedure's files; the same for every satellite */
    const char *place; /* file:line */
    const char *step, *action, *command;
    const char *round; /* "3", or "3.2" in a nested loop; "4-10" for rounds that a stop left out */

    const char *link, *name, *status, *delivery, *text, *description;
    const char *expected, *baseline, *observed, *unit;
    double value, low, high;
    Bytes data;

    /* Where the satellite stands once this event is recorded. The newest one is all that a resumed runner needs. */
    const char *position;
} Event;

/* In the machine's byte order. Seconds count from the window's start, so the baseline's are negative. */
typedef struct {
    double seconds, value;
} SeriesPoint;

/* An event and all that it points to are borrowed for the call. */
typedef struct {
    void (*emit)(void *context, const Event *event);
    void *context;
} EventSink;

typedef enum {
    VERDICT_PASS,
    VERDICT_UNPROVEN,
    VERDICT_UNJUDGED,
    VERDICT_FAIL,
    VERDICT_ERROR,
    VERDICT_NOT_RUN,
    VERDICT_SKIPPED,
    VERDICT_COUNT
} Verdict;

typedef enum { DELIVERY_NOT_SENT, DELIVERY_SENT, DELIVERY_ACCEPTED, DELIVERY_REFUSED, DELIVERY_UNKNOWN } Delivery;

/* These names are what the record and the reports hold. An unknown name gives the enum's COUNT. */
const char *event_kind_name(EventKind kind);
EventKind event_kind_named(const char *name);
const char *verdict_name(Verdict verdict);
Verdict verdict_named(const char *name);
const char *delivery_name(Delivery delivery);

static inline bool event_is_recorded(EventKind kind)
{
    return kind < EVENT_PROGRESS;
}

/* Whether the verdict leaves the exit status at 0. */
static inline bool verdict_is_clean(Verdict verdict)
{
    return verdict < VERDICT_FAIL;
}
