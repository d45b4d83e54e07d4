/* An instruction as one kind of satellite carries it out, with every name resolved. It lives as long as the Input. */
#pragma once

#include "campaign/campaign.h"
#include "judge/judgement.h"
#include "procedure/program.h"

typedef struct {
    JudgementSetup judgement; /* `safing` is the runner's to set */
    size_t limit_set;

    /* A send */
    const char *command; /* its name; for one that is spelled out, the row's name for it or its id */
    uint32_t id;
    Bytes data;
    const Encoded *encoded; /* NULL if it is spelled out */
    const char *failure;    /* NULL, or why `data` could not be made */
    PluginUse **transforms;
    size_t transform_count;
    const char **hazards; /* the hazardous commands that it is or spells out */
    size_t hazard_count;
    bool unconfigured;
    /* For one that is unconfigured. */
    const Command *definition; /* without its criteria; NULL if it is spelled out */
    Criteria common;           /* those of `*`, which join any that are learnt */
    const Packet **watch;      /* none stands for all */
    size_t watch_count;
} Step;

typedef struct {
    Input *input;
    Host *host;
    const Satellite *satellite;
    GPtrArray *unbound; /* see CriterionScope */
} StepScope;

/* Never NULL, though after a fault it is not fit to run. */
const Step *step_compile(const StepScope *scope, const Instruction *instruction);
/* Whether the instruction sends a command by its name alone, so that all such rows can share one Step. */
bool instruction_is_plain(const Instruction *instruction);

/* The data that goes to the adapter. If the step has transforms, it lies in `transformed`, which the caller frees. */
bool step_payload(const Step *step, GByteArray **transformed, Bytes *data, GError **error);
