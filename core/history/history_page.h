/* The sections of the history, which `satrun history` and the service both show. */
#pragma once

#include "history/sql.h"
#include "report/markup.h"

extern const char HISTORY_STYLE[];

typedef struct {
    Sql *sql;
    Draft *out;
    const char *folder; /* where the page is a file, as an absolute path; NULL in the service */
    /* Where the page is a file: for each run's id whose own report is missing or outdated, the name of a new one. */
    GHashTable *reports;
    const char *serial;  /* only this unit, or "" */
    const char *text;    /* only measurements with this in their name, or "" */
    int64_t skip, most;  /* of the units or measurements */
    int64_t most_values; /* for one measurement, the newest */
    bool more;           /* set if `most` left some out */
} HistoryPage;

void history_yield(HistoryPage *page);
void history_failures(HistoryPage *page);
void history_units(HistoryPage *page);
void history_requirements(HistoryPage *page);
void history_measurements(HistoryPage *page);

/* A keyword from the database, in the reader's language. */
const char *history_word(const char *keyword);
const char *history_step_name(const char *step);
/* For an outcome or a requirement's status. */
void history_badge(Draft *out, const char *word);
/* For a unit's part in one run, where a run that is not over has not failed yet. */
void history_unit_badge(Draft *out, const char *run_outcome, const char *unit_outcome);
/* Opens a link to a run's report, at the evidence with this `sequence` (run_findings.h) unless that is "". */
void history_open_link(const HistoryPage *page, const char *run, const char *folder, const char *sequence);
/* Whether the row with this index is among the `most`, of a query that asked for one more. */
bool history_has_room(HistoryPage *page, const Rows *rows, size_t index);
/* Adds a name to a list unless it is there, and gives its index. */
guint history_index_of(GPtrArray *names, const char *name);
const char *history_phase_name(const char *phase);
