/* Tells whether corrected inputs would have sent the bytes that a run sent. */
#pragma once

#include "procedure/variables.h"

typedef struct CommandCheck CommandCheck;

/* For one satellite. `recorded` is the plan that the run had, or NULL if that can no longer be loaded. */
CommandCheck *command_check_new(const Plan *corrected, const Plan *recorded, const char *satellite);
void command_check_free(CommandCheck *check);

/* Give it the satellite's variables and intents in the record's order. `kept_for` is as in VariableView. */
void command_check_take_variable(CommandCheck *check, const Assignment *assignment);
bool command_check_would_send(CommandCheck *check, const Intent *intent, int64_t kept_for);
