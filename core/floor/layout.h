/* What the service's pages share. */
#pragma once

#include "floor/request.h"

/* Starts the page anew, with its menu. HTML needs no closing tags after it. */
void layout_begin(Request *request, const char *title);
/* A text with its line breaks, which `markup` alone would lose. */
void layout_lines(Draft *out, const char *text);
/* Makes the reply a page that says why. It translates the format. */
void layout_refuse(Request *request, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Commits. If that fails, it refuses. */
bool layout_commit(Request *request);

/* Fields with a label. They start with what the request has under their name. A password's `type` is
 * "current-password" or "new-password". */
void layout_input(Request *request, const char *label, const char *name, const char *type, bool required);
void layout_suggest(Request *request, const char *label, const char *name, const Rows *suggestions);
/* `choices` ends with NULL. `blank` is the title of an empty choice before them, or NULL. */
void layout_select(Request *request, const char *label, const char *name, const char *blank,
                   const char *const *choices);
void layout_hidden(Request *request, const char *name, const char *value);

/* How many rows the pages before this one have. */
int64_t layout_skipped(const Request *request, int64_t rows_on_a_page);
void layout_pager(Request *request, bool has_more);
/* "2027-01-31 14:05:09". */
Words layout_time(Nanos at);
