/* What the operator must say before a command may go out. */
#pragma once

#include "procedure/runner_private.h"

/* Asks what it must, and then begins the attempt at the present `send`. */
bool approval_begin_send(Runner *runner);
/* The same for a send that one operator has chosen to repeat. */
bool approval_begin_resend(Runner *runner);
