/* What a report marks a thing with: a verdict, or one of those below. */
#pragma once

#include "event/terms.h"

typedef int Mark;
enum { MARK_ALARM = VERDICT_COUNT, MARK_WARNING, MARK_ODD, MARK_RETRIED, MARK_COUNT };

/* Also its class in the page. */
static inline const char *mark_name(Mark mark)
{
    static const char *const NAMES[MARK_COUNT] = {[MARK_ALARM] = N_("alarm"),
                                                  [MARK_WARNING] = N_("warning"),
                                                  [MARK_ODD] = N_("odd"),
                                                  [MARK_RETRIED] = N_("retried")};
    return mark < VERDICT_COUNT ? VERDICT_NAMES[mark] : NAMES[mark];
}
