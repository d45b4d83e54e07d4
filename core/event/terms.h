/* The enums that events hold. Their names are what files, the record and the control interface spell, in any
 * language. Each list of names ends with NULL. */
#pragma once

#include "codec/language.h"

/* The index of a name in its list, or -1. */
int term_find(const char *const *names, const char *name);
/* A set has the bit `1 << index` for each member, and is spelt `a|b`. The caller frees the text. */
char *term_set_text(const char *const *names, unsigned set);
unsigned term_set_read(const char *const *names, const char *text);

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
extern const char *const VERDICT_NAMES[];

/* Whether the verdict leaves the exit status at 0. */
static inline bool verdict_is_clean(Verdict verdict)
{
    return verdict < VERDICT_FAIL;
}

static inline bool verdict_is_failure(Verdict verdict)
{
    return verdict == VERDICT_FAIL || verdict == VERDICT_ERROR;
}

/* Which verdict stands for several: from 1 for a pass up to VERDICT_COUNT for a fail. */
int verdict_gravity(Verdict verdict);

typedef enum { DELIVERY_NOT_SENT, DELIVERY_SENT, DELIVERY_ACCEPTED, DELIVERY_REFUSED, DELIVERY_UNKNOWN } Delivery;

/* The network reports a datagram as unreachable only after it has left. */
static inline bool delivery_overrules(Delivery later, Delivery earlier)
{
    return earlier == DELIVERY_SENT && later == DELIVERY_REFUSED;
}
extern const char *const DELIVERY_NAMES[];

static inline bool delivery_succeeded(Delivery delivery)
{
    return delivery == DELIVERY_SENT || delivery == DELIVERY_ACCEPTED;
}

typedef enum {
    ACTION_SEND,
    ACTION_CHECK,
    ACTION_WAIT,
    ACTION_IF,
    ACTION_GUARD,
    ACTION_RECORD,
    ACTION_PROMPT,
    ACTION_UNGUARD,
    ACTION_LIMITS,
    ACTION_SYNC,
    ACTION_LOCK,
    ACTION_UNLOCK,
    ACTION_REPEAT,
    ACTION_END,
    ACTION_ELSE,
    ACTION_CALL,
    ACTION_CLEANUP,
    ACTION_CASE,
    ACTION_BREAK,
    ACTION_FOR,
    ACTION_RETURN,
    ACTION_INPUT,
    ACTION_SET,
    ACTION_NOTE,
    ACTION_ASK,
    ACTION_FAIL,
    ACTION_AND, /* folded into the instruction above it */
    /* No row can have these. */
    ACTION_END_OF_FILE,
    ACTION_RUN, /* a result that belongs to no row */
    ACTION_COUNT
} Action;
extern const char *const ACTION_NAMES[];
/* Those up to ACTION_AND. */
extern const char *const ROW_ACTION_NAMES[];

typedef enum {
    METHOD_EQ,
    METHOD_NE,
    METHOD_GT,
    METHOD_GE,
    METHOD_LT,
    METHOD_LE,
    METHOD_BETWEEN,
    METHOD_INC,
    METHOD_DEC,
    METHOD_INC_MIN,
    METHOD_DEC_MIN,
    METHOD_CHANGED,
    METHOD_UNCHANGED,
    METHOD_NONE, /* with an input, as in a `record` row: true of any value */
    METHOD_RULE  /* a plugin's, which has its own name */
} Method;
extern const char *const METHOD_NAMES[];

typedef enum { WHEN_AFTER, WHEN_ONCE, WHEN_ALWAYS, WHEN_NEVER, WHEN_BEFORE } When;
extern const char *const WHEN_NAMES[];

typedef enum { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;
extern const char *const TRUTH_NAMES[];

typedef enum { PACKET_BASELINE, PACKET_DECIDING } PacketRole;
extern const char *const PACKET_ROLE_NAMES[];

/* What a command without criteria did to a parameter. */
typedef enum {
    CHANGE_CHANGED,
    CHANGE_SAME,
    /* It moves by itself. */
    CHANGE_CLOCK,
    CHANGE_DRIFT,
    CHANGE_NOISE,
    CHANGE_RESTLESS,
    /* It gives no criterion. */
    CHANGE_UNSETTLED,
    CHANGE_NO_EVENT,
    CHANGE_DETAIL,
    /* Nothing can be said either way. */
    CHANGE_TOO_FEW,
    CHANGE_SURPLUS,
    CHANGE_NOT_LISTED,
    CHANGE_COUNT
} ChangeKind;
extern const char *const CHANGE_NAMES[];

typedef enum {
    WEIGHT_FULL,
    WEIGHT_COVERED, /* a criterion of `*` asks for it already */
    WEIGHT_SLIGHT   /* it counts only if the parameter is not seen to move by itself */
} ProposalWeight;
extern const char *const WEIGHT_NAMES[];

typedef enum { LEVEL_CLEARED, LEVEL_WARNING, LEVEL_ALARM } AlarmLevel;
extern const char *const LEVEL_NAMES[];

typedef enum {
    /* These follow from the dictionaries and the procedure, so re-judging raises them anew. */
    SOURCE_LIMIT,
    SOURCE_STALE,
    SOURCE_DELAY, /* effects show later than `lag_s` */
    SOURCE_STEP,  /* a step's or a guard's `on_fail` */
    SOURCE_SAMPLE,
    /* These are facts of the run. */
    SOURCE_LINK,
    SOURCE_CAPTURE,
    SOURCE_RECORD,
    SOURCE_WORKER,
    SOURCE_PLUGIN,
    SOURCE_SAFING /* cleanup waits for its link, or goes on without its lock */
} AlarmSource;
extern const char *const SOURCE_NAMES[];

typedef enum {
    COUNTER_PACKETS,
    COUNTER_COMMANDS,
    COUNTER_CONNECTIONS,
    COUNTER_DROPPED,
    COUNTER_JUNK_BYTES,
    COUNTER_STRAY_FRAMES,
    COUNTER_LATE_COPIES,
    COUNTER_INCOMPLETE,
    COUNTER_OTHER_STREAMS,
    COUNTER_COUNT
} Counter;
extern const char *const COUNTER_NAMES[];

typedef enum {
    QUESTION_HAZARDOUS,
    QUESTION_UNCONFIGURED,
    QUESTION_PROMPT,
    QUESTION_PAUSE,
    QUESTION_PROPOSAL,
    QUESTION_UNRECORDED_COMMAND,
    QUESTION_UNRECORDED_RUN,
    QUESTION_VALUE,
    /* Of two people who must say yes. The control interface sees to it that they are two. */
    QUESTION_FIRST_PERSON,
    QUESTION_SECOND_PERSON
} QuestionKind;
extern const char *const QUESTION_NAMES[];

/* In the order in which they are offered. */
typedef enum {
    CHOICE_WITHDRAWN, /* the question ended without an answer */
    CHOICE_YES,
    CHOICE_NO,
    CHOICE_JUDGE,
    CHOICE_RESEND,
    CHOICE_COMMAND, /* this and the next come with what was typed */
    CHOICE_VALUE,
    CHOICE_SKIP,
    CHOICE_SEND,
    CHOICE_REVIEW,
    CHOICE_CONTINUE,
    CHOICE_CLEANUP,
    CHOICE_ACCEPT,
    CHOICE_LATER,
    CHOICE_QUIET,
    CHOICE_ABORT
} Choice;
extern const char *const CHOICE_NAMES[];
/* A set: OFFER(YES) | OFFER(NO). */
typedef unsigned Choices;
#define OFFER(choice) (1U << CHOICE_##choice)

static inline bool choice_takes_text(int choice)
{
    return choice == CHOICE_COMMAND || choice == CHOICE_VALUE;
}

static inline bool choices_offer(Choices choices, Choice choice)
{
    return choices >> choice & 1;
}

typedef enum {
    ORDER_ANSWER,      /* One that fits no open question is ignored. */
    ORDER_PAUSE,       /* holds before the next row. Guards and limits go on, and cleanup is never held. */
    ORDER_STEP,        /* runs one row, then holds */
    ORDER_CONTINUE,    /* ends a pause */
    ORDER_ABORT,       /* stops the procedure and runs its cleanup */
    ORDER_ACKNOWLEDGE, /* concerns the consoles and the record alone */
    ORDER_WATCH,       /* asks for a parameter's EVENT_VALUEs */
    ORDER_UNWATCH,     /* undoes one ORDER_WATCH */
    ORDER_PROCEED      /* from the coordinator: the sync is complete, or the lock is granted */
} OrderKind;
extern const char *const ORDER_NAMES[];

typedef enum { LOCK_WANTED, LOCK_HELD, LOCK_RELEASED } LockState;
extern const char *const LOCK_NAMES[];

typedef enum {
    ENDING_COMPLETE,
    ENDING_STOPPED,
    ENDING_UNSAFE /* with cleanup commands owed */
} Ending;
extern const char *const ENDING_NAMES[];

/* What a satellite is doing, for the consoles. */
typedef enum {
    ACTIVITY_STARTING,
    ACTIVITY_CONNECTING,
    ACTIVITY_ARMING_GUARDS,
    ACTIVITY_SETTLING,
    ACTIVITY_AWAITING_TELEMETRY,
    ACTIVITY_AWAITING_LOCK,
    ACTIVITY_AWAITING_SYNC,
    ACTIVITY_JUDGING,
    ACTIVITY_OBSERVING,
    ACTIVITY_WAITING,
    ACTIVITY_PAUSED,
    ACTIVITY_ASKING,
    ACTIVITY_WATCHING,
    ACTIVITY_COUNT
} Activity;
extern const char *const ACTIVITY_NAMES[];
