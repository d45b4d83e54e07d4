/* Weighs all sightings of each command, on all satellites, and keeps the criteria that they agree on. It is pure. */
#pragma once

#include "dictionary/criterion_spec.h"
#include "judge/event.h"

/* Descriptions of an EVENT_PROPOSAL. */
#define PROPOSAL_COVERED "covered" /* a criterion of `*` asks for it already */
#define PROPOSAL_SLIGHT "slight"   /* it counts only if the parameter is not seen to move by itself */

typedef struct {
    CriterionSpec criterion; /* numbers have a decimal point */
    Nanos delay;             /* the longest that was seen */
    int seen;                /* how many times */
} Proposal;

/* What was learnt of one command. Satellites whose dictionaries define it apart have a lesson each. */
typedef struct {
    const char *command; /* one that is spelled out gets a name that no other command has */
    uint32_t id;
    Bytes data;
    bool spelled_out, hazardous;
    bool shares_name;
    int sent;
    GArray *satellites; /* int, rising */
    /* Set by lessons_conclude. */
    GArray *proposals; /* best first; there may be none */
    Nanos timeout;
} Lesson;

bool lesson_is_about(const Lesson *lesson, uint32_t id, Bytes data);

typedef struct Lessons Lessons;

Lessons *lessons_new(void);
void lessons_free(Lessons *lessons);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lessons, lessons_free)

/* Each takes a run's events in order, and ignores those that are not for it. Comparisons count only against proposals
 * that were taken before them, so with a whole record at hand, give all of it to the first and then to the second. */
void lessons_take_proposals(Lessons *lessons, const Event *event);
void lessons_take_comparisons(Lessons *lessons, const Event *event);

/* Each Lesson, in the order of first sending. */
const GPtrArray *lessons_all(const Lessons *lessons);
/* That of the satellite's last EVENT_OBSERVED, or NULL. */
Lesson *lessons_latest(const Lessons *lessons, int satellite);
void lessons_conclude(Lessons *lessons, Lesson *lesson);

/* "POWER.heater eq ON", "POWER.amps eq $amps ± 0.1", "EVENT.code eq 7 once". */
void proposal_append(GString *out, const CriterionSpec *criterion);
