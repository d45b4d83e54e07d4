/* The markup that satrun's pages share. */
#pragma once

#include "report/mark.h"
#include "report/markup.h"

/* All up to and with `<body>`: the page can load nothing and run nothing. */
void page_head(Draft *out, const char *title);
const char *page_sign(Mark mark);
/* Writes the sign and the word. */
void page_badge(Draft *out, Mark mark);
/* The same for a number of them: "3 pass". Nothing for none. */
void page_count_badge(Draft *out, Mark mark, int64_t count);
/* Opens a table. Headings are separated by |, and one that starts with > stands to the right. The style `stack` wraps
 * each row on a phone, and so needs cells that speak for themselves. */
void page_table(Draft *out, const char *style, const char *headings);
/* Tells the reader of a printed page that `count` things of the class `routine` are left out, if any are.
 * `counted` says so in words: "3 values". */
void page_unprinted(Draft *out, int64_t count, const char *counted);
