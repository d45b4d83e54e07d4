/* A workbook's string: plain, or in runs with their own fonts, and perhaps with a pronunciation that is no part of it.
 */
#pragma once

#include "input/workbook.h"

typedef struct {
    GString *text;
    size_t run_start;
    bool in_pronunciation, run_is_struck, struck;
} RichText;

/* For each element inside the string. */
void rich_text_start(RichText *rich, XmlElement *element);
void rich_text_end(RichText *rich, const char *name);
/* Keeps the text so far in `texts`, with escapes such as _x000D_ undone, and starts anew. */
SheetValue rich_text_take(RichText *rich, GStringChunk *texts);
