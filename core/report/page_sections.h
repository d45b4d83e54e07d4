/* The sections of the page. */
#pragma once

#include "report/format.h"
#include "report/mark.h"
#include "report/markup.h"
#include "report/page.h"

#include <inttypes.h>

typedef struct {
    Draft *out;
    RunSummary *summary;
    const GArray *outliers;
    GHashTable *odd;   /* run_summary_key of each attempt that stands apart */
    GHashTable *shown; /* the Attempts that are written out */
} Page;

const char *page_sign(Mark mark);
const char *page_word(Mark mark);
/* Writes the sign and the word. */
void page_badge(Draft *out, Mark mark);
/* Opens a table. Headings are separated by |, and one that starts with > stands to the right. */
void page_table(Draft *out, const char *style, const char *headings);

/* Fills in `shown`. */
void page_choose_attempts(Page *page);

void page_matrix(Page *page);
void page_satellites(Page *page);
void page_outliers(Page *page);
void page_steps(Page *page);
void page_proposals(Page *page);
void page_samples(Page *page);
void page_variables(Page *page);
void page_trends(Page *page);
void page_alarms(Page *page);
void page_links(Page *page);
void page_coverage(Page *page);
void page_actions(Page *page);
void page_log(Page *page);
void page_sources(Page *page);
