#include "codec/said.h"

#include <string.h>

/* Longer texts are data. The search for a message's values is bounded too. */
enum { MOST_VALUES = 9, LONGEST_TEXT = 1000, MOST_STEPS = 2000 };
/* A message such as "%s and %s" would fit too much. */
enum { LEAST_FIXED = 6 };

typedef struct {
    struct {
        const char *start, *end;
    } values[MOST_VALUES];
    int count, steps;
    size_t fixed; /* how many bytes are the message's own; a number counts as one */
} Fit;

/* The last letter of the conversion that starts at `mark`. */
static const char *conversion_end(const char *mark)
{
    return mark + 1 + strcspn(mark + 1, "sdiuxXcfge%");
}

static bool fits(const char *format, const char *text, Fit *fit, int count, size_t fixed)
{
    for (; *format && (*format != '%' || format[1] == '%'); format += 1 + (*format == '%'), fixed++)
        if (*format != *text++)
            return false;
    if (!*format) {
        fit->count = count;
        fit->fixed = fixed;
        return !*text;
    }
    const char *kind = conversion_end(format);
    if (count == MOST_VALUES || !*kind)
        return false;
    bool is_number = *kind != 's' && *kind != 'c';
    const char *last = text + (is_number ? strspn(text, "0123456789+-.abcdefABCDEFin") : strlen(text));
    for (const char *end = text + is_number; end <= last && fit->steps < MOST_STEPS; end++) {
        if (kind[1] != '%' && kind[1] != *end)
            continue;
        fit->steps++;
        fit->values[count].start = text;
        fit->values[count].end = end;
        if (fits(kind + 1, end, fit, count + 1, fixed + is_number))
            return true;
    }
    return false;
}

static void append_part(GString *out, const char *start, const char *end)
{
    g_autofree char *part = g_strndup(start, (size_t)(end - start));
    said_append(out, part);
}

static void append_filled(GString *out, const char *format, const Fit *fit)
{
    int next = 0;
    for (const char *mark; (mark = strchr(format, '%')); format = conversion_end(mark) + 1) {
        g_string_append_len(out, format, mark - format);
        if (mark[1] == '%') {
            g_string_append_c(out, '%');
            continue;
        }
        int index = mark[2] == '$' ? mark[1] - '1' : next++;
        const char *start = fit->values[index].start, *end = fit->values[index].end;
        /* What stands in quotes is a user's own text. */
        if (strchr("'`\"", start[-1]) && *end == start[-1])
            g_string_append_len(out, start, end - start);
        else
            append_part(out, start, end);
    }
    g_string_append(out, format);
}

/* Of the messages that fit, the one that explains most of the text. */
static bool append_message(GString *out, const char *text)
{
    Fit best = {.fixed = LEAST_FIXED - 1};
    const char *format, *translation, *chosen = NULL;
    for (size_t i = 0; language_message(i, &format, &translation); i++) {
        Fit fit;
        fit.steps = 0;
        if (fits(format, text, &fit, 0, 0) && fit.fixed > best.fixed) {
            best = fit;
            chosen = translation;
        }
    }
    if (chosen)
        append_filled(out, chosen, &best);
    return chosen;
}

void said_append(GString *out, const char *english)
{
    /* A single word may be a name. */
    if (language_now() == LANGUAGE_ENGLISH || !strchr(english, ' ') || strlen(english) > LONGEST_TEXT) {
        g_string_append(out, english);
        return;
    }
    /* The leading space lets append_filled look before any value. */
    g_autofree char *padded = g_strconcat(" ", english, NULL);
    const char *text = padded + 1, *joint = text;
    if (append_message(out, text))
        return;
    while ((joint = strpbrk(joint, ":;,")) && joint[1] != ' ')
        joint++;
    if (!joint) {
        g_string_append(out, text);
        return;
    }
    append_part(out, text, joint);
    if (!append_message(out, joint))
        said_append(g_string_append_len(out, joint, 2), joint + 2);
}

char *said_translated(const char *english)
{
    GString *out = g_string_new(NULL);
    said_append(out, english);
    return g_string_free(out, FALSE);
}
