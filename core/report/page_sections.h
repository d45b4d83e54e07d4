/* The sections of the page. */
#pragma once

#include "report/format.h"
#include "report/page.h"
#include "report/page_markup.h"

#include <inttypes.h>

/* A result, a finding and a recorded value have the anchor rSEQUENCE, a step sINDEX, and a trend tNUMBER. */
typedef struct {
    Draft *out;
    RunSummary *summary;
    const Outliers *outliers;
    GHashTable *odd;      /* the sequence numbers of the attempts and the values that stand apart */
    GHashTable *shown;    /* the attempts that are written out */
    GArray *figures;      /* the trends that are */
    GHashTable *drawn;    /* for each TrendLine in those, its figure's number */
    size_t failure_plots; /* how many have been written */
} Page;

static inline bool page_is_odd(const Page *page, int64_t sequence)
{
    return g_hash_table_contains(page->odd, GSIZE_TO_POINTER(sequence));
}

/* These fill in what is written out, so that links can come before what they lead to. */
void page_choose_attempts(Page *page);
void page_choose_evidence(Page *page);
void page_choose_trends(Page *page);
bool page_shows_step(const Page *page, const StepSummary *step);
/* Where an alarm is best seen. */
Words page_alarm_anchor(const Page *page, const AlarmHistory *alarm);

/* The title, the outcome and what needs attention. */
void page_top(Page *page, const char *subject, const Concerns *concerns);
/* A `routine` one is not printed. */
void page_attempt(Page *page, const AttemptSummary *attempt, bool routine);
/* A row for each of a step's criteria or recorded parameters, with the range of its values in all that passed. */
void page_ranges(Page *page, const StepSummary *step);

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
