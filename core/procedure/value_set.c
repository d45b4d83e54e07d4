/* A value is its number, if it has one, and then its text after a quote, if that says more: 5 'ON 1'ON 12'0012 */
#include "procedure/value_set.h"

#include <string.h>

/* Each change of a set goes into the record whole. */
enum { MOST_BYTES = 1024 };

/* `word` has both of its spaces. */
static void add_word(GString *set, const char *word)
{
    if (g_str_equal(set->str, VALUE_SET_ANY) || strstr(set->str, word))
        return;
    g_string_append(set, word + 1);
    if (set->len > MOST_BYTES || g_str_equal(word, VALUE_SET_ANY))
        g_string_assign(set, VALUE_SET_ANY);
}

void value_set_add(GString *set, Datum datum)
{
    char number[VALUE_NUMBER_SIZE] = "";
    g_autoptr(GPtrArray) scratch = scratch_new();
    if (value_is_number(datum.value)) {
        value_format_number(datum.value, number);
    } else if (datum.value.kind == VALUE_TEXT) {
        datum = datum_keep_as_typed(datum, scratch);
    } else {
        add_word(set, VALUE_SET_ANY);
        return;
    }
    bool has_text = datum.text && !(*number && g_str_equal(datum.text, number));
    const char *text = has_text ? scratch_own(scratch, g_uri_escape_string(datum.text, NULL, TRUE)) : "";
    add_word(set, scratch_own(scratch, g_strconcat(" ", number, has_text ? "'" : "", text, " ", NULL)));
}

/* With both of its spaces, or NULL at the end. */
static char *next_word(const char **next)
{
    const char *start = *next, *end = *start ? strchr(start + 1, ' ') : NULL;
    *next = end ? end : start;
    return end ? g_strndup(start, end + 1 - start) : NULL;
}

void value_set_join(GString *set, const char *other)
{
    for (char *word; (word = next_word(&other)); g_free(word))
        add_word(set, word);
}

bool value_set_has_several(const char *set)
{
    const char *after_first = strchr(set + 1, ' ');
    return g_str_equal(set, VALUE_SET_ANY) || (after_first && after_first[1]);
}

bool value_set_next(const char **next, Scratch *scratch, Datum *datum)
{
    g_autofree char *word = next_word(next);
    if (!word)
        return false;
    char *quote = strchr(g_strstrip(word), '\'');
    *datum = (Datum){.text = quote ? scratch_own(scratch, g_uri_unescape_string(quote + 1, NULL)) : NULL};
    if (quote)
        *quote = '\0';
    if (!value_parse(word, &datum->value) && datum->text)
        datum->value = value_text(datum->text, strlen(datum->text));
    return true;
}
