/* Checks each satellite's steps, and keeps only a few forms of each, since satellites may differ in every one. The
 * others are compiled and dropped, unless step_fit vouches for them, and compiled again in the run. */
#pragma once

#include "procedure/step.h"

typedef struct StepForms StepForms;

/* What a satellite has in one row. */
typedef struct {
    uint8_t has_step : 1;
    uint8_t form : 2;
    uint8_t link : 5; /* that it sends on, or else is judged on */
} StepEntry;
G_STATIC_ASSERT(SATELLITE_MAX_LINKS <= 1 << 5);

/* Call campaign_verify before the first check. */
StepForms *forms_new(Input *input, Host *host, const Program *program);
void forms_free(StepForms *forms);

/* The checks stand between these two, and report their faults to the Input. */
void forms_start_satellite(StepForms *forms, const Satellite *satellite);
void forms_finish_satellite(StepForms *forms);
/* The criteria of a dictionary's command. */
void forms_check_command(StepForms *forms, const Command *command);
/* Gives a step that has the command, hazards and failure of this satellite's. It lasts until the next check. */
const Step *forms_check_row(StepForms *forms, int row, StepEntry *entry);

/* Reports a command that its link cannot carry. */
void forms_check_link(Input *input, const Satellite *satellite, const Step *step, Place place);

/* NULL for a form that is not kept. Form 0 of a row that was checked is always kept. */
const Step *forms_step(const StepForms *forms, int row, unsigned form);
