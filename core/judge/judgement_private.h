/* A judgement's insides, shared by the files that prepare, decide and word it. judgement.c calls judgement_loss.c,
 * judgement_time.c and judgement_baseline.c, which call judgement_rules.c, which calls judgement_guard.c. */
#pragma once

#include "judge/evidence.h"
#include "judge/judgement.h"

typedef enum { STAGE_WAITING, STAGE_OPEN, STAGE_OVER } Stage;

struct Judgement {
    Judge *judge;
    JudgementSetup setup;
    Stage stage;
    bool was_opened, reopened, was_waived;
    Nanos sent, opened, closes, ended;
    Nanos lag;             /* as it was known when the command went out */
    Nanos hurried;         /* see judgement_hurry; or 0 */
    Nanos proven_at;       /* since when its effects are satisfied and proven, or NANOS_NEVER */
    Nanos renewed;         /* see judgement_renew */
    bool event_settles;    /* an event is to be judged at judgement_lag_ends, as no packet need come then */
    bool overtime;         /* it awaits a packet after `closes` */
    unsigned restarts;     /* the judge's count when it first opened */
    const Packet *unclear; /* whose stream made it an error */
    Nanos heard;           /* when any packet last came in the window */
    Nanos lost;            /* when telemetry was last lost in it, or NOT_HEARD */
    int lost_link, unclear_link;
    uint32_t links;                      /* a bit for each that it reads */
    Nanos heard_on[SATELLITE_MAX_LINKS]; /* as `heard`, for each of those */

    /* What the criteria say. A decision stands, though a command's judgement still waits for its delivery. */
    bool decided, by_packet;
    Nanos decided_at;
    Nanos interval; /* the deciding packet's, or -1 */
    Verdict verdict;
    Cause cause;  /* what the criteria alone do not tell, or CAUSE_NONE */
    GString *cut; /* why it was ended from outside */

    Delivery delivery;
    bool delivery_known;
    Nanos delivered_at;
    char *reply;

    size_t count;
    Evidence evidence[];
};

#define FOR_EACH_LINK_READ(link, judgement) \
    for (int(link) = 0; (link) < SATELLITE_MAX_LINKS && (judgement)->links >> (link); (link)++) \
        if ((judgement)->links >> (link)&1)

/* When the quietest of its links was last heard in the window. One link's packets say nothing of another's. */
static inline Nanos judgement_heard_on_all(const Judgement *judgement)
{
    Nanos heard = NANOS_NEVER;
    FOR_EACH_LINK_READ (link, judgement)
        heard = MIN(heard, judgement->heard_on[link]);
    return heard;
}

static inline bool judgement_had_loss(const Judgement *judgement)
{
    return judgement->was_opened && judgement->lost != NOT_HEARD;
}

/* When the command's effects have shown, or else its window says that they must have. */
static inline Nanos judgement_lag_ends(const Judgement *judgement)
{
    return MIN(judgement->sent + judgement->lag, judgement->closes);
}

/* Whether its command was handed to the link, and is not known to have gone out or been accepted. */
static inline bool judgement_is_undelivered(const Judgement *judgement)
{
    return judgement->setup.kind == JUDGEMENT_SEND && judgement->was_opened && !delivery_succeeded(judgement->delivery);
}

/* Whether it is about the answer to the step's command, whose arrival is proof. */
static inline bool judgement_asks(const Judgement *judgement, const Evidence *evidence)
{
    return judgement->setup.kind == JUDGEMENT_SEND && evidence->criterion->when <= WHEN_ALWAYS &&
           evidence_is_answer(evidence, evidence->criterion->command);
}

static inline bool needs_unbroken_telemetry(const Evidence *evidence)
{
    When when = evidence->criterion->when;
    return !evidence->blind && (when == WHEN_ALWAYS || when == WHEN_NEVER);
}

/* Whether a criterion is satisfied at `at`, as its `when` sees it. */
Truth judgement_truth(const Judgement *judgement, const Evidence *evidence, Nanos at);
/* The first decision stands. */
void judgement_decide(Judgement *judgement, Verdict verdict, Nanos at, Cause cause);
/* Applies each criterion's `when` to the evidence that are fresh. */
void judgement_apply_whens(Judgement *judgement);
/* Decides what can be decided before the window closes. */
void judgement_decide_early(Judgement *judgement, Nanos at);
void judgement_decide_at_close(Judgement *judgement);
/* Whether the criterion, though satisfied, needs a later packet than it has had. */
bool judgement_awaits_packet(const Judgement *judgement, const Evidence *evidence, Nanos at);
/* Whether it needs that packet because it must have settled, as opposed to after the proof. */
bool judgement_must_settle(const Judgement *judgement, const Evidence *evidence);
/* From when on a packet can satisfy such a criterion. */
Nanos judgement_settles(const Judgement *judgement, const Evidence *evidence);
/* Whether a packet after the window still counts for it. */
bool judgement_takes_overtime(const Judgement *judgement, const Evidence *evidence);
/* The longest lag of its links. */
Nanos judgement_lag(const Judgement *judgement);
/* Sets `unclear` to a packet that it reads whose stream is unclear, or to NULL. */
void judgement_find_unclear(Judgement *judgement);
/* Takes one evidence's baseline, and judges that. */
void judgement_start_evidence(Judgement *judgement, Evidence *evidence, Nanos now);

/* The next time at which something may be decided without a packet. */
Nanos judgement_next_time(const Judgement *judgement);
/* All that came before `now` has been fed. */
void judgement_pass_time(Judgement *judgement, Nanos now);
/* The same, for something that came on the link at `at`. */
void judgement_reach(Judgement *judgement, int link, Nanos at);

/* judgement_stream, for the changes that are about damaged frames. */
void judgement_damage(Judgement *judgement, int link, uint32_t id, StreamChange change, Nanos at);
/* An input whose count must still show that no packet of it was damaged, before the criterion can pass; or NULL. */
const EvidenceInput *judgement_doubted_input(const Evidence *evidence);

/* The range in which a value must lie at `at`. Where what passes is no such range, it has no ends; or, for a
 * criterion that is unmet, it is the range in which the value must not lie. */
Bounds judgement_bounds(const Judgement *judgement, const Evidence *evidence, Nanos at);
/* Keeps each evidence's `worst` up to date, while they are fresh. */
void judgement_note_worst(Judgement *judgement, Nanos at);

/* For a guard. */
bool judgement_starts_in_force(const Judgement *judgement, const Evidence *evidence);
/* True if the packet is no evidence for it yet. Never so in a step. */
bool judgement_takes_as_baseline(const Judgement *judgement, Evidence *evidence, const CachedPacket *cached);
/* Puts in force the new values that the fresh evidence allows. */
void judgement_take_new_values(Judgement *judgement);
/* Whether it is in force, after evidence that satisfied it or not. Always so in a step. */
bool judgement_can_break(const Judgement *judgement, Evidence *evidence, bool satisfied);
