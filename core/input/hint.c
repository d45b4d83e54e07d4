/* Finds the name nearest to a misspelt one. */
#include "input/input_private.h"

#include <string.h>

enum { HINT_LONGEST_NAME = 120 };

Hint hint_start(Input *input, const char *wrong)
{
    size_t length = strlen(wrong);
    /* `distance` is the one to beat. A Chinese character is three bytes. */
    size_t allowed = CLAMP(length / 3, g_str_is_ascii(wrong) || length < 6 ? 1 : 3, 4);
    return (Hint){.input = input_whole(input), .wrong = wrong, .length = length, .distance = allowed + 1};
}

/* Edits, a swap of neighbours being one and letter case none. Gives up once it cannot beat the best so far. */
static size_t hint_distance(Hint *hint, const char *name, size_t length)
{
    unsigned rows[3][HINT_LONGEST_NAME + 1];
    unsigned *older = rows[0], *above = rows[1], *row = rows[2];
    const char *wrong = hint->wrong;
    for (size_t j = 0; j <= length; j++)
        above[j] = j;
    for (size_t i = 1; i <= hint->length; i++) {
        unsigned least = row[0] = i;
        for (size_t j = 1; j <= length; j++) {
            bool differs = g_ascii_tolower(wrong[i - 1]) != g_ascii_tolower(name[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differs);
            if (i > 1 && j > 1 && wrong[i - 1] == name[j - 2] && wrong[i - 2] == name[j - 1])
                row[j] = MIN(row[j], older[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        hint->input->hint_allowance -= (int64_t)length;
        if (least >= hint->distance)
            return least;
        unsigned *spare = older;
        older = above;
        above = row;
        row = spare;
    }
    return above[length];
}

bool hint_offer(Hint *hint, const char *name)
{
    size_t length = strlen(name);
    size_t gap = MAX(length, hint->length) - MIN(length, hint->length);
    if (length <= HINT_LONGEST_NAME && gap < hint->distance) {
        size_t distance = hint_distance(hint, name, length);
        if (distance < hint->distance && distance < MAX(length, hint->length)) {
            hint->best = name;
            hint->distance = distance;
        }
    }
    /* A short list, such as a file's columns, is searched even when the allowance is gone. */
    hint->input->hint_allowance -= 4;
    return hint->input->hint_allowance > 0 || ++hint->offers < 32;
}

const char *hint_text(const Hint *hint)
{
    if (!hint->best)
        return "";
    g_autofree char *text = g_strdup_printf(_("; did you mean '%s'?"), hint->best);
    return input_intern(hint->input, text);
}

const char *hint_among_keys(Input *input, const char *wrong, GHashTable *names)
{
    Hint hint = hint_start(input, wrong);
    GHashTableIter each;
    void *name = NULL;
    g_hash_table_iter_init(&each, names);
    while (g_hash_table_iter_next(&each, &name, NULL) && hint_offer(&hint, name)) {
    }
    return hint_text(&hint);
}

const char *hint_among_words(Input *input, const char *wrong, const char *const *words)
{
    Hint hint = hint_start(input, wrong);
    while (*words && hint_offer(&hint, *words))
        words++;
    return hint_text(&hint);
}
