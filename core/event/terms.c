#include "event/terms.h"

#include <string.h>

#define ROW_ACTIONS \
    "send", "check", "wait", "if", "guard", "record", "prompt", "unguard", "limits", "sync", "lock", "unlock", \
        "repeat", "end", "else", "call", "cleanup", "case", "break", "for", "return", "input", "set", "note", "ask", \
        "fail", "and"

const char *const VERDICT_NAMES[] = {N_("pass"),  N_("unproven"), N_("unjudged"), N_("fail"),
                                     N_("error"), N_("not_run"),  N_("skipped"),  NULL};
const char *const DELIVERY_NAMES[] = {"not_sent", "sent", "accepted", "refused", "unknown", NULL};
const char *const ROW_ACTION_NAMES[] = {ROW_ACTIONS, NULL};
const char *const ACTION_NAMES[] = {ROW_ACTIONS, "end", "run", NULL};
const char *const METHOD_NAMES[] = {"eq",  "ne",      "gt",      "ge",      "lt",        "le",   "between", "inc",
                                    "dec", "inc_min", "dec_min", "changed", "unchanged", "none", NULL};
const char *const WHEN_NAMES[] = {"after", "once", "always", "never", "before", NULL};
const char *const TRUTH_NAMES[] = {"unknown", "unmet", "met", NULL};
const char *const PACKET_ROLE_NAMES[] = {"baseline", "deciding", NULL};
const char *const CHANGE_NAMES[] = {[CHANGE_CHANGED] = N_("changed"),
                                    [CHANGE_SAME] = N_("same"),
                                    [CHANGE_CLOCK] = N_("runs by itself"),
                                    [CHANGE_DRIFT] = N_("drift"),
                                    [CHANGE_NOISE] = N_("noise"),
                                    [CHANGE_RESTLESS] = N_("changes by itself"),
                                    [CHANGE_UNSETTLED] = N_("did not settle"),
                                    [CHANGE_NO_EVENT] = N_("no new event"),
                                    [CHANGE_DETAIL] = N_("a header or a detail of the event"),
                                    [CHANGE_TOO_FEW] = N_("too few packets"),
                                    [CHANGE_SURPLUS] = N_("changed, but others tell more"),
                                    [CHANGE_NOT_LISTED] = N_("not listed"),
                                    NULL};
const char *const WEIGHT_NAMES[] = {"full", "covered", "slight", NULL};
const char *const LEVEL_NAMES[] = {"cleared", "warning", "alarm", NULL};
const char *const SOURCE_NAMES[] = {"limit",   "stale",  "delay",  "step",   "sample", "link",
                                    "capture", "record", "worker", "plugin", "safing", NULL};
const char *const COUNTER_NAMES[] = {[COUNTER_PACKETS] = N_("packets"),
                                     [COUNTER_COMMANDS] = N_("commands"),
                                     [COUNTER_CONNECTIONS] = N_("connections"),
                                     [COUNTER_DROPPED] = N_("dropped by the kernel"),
                                     [COUNTER_JUNK_BYTES] = N_("junk bytes"),
                                     [COUNTER_STRAY_FRAMES] = N_("stray frames"),
                                     [COUNTER_LATE_COPIES] = N_("late copies"),
                                     [COUNTER_INCOMPLETE] = N_("incomplete messages"),
                                     [COUNTER_OTHER_STREAMS] = N_("packets of other streams"),
                                     NULL};
const char *const QUESTION_NAMES[] = {"hazardous", "unconfigured", "prompt",       "pause",         "proposal", "doubt",
                                      "reboot",    "value",        "first_person", "second_person", NULL};
const char *const CHOICE_NAMES[] = {"withdrawn", "yes",   "no",    "judge",  "resend",   "command",
                                    "value",     "skip",  "send",  "review", "continue", "cleanup",
                                    "accept",    "later", "quiet", "abort",  NULL};
const char *const ORDER_NAMES[] = {"answer",      "pause", "step",    "continue", "abort",
                                   "acknowledge", "watch", "unwatch", "proceed",  NULL};
const char *const LOCK_NAMES[] = {"wanted", "held", "released", NULL};
const char *const ENDING_NAMES[] = {"complete", "stopped", "not safe", NULL};
const char *const ACTIVITY_NAMES[] = {[ACTIVITY_STARTING] = "starting",
                                      [ACTIVITY_CONNECTING] = "connecting",
                                      [ACTIVITY_ARMING_GUARDS] = "arming guards",
                                      [ACTIVITY_SETTLING] = "settling",
                                      [ACTIVITY_AWAITING_TELEMETRY] = "awaiting telemetry",
                                      [ACTIVITY_AWAITING_LOCK] = "awaiting lock",
                                      [ACTIVITY_AWAITING_SYNC] = "awaiting sync",
                                      [ACTIVITY_JUDGING] = "judging",
                                      [ACTIVITY_OBSERVING] = "observing",
                                      [ACTIVITY_WAITING] = "waiting",
                                      [ACTIVITY_PAUSED] = "paused",
                                      [ACTIVITY_ASKING] = "asking",
                                      [ACTIVITY_WATCHING] = "watching",
                                      NULL};

int term_find(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

char *term_set_text(const char *const *names, unsigned set)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; names[i]; i++)
        if (set >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? "|" : "", names[i]);
    return g_string_free(text, FALSE);
}

unsigned term_set_read(const char *const *names, const char *text)
{
    g_auto(GStrv) members = g_strsplit(text ? text : "", "|", -1);
    unsigned set = 0;
    for (int i = 0; names[i]; i++)
        set |= (unsigned)g_strv_contains((const char *const *)members, names[i]) << i;
    return set;
}

int verdict_gravity(Verdict verdict)
{
    static const int GRAVITY[VERDICT_COUNT] = {
        [VERDICT_PASS] = 1,    [VERDICT_UNJUDGED] = 2, [VERDICT_UNPROVEN] = 3, [VERDICT_NOT_RUN] = 4,
        [VERDICT_SKIPPED] = 5, [VERDICT_ERROR] = 6,    [VERDICT_FAIL] = 7,
    };
    return GRAVITY[verdict];
}
