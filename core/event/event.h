/* Everything that happens in a run, as typed facts. The record stores events, and reports and consoles are views of
 * them. A text that is not there is NULL. To add a field, add it here and in fields.c, and say what it is in
 * docs/record.md. */
#pragma once

#include "event/reason.h"
#include "event/terms.h"

enum { NO_SATELLITE = -1 };

/* A row of the procedure, as one satellite met it. */
typedef struct {
    int64_t row;       /* counts from 1 over the rows of all the procedure's files; 0 for none */
    const char *place; /* file:line */
    const char *label;
    Action action;
    const char *command, *link;
    const char *round; /* "3", or "3.2" in a nested loop; "4-10" for rounds that a stop left out */
    const char *case_name;
    const char *arguments; /* as values: "level=3|mode=SAFE" */
} StepRef;

/* The run's own events have NO_SATELLITE. */

typedef struct {
    const char *user;
} RunStart;

typedef struct {
    Ending ending;
    Reason reason;
} RunEnd;

/* The events of one attempt at a step share `attempt`, which rises for each satellite. The Result comes last.
 * It is 0 for a row that a stop left out. */

/* A command is about to go out. */
typedef struct {
    int64_t attempt;
    StepRef step;
    int64_t command_number; /* $sequence */
    bool hazardous, safing;
    Bytes bytes; /* for the wire */
} Intent;

/* A plugin has sent a command again, or wanted to when it must not. */
typedef struct {
    const char *link;
    int64_t command_number; /* that of its Intent */
    bool refused;
    Bytes bytes; /* one frame; none if it was all of the command */
} Repeat;

/* What an instrument says that it is, in its own words. */
typedef struct {
    const char *link, *text;
    bool unexpected; /* it stands in place of the one that the run uses */
} InstrumentIdentity;

/* A line that a plugin logged, in its own words. */
typedef struct {
    const char *plugin, *link;
    bool warning;
    const char *text;
} PluginNote;

/* A step's window has opened. */
typedef struct {
    int64_t attempt;
    bool reopened; /* on the last command and its baselines, at the operator's wish */
} WindowOpening;

/* How one criterion stood. A number that is not there is NaN. */
typedef struct {
    int64_t attempt;
    const char *parameter;
    Truth truth;
    Reason wanted;
    const char *baseline, *observed, *unit; /* the first two with their unit or as labels */
    double baseline_value, value, low, high;
    Nanos delay;       /* from the window's start to the deciding packet, or -1 */
    bool comparable;   /* `value` can be set against other satellites' */
    bool by_change;    /* or else its distance from `baseline_value` can */
    double met_after;  /* the seconds from the window's start until it was met for good; 0 if it was from the start */
    double movement;   /* how far the value was still moving from packet to packet */
    double resolution; /* what one raw count is worth */
} Finding;

/* A packet that a verdict rests on. The event's time is when it came. */
typedef struct {
    int64_t attempt;
    const char *packet, *link;
    PacketRole role;
    Bytes bytes; /* left out if the satellite's previous attempt gave the same packet */
} EvidencePacket;

/* In the machine's byte order. Seconds count from the window's start, so the baseline's are negative. */
typedef struct {
    double seconds, value;
} SeriesPoint;

/* A parameter's values in a step that did not pass. */
typedef struct {
    int64_t attempt;
    const char *parameter, *unit;
    Bytes points;       /* SeriesPoint[] */
    const char *labels; /* of an enum's values in it: "0=SAFE|1=ARMED" */
} PlottedSeries;

/* A command without criteria was watched to the end. Its comparisons and proposals follow. */
typedef struct {
    int64_t attempt;
    const char *command;
    const char *place; /* in its dictionary */
    int64_t command_id;
    Bytes data; /* its own, without arguments */
    bool spelled_out, hazardous;
} Observed;

typedef struct {
    int64_t attempt;
    const char *command, *parameter;
    ChangeKind change;
    const char *before, *after;
    /* The last value: as a number, as a criterion spells it, and as the `$argument` that it equals. */
    double value;
    const char *constant, *argument;
    int64_t not_listed; /* with CHANGE_NOT_LISTED: how many parameters this stands for */
} ParameterComparison;

/* One way to put a change as a criterion, the likeliest first. */
typedef struct {
    int64_t attempt;
    const char *command, *parameter;
    Method method;
    const char *value, *tolerance;
    When when;
    double low, high; /* its range */
    int64_t rank;     /* the best is 1 */
    Nanos delay, timeout;
    ProposalWeight weight;
} ProposedCriterion;

/* The event's time is the step's end. */
typedef struct {
    int64_t attempt;
    StepRef step;
    const char *description;
    const char *requirement; /* its own, and those of the case, blocks and calls around it: "REQ-1|REQ-2" */
    Verdict verdict;
    Delivery delivery;
    Reason reason;
    const char *reply; /* the front end's */
    Nanos elapsed;     /* since the window opened */
    int64_t replaces;  /* the attempt that this one replaces at the operator's wish, or 0 */
    /* Between the deciding packet and the one of its kind before it: 0 for an event packet, -1 if there is none. */
    Nanos packet_interval;
    bool cut_off, telemetry_lost; /* in its window */
} Result;

/* One value of a `record` row. */
typedef struct {
    StepRef step;
    const char *parameter, *observed, *unit;
    double value;
    bool comparable;
    const char *requirement; /* as in Result */
    double resolution;       /* as in Finding */
} RecordedValue;

/* A variable has a new value, or none. Without a `name`, all of the file's have none. Without a `file`, it is a
 * parameter or the clock, as the step read it. */
typedef struct {
    StepRef step;
    int64_t change; /* see procedure/saved_variables.h */
    const char *file, *name;
    int64_t kept_for;          /* not 0 for a copy that a guard or an owed row keeps */
    const char *value;         /* for people to read */
    const char *number, *text; /* with every digit; as it was typed, or its label */
    /* Bytes are here, or else they are a part of the input `source`. */
    Bytes bytes;
    const char *source;
    int64_t offset, size;
} Assignment;

/* A parameter's limits, or a guard's thresholds as the red ones. NaN where there is none. */
typedef struct {
    double red_low, yellow_low, yellow_high, red_high;
} TrendLimits;

/* A guarded or limited parameter, from the event's time on. */
typedef struct {
    const char *parameter, *unit;
    Nanos span;
    double low, high, last, first;
    bool after_break;   /* it does not go on from the span before it: nothing came, or nothing watched */
    const char *labels; /* as in PlottedSeries */
    TrendLimits limits;
} TrendSpan;

typedef struct {
    AlarmSource source;
    const char *name; /* which tells it from the satellite's other alarms, and by which it is acknowledged */
    const char *link;
    AlarmLevel level;
    Reason reason;
} Alarm;

/* The name of the alarm from SOURCE_CAPTURE. */
#define CAPTURE_ALARM "traffic"

typedef struct {
    const char *link;
    bool up;
    const char *why;
} LinkChange;

/* A telemetry connection went down or came back, which leaves a hole in the evidence. */
typedef struct {
    const char *link;
} TelemetryLoss;

typedef struct {
    const char *link;
    Counter counter;
    int64_t count; /* since the worker started */
} Count;

/* A worker has started, and keeps this link's traffic. */
typedef struct {
    const char *link, *file, *command_address, *telemetry_address;
    int64_t deaths; /* of the satellite's earlier workers since the run started or resumed */
} CaptureStart;

typedef struct {
    Reason reason;
} Note;

/* A `guard`, `unguard` or `limits` row has taken effect. An `unguard` with row 0 ends all guards. */
typedef struct {
    int64_t row;
} RowPassed;

/* The operator confirmed criteria; see procedure/confirmed_criteria.h. */
typedef struct {
    const char *criteria;
} Confirmation;

typedef struct {
    int64_t number; /* among the satellite's, or the run's */
    QuestionKind kind;
    StepRef step;
    Reason text;
    Choices choices;
} Question;

typedef struct {
    int64_t question;
    Choice choice;
    const char *user;
    Reason reason;     /* the user's comment */
    const char *value; /* with CHOICE_VALUE and CHOICE_COMMAND */
} Answer;

/* What the outside can tell a satellite's runner. */
typedef struct {
    OrderKind kind;
    int64_t question;    /* to answer, or the request that may proceed */
    Choice choice;       /* of an answer */
    const char *subject; /* the parameter to watch, or the alarm to acknowledge: NULL for all */
    const char *user;
    Reason reason;     /* the user's comment, or why the run itself gives the order */
    const char *value; /* as in Answer */
} Order;

/* A satellite waits at a `sync`; see procedure/coordinator.h. */
typedef struct {
    int64_t row, request;
} SyncRequest;

typedef struct {
    int64_t row, request;
    const char *name;
    LockState state;
} LockChange;

/* The satellite gave up its procedure. */
typedef struct {
    Reason reason;
    bool all; /* the others must stop too */
} Stop;

/* The satellite's procedure is over. */
typedef struct {
    Ending ending;
    const char *owed; /* with ENDING_UNSAFE: the commands, with commas between */
} Finish;

/* A case starts. Or a stop has cut it short, or left it out. */
typedef struct {
    const char *name;
    bool stopped;
} CaseChange;

/* Stands for the not_run results from a position on; see runner_expand_left_out. */
typedef struct {
    const char *from;
    bool all; /* otherwise they end at that file's cleanup */
} LeftOut;

typedef struct {
    StepRef step;
    Activity activity;
    Nanos longest; /* that this can take, or 0 */
    double share;  /* of the procedure that is done, from 0 to 1 */
} Progress;

/* At most twice a second. The event's time is when the link's newest packet came. */
typedef struct {
    const char *link;
} Heard;

/* After ORDER_WATCH, at most ten a second for each parameter. */
typedef struct {
    const char *link, *parameter, *observed, *unit;
    double value, low, high; /* the extremes are those since the last */
    bool limited;
    AlarmLevel level;
} LiveValue;

/* From the supervisor to a worker: the record has the satellite's oldest open Intent, or cannot be written. */
typedef struct {
    Reason failure;
} Commit;

typedef enum {
    EVENT_RUN_STARTED,
    EVENT_RUN_RESUMED, /* The time since the event before it is a gap. */
    EVENT_RUN_ENDED,
    EVENT_INTENT,
    EVENT_WINDOW,
    EVENT_FINDING,
    EVENT_PACKET,
    EVENT_SERIES,
    EVENT_OBSERVED,
    EVENT_COMPARISON,
    EVENT_PROPOSAL,
    EVENT_RESULT,
    EVENT_SAMPLE,
    EVENT_VARIABLE,
    EVENT_TREND,
    EVENT_ALARM,
    EVENT_LINK,
    EVENT_LOSS,
    EVENT_COUNTER,
    EVENT_CAPTURE,
    EVENT_NOTE,
    EVENT_GUARD,
    EVENT_UNGUARD,
    EVENT_LIMITS,
    EVENT_CONFIRMED,
    EVENT_QUESTION,
    EVENT_ANSWER,
    EVENT_ORDER,
    EVENT_SYNC,
    EVENT_LOCK,
    EVENT_CASE,
    EVENT_STOPPED,
    EVENT_POSITION, /* Carries `position` alone. */
    EVENT_FINISHED,
    EVENT_REPEAT,
    EVENT_PLUGIN_NOTE,
    EVENT_IDENTITY,
    /* These are never recorded. */
    EVENT_PROGRESS,
    EVENT_HEARD,
    EVENT_VALUE,
    EVENT_LEFT_OUT,
    EVENT_COMMITTED,
    EVENT_KIND_COUNT
} EventKind;

typedef struct {
    EventKind kind;
    int satellite; /* its index in the campaign, or NO_SATELLITE for the run or for all */
    Nanos at;
    /* Where the satellite stands after this event, or NULL. The newest one is all that a resumed runner needs. */
    const char *position;
    union {
        RunStart run_started, run_resumed;
        RunEnd run_ended;
        Intent intent;
        Repeat repeat;
        PluginNote plugin_note;
        InstrumentIdentity identity;
        WindowOpening window;
        Finding finding;
        EvidencePacket packet;
        PlottedSeries series;
        Observed observed;
        ParameterComparison comparison;
        ProposedCriterion proposal;
        Result result;
        RecordedValue sample;
        Assignment variable;
        TrendSpan trend;
        Alarm alarm;
        LinkChange link;
        TelemetryLoss loss;
        Count counter;
        CaptureStart capture;
        Note note;
        RowPassed guard, unguard, limits;
        Confirmation confirmed;
        Question question;
        Answer answer;
        Order order;
        SyncRequest sync;
        LockChange lock;
        CaseChange test_case;
        LeftOut left_out;
        Stop stopped;
        Finish finished;
        Progress progress;
        Heard heard;
        LiveValue value;
        Commit committed;
    };
} Event;

/* An event and all that it points to are borrowed for the call. */
typedef struct {
    void (*emit)(void *context, const Event *event);
    void *context;
} EventSink;

static inline void sink_emit(EventSink sink, const Event *event)
{
    sink.emit(sink.context, event);
}

static inline bool event_is_recorded(EventKind kind)
{
    return kind < EVENT_PROGRESS;
}

/* A set of kinds. */
typedef uint64_t EventKinds;
#define EVENT_BIT(kind) (UINT64_C(1) << (kind))
#define ALL_EVENTS UINT64_MAX
/* Most events are details of a result or a plot. */
#define DETAIL_EVENTS (EVENT_BIT(EVENT_FINDING) | EVENT_BIT(EVENT_PACKET) | EVENT_BIT(EVENT_TREND))
G_STATIC_ASSERT(EVENT_KIND_COUNT <= 64);

/* Its command, or else its action. */
static inline const char *step_ref_subject(const StepRef *step)
{
    return step->command ? step->command : ACTION_NAMES[step->action];
}

/* As consoles spell it: "ok", "warning", "alarm", or NULL where it has no limits. */
static inline const char *live_value_limit_name(const LiveValue *value)
{
    return !value->limited ? NULL : value->level == LEVEL_CLEARED ? "ok" : LEVEL_NAMES[value->level];
}
