#include "report/report.h"

#include "report/page.h"
#include "report/proposals.h"
#include "report/tables.h"
#include "report/words.h"

enum { MOST_IN_SUMMARY = 8 };

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->summary, g_free);
}

bool outcome_is_clean(const Outcome *outcome)
{
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (outcome->verdicts[verdict] && !verdict_is_clean(verdict))
            return false;
    }
    return !outcome->alarms && !outcome->cut_short;
}

/* `page` is NULL if it could not be written. */
static char *summarise(const Digest *digest, const Attention *attention, const char *page)
{
    GString *out = g_string_new(NULL);
    guint shown = MIN(attention->concerns->len, MOST_IN_SUMMARY);
    for (guint i = 0; i < shown; i++) {
        const Concern *concern = &g_array_index(attention->concerns, Concern, i);
        words_append_line(out, "  %-8s %s%s%s: %s", concern->kind, concern->who, *concern->who ? ", " : "",
                          concern->subject, concern->text ? concern->text : "");
    }
    if (attention->total > shown)
        words_append_line(out, "  and %s more in the report", words_count(attention->total - shown).text);
    if (digest->shortfall)
        words_append_line(out, "Cut short. %s", digest->shortfall);
    g_autofree char *counts = attention_counts(&digest->outcome);
    words_append_line(
        out, "%s: %s (%s, %s%s)", attention_headline(digest), counts,
        words_counted(digest->unit_count, digest->facts->simulated ? "simulated satellite" : "satellite").text,
        words_span(digest->end - digest->start).text, digest->facts->rejudged_from ? ", re-judged" : "");
    if (digest->lessons)
        words_append_line(out, "Commands without criteria were observed: 'satrun learn' shows what is proposed.");
    if (page)
        words_append_line(out, "Report: %s", page);
    return g_string_free(out, FALSE);
}

static char *page_path(const char *folder, const char *satellite)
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

static void keep_own(GArray *oddities, int satellite)
{
    for (guint i = oddities->len; i-- > 0;) {
        if (g_array_index(oddities, Oddity, i).satellite != satellite)
            g_array_remove_index(oddities, i);
    }
}

bool report_write(const char *folder, const char *satellite, Outcome *outcome, GError **error)
{
    g_autoptr(Record) record = record_open(folder, error);
    int only;
    if (!record || !choose_satellite(record, satellite, &only, error))
        return false;
    g_autoptr(Digest) digest = digest_read(record, NO_SATELLITE, error);
    if (!digest)
        return false;
    /* One satellite's page still says where it stood apart from the others. */
    g_autoptr(GArray) oddities = odd_find(digest);
    if (satellite) {
        keep_own(oddities, only);
        digest_free(digest);
        if (!(digest = digest_read(record, only, error)))
            return false;
    }
    g_auto(Attention) attention = attention_gather(digest, oddities);
    g_autofree char *page = page_path(folder, satellite);
    bool written = (satellite || (tables_write(digest, folder, error) &&
                                  proposals_write(digest->lessons, digest->facts, folder, error))) &&
                   page_write(digest, oddities, &attention, page, error);
    *outcome = digest->outcome;
    outcome->summary = summarise(digest, &attention, written ? page : NULL);
    return written;
}
