/* Weighs all sightings of each command, on all satellites, and keeps the criteria that they agree on. It is pure. */
#pragma once

#include "dictionary/criterion_spec.h"
#include "event/event.h"

/* One sending of a command. */
typedef struct {
    int satellite;
    int64_t attempt;
} Sending;

typedef struct {
    CriterionSpec criterion; /* numbers have a decimal point */
    Nanos delay;             /* the longest that was seen */
    int seen;                /* how many times */
    int held;                /* those, and the times when it was so from the start */
    const GArray *evidence;  /* Sending: for each satellite, the first where it held */
} Proposal;

/* What was learnt of one command. Satellites whose dictionaries define it apart have one each. */
typedef struct {
    const char *command; /* one that is spelled out gets a name that no other command has */
    uint32_t id;
    Bytes data;
    bool spelled_out, hazardous;
    bool shares_name;
    int sent;
    GArray *satellites; /* int, rising */
    GArray *sendings;   /* Sending: the first on each of them */
    /* Set by proposals_conclude. */
    GArray *proposals; /* best first; there may be none */
    GArray *doubtful;  /* Proposal: what held too seldom to be proposed, best first */
    Nanos timeout;
} ProposedCommand;

bool proposed_command_is(const ProposedCommand *command, uint32_t id, Bytes data);

typedef struct Proposals Proposals;

Proposals *proposals_new(void);
void proposals_free(Proposals *proposals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proposals, proposals_free)

/* Each takes a run's events in order, and ignores those that are not for it. Comparisons count only against proposals
 * that were taken before them, so with a whole record at hand, give all of it to the first and then to the second. */
void proposals_take(Proposals *proposals, const Event *event);
void proposals_take_comparisons(Proposals *proposals, const Event *event);

/* Each ProposedCommand, in the order of first sending. */
const GPtrArray *proposals_commands(const Proposals *proposals);
/* That of the satellite's last EVENT_OBSERVED, or NULL. */
ProposedCommand *proposals_latest(const Proposals *proposals, int satellite);
void proposals_conclude(Proposals *proposals, ProposedCommand *command);

/* The satellite's sending among these, or NULL. */
const Sending *sending_on(const GArray *sendings, int satellite);

/* "POWER.heater eq ON", "POWER.amps eq $amps ± 0.1", "EVENT.code eq 7 once". */
void proposal_append(GString *out, const CriterionSpec *criterion);
