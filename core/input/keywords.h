/* Chinese headers and keywords. The table and keyword readers apply them, so other code sees English only. */
#pragma once

#include "codec/basics.h"

typedef struct {
    const char *english;
    const char *chinese; /* one or more words, separated by spaces */
} Keyword;

/* Ends with a NULL entry. */
extern const Keyword KEYWORDS[];

/* Whether `text` is `english` in any letter case, with spaces or hyphens for underscores, or Chinese for it. */
bool keyword_matches(const char *text, const char *english);
