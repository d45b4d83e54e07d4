#include "event/reason.h"

#include "codec/said.h"

#include <string.h>

#define JOINT "{*}"

static const struct {
    const char *name, *sentence;
    size_t length;
} CAUSES[] = {
#define CAUSE(name, sentence) {#name, sentence, sizeof #name - 1},
#include "event/causes.h"
#undef CAUSE
};

const char REASON_END[] = "";

static size_t count_values(Cause cause)
{
    size_t count = 0;
    for (const char *at = CAUSES[cause].sentence; (at = strchr(at, '{')); at++)
        count += at[1] != '*';
    return count;
}

static void append_escaped(GString *out, const char *value)
{
    for (size_t plain; value[plain = strcspn(value, "\t\n\\")]; value += plain + 1) {
        g_string_append_c(g_string_append_len(out, value, (gssize)plain), '\\');
        g_string_append_c(out, value[plain] == '\t' ? 't' : value[plain] == '\n' ? 'n' : '\\');
    }
    g_string_append(out, value);
}

GString *reason_add_values(GString *out, Cause cause, ...)
{
    out = out ? out : g_string_new(NULL);
    if (out->len)
        g_string_append_c(out, '\n');
    g_string_append_len(out, CAUSES[cause].name, (gssize)CAUSES[cause].length);
    va_list values;
    va_start(values, cause);
    size_t count = 0;
    for (const char *value; (value = va_arg(values, const char *)) != REASON_END; count++)
        append_escaped(g_string_append_c(out, '\t'), value ? value : "");
    va_end(values);
    g_assert(count == count_values(cause));
    return out;
}

GString *reason_append(GString *out, Reason other)
{
    out = out ? out : g_string_new(NULL);
    if (out->len && other.causes)
        g_string_append_c(out, '\n');
    return other.causes ? g_string_append(out, other.causes) : out;
}

Cause reason_cause(Reason reason)
{
    size_t length = reason.causes ? strcspn(reason.causes, "\t\n") : 0;
    Cause cause = length ? 0 : CAUSE_NONE;
    while (cause < CAUSE_NONE &&
           (CAUSES[cause].length != length || memcmp(CAUSES[cause].name, reason.causes, length) != 0))
        cause++;
    return cause;
}

const char *reason_cause_name(Reason reason)
{
    Cause cause = reason_cause(reason);
    return cause == CAUSE_NONE ? NULL : CAUSES[cause].name;
}

/* `at` is the tab before the value, or the end of its line. */
static void append_value(GString *out, const char *at)
{
    at += *at == '\t';
    for (;;) {
        size_t plain = strcspn(at, "\t\n\\");
        g_string_append_len(out, at, (gssize)plain);
        at += plain;
        if (*at != '\\' || !at[1])
            return;
        g_string_append_c(out, at[1] == 't' ? '\t' : at[1] == 'n' ? '\n' : at[1]);
        at += 2;
    }
}

/* The values stand in the order of the English sentence. A translation may name them in another. */
static const char *find_value(const char *english, const char *slot, const char *values)
{
    size_t length = strcspn(slot, "}") + 1;
    for (const char *at = english; (at = strchr(at, '{')) && strncmp(at, slot, length) != 0; at++)
        if (at[1] != '*') {
            values += *values == '\t';
            values += strcspn(values, "\t\n");
        }
    return values;
}

/* Most values are names, numbers and users' texts, and stay as they are. */
static void translate_value(GString *out, size_t start, const char *slot)
{
    g_autofree char *value = g_strdup(out->str + start);
    if (g_str_has_prefix(slot, "{verdict}"))
        g_string_append(g_string_truncate(out, start), translate(value));
    else if (g_str_has_prefix(slot, "{why}"))
        said_append(g_string_truncate(out, start), value);
}

static void append_sentence(GString *out, const char *english, const char *values)
{
    const char *sentence = translate(english);
    for (const char *slot; (slot = strchr(sentence, '{')); sentence = strchr(slot, '}') + 1) {
        g_string_append_len(out, sentence, slot - sentence);
        size_t start = out->len;
        if (slot[1] != '*')
            append_value(out, find_value(english, slot, values));
        if (language_now() != LANGUAGE_ENGLISH)
            translate_value(out, start, slot);
    }
    g_string_append(out, sentence);
}

void reason_append_words(GString *out, Reason reason)
{
    bool joined = true;
    for (const char *line = reason.causes; line; line = (line = strchr(line, '\n')) ? line + 1 : NULL) {
        Cause cause = reason_cause((Reason){line});
        /* A record can be edited, and its text is better shown than dropped. */
        const char *sentence = cause == CAUSE_NONE ? "{name} {value}" : CAUSES[cause].sentence;
        if (!joined && !g_str_has_prefix(sentence, JOINT))
            g_string_append(out, language_now() == LANGUAGE_CHINESE ? "。" : ". ");
        append_sentence(out, sentence, cause == CAUSE_NONE ? line : line + CAUSES[cause].length);
        joined = g_str_has_suffix(sentence, JOINT);
    }
}

char *reason_words(Reason reason)
{
    GString *words = g_string_new(NULL);
    reason_append_words(words, reason);
    return g_string_free(words, FALSE);
}
