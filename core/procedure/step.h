/* An instruction as one kind of satellite carries it out, with every name resolved. It lives as long as the Input. */
#pragma once

#include "campaign/campaign.h"
#include "judge/judgement.h"
#include "procedure/step_values.h"

typedef struct {
    JudgementSetup judgement; /* `safing` is the runner's to set */
    size_t limit_set;
    const StepValues *values;    /* NULL unless it needs step_bind */
    Nanos delay;                 /* once it is bound, if the row's is computed */
    const char *criterion_fault; /* NULL, or why it cannot be judged as it should */
    bool faulty;

    /* A send */
    const char *command; /* its name; for one that is spelled out, the row's name for it or its id */
    uint32_t id;
    Bytes data;
    const Command *definition; /* NULL if it is spelled out, as are the next two. If unconfigured, without criteria. */
    const Encoded *encoded;
    const char *arguments; /* as values, once they are known */
    const char *failure;   /* NULL, or why `data` could not be made */
    PluginUse **transforms;
    size_t transform_count;
    const Command **hazards; /* the hazardous commands that it is or spells out */
    size_t hazard_count;
    bool unconfigured;
    /* For one that is unconfigured. */

    Criteria common;      /* those of `*`, which join any that are learnt */
    const Packet **watch; /* none stands for all */
    size_t watch_count;
} Step;

/* The dictionary's command that the step names, unless that is `command`. Otherwise NULL. */
static inline const char *step_other_name(const Step *step, const char *command)
{
    return step->definition && !g_str_equal(step->definition->name, command) ? step->definition->name : NULL;
}

typedef struct {
    Input *input;
    Host *host;
    const Satellite *satellite;
    GPtrArray *unbound; /* see CriterionScope */
    const Program *program;
    Input *files; /* that reads file(NAME); NULL for the campaign's */
} StepScope;

/* Never NULL, though after a fault it is not fit to run. */
const Step *step_compile(const StepScope *scope, const Instruction *instruction);
/* Whether the instruction sends a command by its name alone, so that all such rows can share one Step. */
bool instruction_is_plain(const Instruction *instruction);

/* Adds each hazardous Command that the step is or, once its data is known, spells out. */
void step_find_hazards(const Step *step, const Commands *commands, GPtrArray *found);

/* The data that goes to the adapter. If the step has transforms, it lies in `transformed`, which the caller frees. */
bool step_payload(const Step *step, GByteArray **transformed, Bytes *data, GError **error);
