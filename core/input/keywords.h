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
/* Whether a header plainly stands over notes, as "Remarks", "Note 2" and "备注" do. */
bool keyword_is_note(const char *header);
/* Whether the name of a column is also what people write over their notes. */
bool keyword_may_be_note(const char *header);
/* The method, "eq" to "le", that the whole text stands for as a sign such as >= or a word such as 不小于. Else NULL. */
const char *keyword_comparison(const char *text);
/* The same for the longest one that the text starts with. Sets `rest` to what follows it. */
const char *keyword_comparison_at(const char *text, const char **rest);
