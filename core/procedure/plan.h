/* A procedure, checked and compiled for each satellite of a campaign. */
#pragma once

#include "procedure/settings.h"
#include "procedure/step.h"

typedef struct Plan Plan;

/* A command that needs the operator's yes, or an option in its place. */
typedef struct {
    const char *command;     /* the name that --allow takes */
    Place place;             /* the first row that sends it */
    bool hazardous;          /* otherwise it is unconfigured, and --learn stands for the yes */
    bool in_cleanup;         /* so it must be settled before the run starts */
    bool needs_two;          /* people, for whom no option stands */
    const char *description; /* the command's, or NULL */
    const char *spelt_by;    /* NULL, or the other command whose bytes the row sends */
} Approval;

/* Reads the procedure at `path` and the files that it calls. Faults go to `input`, and a plan with faults must not run.
 * With a NULL path the plan has no steps, and every criterion in the command dictionaries is checked all the same.
 * It ends with host_verify. The campaign and the input must outlive the plan. */
Plan *plan_load(Input *input, const Campaign *campaign, const char *path);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

const Approval *plan_approvals(const Plan *plan, size_t *count);
/* Whether values that the row may have make it need this approval. Its own step tells of the others. */
bool plan_values_need(const Plan *plan, int row, const Approval *approval);
/* Whether the row is a `prompt`, or an `ask` that --set does not answer. */
bool plan_needs_answer(const Plan *plan, const Instruction *instruction);
/* The first such row, which an unattended run cannot get past, or NULL. */
const Instruction *plan_first_question(const Plan *plan);

const Settings *plan_settings(const Plan *plan);

const Program *plan_program(const Plan *plan);
/* False for a row that the satellite with this index does not have, or that needs no dictionary. */
bool plan_has_step(const Plan *plan, size_t satellite, int row);
/* NULL also for a step that the plan has checked but not kept. satellite_steps.h gives every step. */
const Step *plan_shared_step(const Plan *plan, size_t satellite, int row);

/* What events say of a step, which needs no compiling. */
typedef struct {
    const char *command;     /* NULL unless it is a send */
    const char *description; /* the dictionary's, or "" */
    const char *link;        /* that it sends on, or else is judged on; NULL without a step */
} StepOutline;

StepOutline plan_outline(const Plan *plan, size_t satellite, int row);
/* NULL, or the failure of one of this satellite's steps. Its cleanup may be among them, so it must not begin. */
const char *plan_failure(const Plan *plan, size_t satellite);
const Campaign *plan_campaign(const Plan *plan);
