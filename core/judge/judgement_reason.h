/* A finished judgement's reason: enough for an engineer to act on without opening anything else. */
#pragma once

#include "judge/judgement_private.h"

void judgement_add_reason(GString *out, const Judgement *judgement);
/* The value of its first input that the criterion was judged by, or NULL. */
const KeptReading *evidence_shown(const Evidence *evidence);
/* What the criterion judged at that reading, which may be NULL; and the same as text that the caller frees, or NULL. */
Value evidence_value(const Evidence *evidence, const KeptReading *kept);
char *evidence_describe(const Evidence *evidence, const KeptReading *kept);
