#include "control/keywords.h"

/* Marks a text for translate_in. */
#define NC_(context, text) text

static const char *const KEYWORDS[] = {
    /* Verdicts */
    NC_("keyword", "pass"),
    NC_("keyword", "unproven"),
    NC_("keyword", "unjudged"),
    NC_("keyword", "fail"),
    NC_("keyword", "error"),
    NC_("keyword", "not_run"),
    NC_("keyword", "skipped"),
    /* Alarms and limits */
    NC_("keyword", "cleared"),
    NC_("keyword", "warning"),
    NC_("keyword", "alarm"),
    NC_("keyword", "ok"),
    NC_("keyword", "stale"),
    NC_("keyword", "none"),
    NC_("keyword", "(others)"),
    /* Choices and orders */
    NC_("keyword", "withdrawn"),
    NC_("keyword", "yes"),
    NC_("keyword", "no"),
    NC_("keyword", "judge"),
    NC_("keyword", "resend"),
    NC_("keyword", "command"),
    NC_("keyword", "value"),
    NC_("keyword", "skip"),
    NC_("keyword", "send"),
    NC_("keyword", "review"),
    NC_("keyword", "continue"),
    NC_("keyword", "cleanup"),
    NC_("keyword", "accept"),
    NC_("keyword", "later"),
    NC_("keyword", "quiet"),
    NC_("keyword", "abort"),
    NC_("keyword", "pause"),
    NC_("keyword", "step"),
    NC_("keyword", "acknowledge"),
    NC_("keyword", "all"),
    /* States */
    NC_("keyword", "complete"),
    NC_("keyword", "stopped"),
    NC_("keyword", "not safe"),
    NC_("keyword", "starting"),
    NC_("keyword", "connecting"),
    NC_("keyword", "arming guards"),
    NC_("keyword", "settling"),
    NC_("keyword", "awaiting telemetry"),
    NC_("keyword", "awaiting lock"),
    NC_("keyword", "awaiting sync"),
    NC_("keyword", "judging"),
    NC_("keyword", "observing"),
    NC_("keyword", "waiting"),
    NC_("keyword", "paused"),
    NC_("keyword", "asking"),
    NC_("keyword", "watching"),
};

json_t *keywords_json(void)
{
    json_t *words = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(KEYWORDS); i++)
        json_object_set_new(words, KEYWORDS[i], json_string(keyword_words(KEYWORDS[i])));
    return words;
}
