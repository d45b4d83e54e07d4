/* The texts that the live state keeps. */
#include "control/live_state_private.h"
#include "control/message.h"

#define ELLIPSIS "…"

static bool is_inside_word(const char *at)
{
    return (*at & 0xC0) == 0x80 || g_ascii_isalnum(at[-1]) || strchr(".,+-", at[-1]);
}

void live_text_keep(char *to, size_t size, const char *text)
{
    size_t length = text ? strnlen(text, size) : 0;
    bool fits = length < size;
    if (!fits) {
        size_t most = length = size - sizeof ELLIPSIS;
        while (length && is_inside_word(text + length))
            length--;
        /* One long word is better cut than left out, and the ellipsis shows it. */
        if (length < most / 2)
            for (length = most; length && (text[length] & 0xC0) == 0x80;)
                length--;
    }
    if (length)
        memcpy(to, text, length);
    g_strlcpy(to + length, fits ? "" : ELLIPSIS, size - length);
}

void live_text_keep_reason(char **causes, Reason reason)
{
    /* Causes can be longer than their words, by their names. */
    char kept[4 * LIVE_STATE_LONGEST_REASON];
    KEEP(kept, reason.causes);
    g_free(*causes);
    *causes = *kept ? g_strdup(kept) : NULL;
}

json_t *live_text_reason_json(const char *causes)
{
    g_autofree char *whole = reason_words((Reason){causes});
    char kept[LIVE_STATE_LONGEST_REASON];
    KEEP(kept, whole);
    return message_new_text(kept);
}

void live_text_keep_label(StepLabel *label, const StepRef *step)
{
    KEEP(label->step, step->label);
    KEEP(label->subject, step->label ? step_ref_subject(step) : NULL);
    KEEP(label->arguments, step->arguments);
    KEEP(label->round, step->round);
}

json_t *live_text_label_json(const StepLabel *label, bool in_full)
{
    g_autofree char *text =
        g_strstrip(g_strjoin(" ", label->step, label->subject, in_full ? label->arguments : "", NULL));
    g_autofree char *in_round =
        in_full && *label->round ? g_strdup_printf(_("%s (round %s)"), text, label->round) : NULL;
    return message_new_text(in_round ? in_round : text);
}

bool live_text_same_label(const StepLabel *a, const StepLabel *b)
{
    return g_str_equal(a->step, b->step) && g_str_equal(a->subject, b->subject) &&
           g_str_equal(a->arguments, b->arguments) && g_str_equal(a->round, b->round);
}
