#include "report/report.h"

#include "report/format.h"
#include "report/page.h"
#include "report/page_equipment.h"
#include "report/proposals_output.h"
#include "report/tables.h"

enum { MOST_IN_SUMMARY = 8 };

/* `page` is NULL if it could not be written. */
static char *summarise(const RunSummary *summary, const Concerns *concerns, const char *page)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) unsafe = g_strsplit(summary->unsafe ? summary->unsafe : "", "\n", -1);
    for (char **line = unsafe; *line; line++)
        words_append_line(out, "%s", *line);
    guint shown = MIN(concerns->concerns->len, MOST_IN_SUMMARY);
    for (guint i = 0; i < shown; i++) {
        const Concern *concern = &g_array_index(concerns->concerns, Concern, i);
        words_append_line(out, "  %-8s %s%s%s: %s", mark_name(concern->mark), concern->who, *concern->who ? ", " : "",
                          concern->subject, concern->text ? concern->text : "");
    }
    if (concerns->total > shown)
        words_append_line(out, "  and %s more in the report", words_count(concerns->total - shown).text);
    if (summary->shortfall)
        words_append_line(out, "Cut short. %s", summary->shortfall);
    g_autofree char *overdue = page_overdue_equipment(summary);
    if (overdue)
        words_append_line(out, "%s", overdue);
    g_autofree char *counts = concerns_counts(&summary->outcome);
    words_append_line(
        out, "%s: %s (%s, %s%s)", concerns_headline(summary), counts,
        words_counted(summary->satellite_count, summary->facts->simulated ? "simulated satellite" : "satellite").text,
        words_span(summary->end - summary->start).text, summary->facts->rejudged_from ? ", re-judged" : "");
    if (summary->proposals)
        words_append_line(out, "Commands without criteria were observed: 'satrun learn' shows what is proposed.");
    const char *digest = record_digest(summary->record);
    if (digest)
        words_append_line(out, "Digest: %s", digest);
    else
        words_append_line(out, "Not sealed: a change to this record would not show.");
    if (page)
        words_append_line(out, "Report: %s", page);
    return g_string_free(out, FALSE);
}

char *report_page_path(const char *folder, const char *satellite)
{
    if (!satellite)
        return g_build_filename(folder, REPORT_PAGE, NULL);
    g_autofree char *escaped = g_uri_escape_string(satellite, NULL, TRUE);
    g_autofree char *name = g_strconcat("report-", escaped, ".html", NULL);
    return g_build_filename(folder, name, NULL);
}

static bool choose_satellite(const Record *record, const char *id, int *only, GError **error)
{
    *only = id ? record_find_satellite(record, id) : NO_SATELLITE;
    return !id || (*only != NO_SATELLITE && !record_facts(record)->satellites[*only].left_out) ||
           fail(error, "satellite '%s' took no part in this run", id);
}

static void keep_own(GArray *outliers, int satellite)
{
    for (guint i = outliers->len; i-- > 0;) {
        if (g_array_index(outliers, Outlier, i).satellite != satellite)
            g_array_remove_index(outliers, i);
    }
}

bool report_write(const char *folder, const char *satellite, Outcome *outcome, GError **error)
{
    g_autoptr(Record) record = record_open(folder, error);
    return record && report_write_from(record, folder, satellite, outcome, error);
}

bool report_write_from(Record *record, const char *folder, const char *satellite, Outcome *outcome, GError **error)
{
    int only;
    if (!choose_satellite(record, satellite, &only, error))
        return false;
    g_autoptr(RunSummary) summary = run_summary_read(record, NO_SATELLITE, error);
    if (!summary)
        return false;
    /* One satellite's page still says where it stood apart from the others. */
    g_autoptr(GArray) outliers = outliers_find(summary);
    if (satellite) {
        keep_own(outliers, only);
        run_summary_free(summary);
        if (!(summary = run_summary_read(record, only, error)))
            return false;
    }
    g_auto(Concerns) concerns = concerns_gather(summary, outliers);
    g_autofree char *page = report_page_path(folder, satellite);
    bool written = (satellite || (tables_write(summary, folder, error) &&
                                  proposals_write(summary->proposals, summary->facts, folder, error))) &&
                   page_write(summary, outliers, &concerns, page, error);
    *outcome = summary->outcome;
    outcome->headline = concerns_headline(summary);
    outcome->summary = summarise(summary, &concerns, written ? page : NULL);
    return written;
}
