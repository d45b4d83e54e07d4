#include "report/outcome.h"

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->summary, g_free);
}

bool outcome_is_clean(const Outcome *outcome)
{
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (outcome->verdicts[verdict] && !verdict_is_clean(verdict))
            return false;
    }
    return !outcome->alarms && !outcome->cut_short;
}
