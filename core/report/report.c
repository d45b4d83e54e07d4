#include "report/report.h"

#include "input/text.h"
#include "report/format.h"
#include "report/page.h"
#include "report/page_equipment.h"
#include "report/proposals_output.h"
#include "report/review_file.h"
#include "report/tables.h"

#include <sys/stat.h>

/* So that one step that fails everywhere leaves room for the rest. */
enum { MOST_LINES = 16, MOST_OF_A_SUBJECT = 5, MOST_NAMED = 3, MARK_WIDTH = 8 };

static void list_concerns(GString *out, const Concerns *concerns)
{
    const Concern *all = (const Concern *)concerns->concerns->data;
    int64_t unlisted[MARK_COUNT] = {0};
    for (guint i = 0, lines = 0, alike = 0; i < concerns->concerns->len; i++) {
        alike = i && all[i].mark == all[i - 1].mark && g_str_equal(all[i].subject, all[i - 1].subject) ? alike + 1 : 0;
        if (alike >= MOST_OF_A_SUBJECT || lines++ >= MOST_LINES) {
            unlisted[all[i].mark] += MAX(all[i].who->len, 1);
            continue;
        }
        g_autofree char *who = concern_who(&all[i], MOST_NAMED);
        g_autofree char *mark = text_fit(words_mark(all[i].mark), MARK_WIDTH);
        words_append_line(out, "  %s %s%s%s: %s", mark, who, *who ? ", " : "", all[i].subject, all[i].text);
    }
    g_autoptr(GString) rest = g_string_new(NULL);
    for (Mark mark = 0; mark < MARK_COUNT; mark++) {
        if (unlisted[mark])
            g_string_append_printf(rest, "%s%s %s", rest->len ? ", " : "", words_count(unlisted[mark]).text,
                                   words_mark(mark));
    }
    if (rest->len)
        words_append_line(out,
                          concerns->left_out ? _("  and more in the report: %s, and further hints")
                                             : _("  and more in the report: %s"),
                          rest->str);
}

/* `page` is NULL if it could not be written. */
static char *summarise(const RunSummary *summary, const Concerns *concerns, const char *page)
{
    GString *out = g_string_new(NULL);
    g_auto(GStrv) unsafe = g_strsplit(summary->unsafe ? summary->unsafe : "", "\n", -1);
    for (char **line = unsafe; *line; line++)
        words_append_line(out, "%s", *line);
    list_concerns(out, concerns);
    if (summary->gaps->len)
        words_append_line(out, _("Resumed. The record has %s."), COUNTED("%s gap", "%s gaps", summary->gaps->len).text);
    if (summary->shortfall)
        words_append_line(out, _("Cut short. %s"), summary->shortfall);
    g_autofree char *overdue = page_overdue_equipment(summary);
    if (overdue)
        words_append_line(out, "%s", overdue);
    g_autofree char *counts = concerns_counts(&summary->outcome);
    words_append_line(out, "%s: %s (%s, %s%s)", concerns_headline(summary), counts,
                      (summary->facts->simulated
                           ? COUNTED("%s simulated satellite", "%s simulated satellites", summary->satellite_count)
                           : words_satellites(summary->satellite_count))
                          .text,
                      words_span(summary->end - summary->start).text,
                      summary->facts->rejudged_from ? _(", re-judged") : "");
    if (summary->proposals)
        words_append_line(out, _("Commands without criteria were observed: 'satrun learn' shows what is proposed."));
    const char *digest = record_digest(summary->record);
    if (digest)
        words_append_line(out, _("Digest: %s"), digest);
    else
        words_append_line(out, _("Not sealed: a change to this record would not show."));
    if (page)
        words_append_line(out, _("Report: %s"), page);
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
    if (!satellite) /* the tables have them all, in another order */
        record_keep(record, EVENT_BIT(EVENT_RESULT) | EVENT_BIT(EVENT_FINDING) | EVENT_BIT(EVENT_SAMPLE));
    g_autoptr(RunSummary) summary = run_summary_read(record, NO_SATELLITE, error);
    if (!summary)
        return false;
    /* One satellite's page still says where it stood apart from the others. */
    g_auto(Outliers) outliers = outliers_find(summary);
    if (satellite) {
        outliers_keep_own(&outliers, only);
        run_summary_free(summary);
        if (!(summary = run_summary_read(record, only, error)))
            return false;
    }
    g_auto(Concerns) concerns = concerns_gather(summary, outliers.found);
    g_autofree char *page = report_page_path(folder, satellite);
    bool written = (satellite || (tables_write(summary, folder, error) &&
                                  proposals_write(summary->proposals, summary->facts, folder, error))) &&
                   page_write(summary, &outliers, &concerns, page, error);
    *outcome = summary->outcome;
    outcome->simulated = summary->facts->simulated;
    Language language = language_use(LANGUAGE_ENGLISH);
    outcome->headline = concerns_headline(summary);
    language_use(language);
    outcome->summary = summarise(summary, &concerns, written ? page : NULL);
    return written;
}

bool report_write_page(Record *record, const GArray *review, const char *path, GError **error)
{
    g_autoptr(RunSummary) summary = run_summary_read(record, NO_SATELLITE, error);
    if (!summary)
        return false;
    summary->review = review;
    g_auto(Outliers) outliers = outliers_find(summary);
    g_auto(Concerns) concerns = concerns_gather(summary, outliers.found);
    return page_write(summary, &outliers, &concerns, path, error);
}

static Nanos changed_at(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat file;
    return stat(path, &file) == 0 ? file.st_mtim.tv_sec * NANOS_PER_SECOND + file.st_mtim.tv_nsec : 0;
}

bool report_is_outdated(const char *folder)
{
    return changed_at(folder, REPORT_PAGE) < MAX(changed_at(folder, RECORD_FILE), changed_at(folder, REVIEW_FILE));
}
