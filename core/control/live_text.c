/* The texts that the live state keeps. */
#include "control/live_state_private.h"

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

void live_text_keep_reason(char **words, Reason reason)
{
    g_autofree char *whole = reason_words(reason);
    char kept[LIVE_STATE_LONGEST_REASON];
    KEEP(kept, whole);
    g_free(*words);
    *words = g_strdup(kept);
}

void live_text_keep_label(StepLabel *label, const StepRef *step)
{
    KEEP(label->step, step->label);
    KEEP(label->subject, step->label ? step_ref_subject(step) : NULL);
    KEEP(label->arguments, step->arguments);
    KEEP(label->round, step->round);
}

char *live_text_label(const StepLabel *label, bool in_full)
{
    GString *text = g_string_new(label->step);
    g_string_append(text, " ");
    g_string_append(text, label->subject);
    if (in_full && *label->arguments)
        g_string_append_printf(text, " %s", label->arguments);
    if (in_full && *label->round)
        g_string_append_printf(text, " (round %s)", label->round);
    return g_strstrip(g_string_free(text, FALSE));
}
