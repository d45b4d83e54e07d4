#include "report/page_equipment.h"
#include "report/page_sections.h"

#include <string.h>

extern const char REPORT_STYLE[];

enum { CONCERNS_IN_VIEW = 5 };

typedef struct {
    const char *anchor, *title;
    void (*write)(Page *page);
    bool wanted;
} Section;

static void write_head(const Page *page, const char *subject)
{
    markup(page->out,
           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<title>%s: %s</title>\n<style>\n",
           concerns_headline(page->summary), subject);
    g_string_append(draft_text(page->out), REPORT_STYLE);
    markup(page->out, "</style></head>\n<body>\n");
}

static void write_title(const Page *page, const Sitting *sitting, const char *subject)
{
    const RunSummary *summary = page->summary;
    Words start = words_time(summary->start);
    start.text[strcspn(start.text, ".")] = '\0';
    markup(page->out, "<header><h1><small>Test report</small> %s", subject);
    if (summary->facts->simulated)
        markup(page->out, " <mark>Simulated satellites</mark>");
    if (summary->facts->rejudged_from)
        markup(page->out, " <mark>Re-judged from a recording</mark>");
    markup(page->out, "</h1><p>%s · %s UTC · %s · %s on %s</p></header>\n",
           words_counted(summary->satellite_count, "satellite").text, start.text,
           words_span(summary->end - summary->start).text, sitting->user, sitting->host);
}

static void write_count(Draft *out, Mark mark, const char *word, int64_t count)
{
    if (count)
        markup(out, "<li><i class=\"sign %s\">%s</i><b>%s</b> %s", mark_name(mark), page_sign(mark),
               words_count(count).text, word);
}

static void write_outcome(const Page *page)
{
    const RunSummary *summary = page->summary;
    const Outcome *outcome = &summary->outcome;
    markup(page->out, "<div id=\"outcome\" class=\"%s\"><strong>%s</strong><ul>",
           outcome_is_clean(outcome) ? "clean" : "unclean", concerns_headline(summary));
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        write_count(page->out, verdict, words_verdict(verdict), outcome->verdicts[verdict]);
    write_count(page->out, MARK_ALARM, outcome->alarms == 1 ? "alarm" : "alarms", outcome->alarms);
    write_count(page->out, MARK_WARNING, outcome->warnings == 1 ? "warning" : "warnings", outcome->warnings);
    markup(page->out, "</ul>");
    if (summary->unsafe)
        markup(page->out, "<p><b>%s</b></p>", summary->unsafe);
    if (summary->shortfall)
        markup(page->out, "<p><b>Cut short.</b> %s</p>", summary->shortfall);
    page_equipment_warning(page);
    Nanos unwatched = 0;
    for (guint i = 0; i < summary->gaps->len; i++)
        unwatched += g_array_index(summary->gaps, Gap, i).to - g_array_index(summary->gaps, Gap, i).from;
    if (summary->gaps->len)
        markup(page->out, "<p><b>Resumed.</b> The record has <a href=\"#sources\">%s</a>, %s in all.</p>",
               words_counted(summary->gaps->len, "gap").text, words_span(unwatched).text);
    markup(page->out, "</div>\n");
}

static void write_concern_list(Draft *out, const GArray *concerns, guint first, guint end)
{
    markup(out, "<table class=\"concerns\">");
    for (guint i = first; i < end; i++) {
        const Concern *concern = &g_array_index(concerns, Concern, i);
        markup(out, "<tr><td>");
        page_badge(out, concern->mark);
        markup(out, "<td><a href=\"#%s\">%s</a><td>%s<td><div class=\"brief\">%s</div>\n", concern->anchor,
               concern->subject, concern->who, concern->text);
    }
    markup(out, "</table>");
}

static void write_concerns(Draft *out, const Concerns *concerns)
{
    guint count = concerns->concerns->len, in_view = count > CONCERNS_IN_VIEW + 1 ? CONCERNS_IN_VIEW : count;
    if (!count)
        return;
    markup(out, "<section id=\"attention\"><h2>Needs attention</h2>");
    write_concern_list(out, concerns->concerns, 0, in_view);
    if (count > in_view) {
        markup(out, "<details><summary>%s more</summary>", words_count(concerns->total - in_view).text);
        write_concern_list(out, concerns->concerns, in_view, count);
        markup(out, "</details>");
    }
    markup(out, "</section>\n");
}

static void write_signatures(Page *page)
{
    static const char *const ROLES[] = {"Test conductor", "Reviewer", "Quality assurance"};
    markup(page->out, "<p>Run <code>%s</code>: <b>%s</b>%s.</p>", page->summary->facts->id,
           concerns_headline(page->summary), page->summary->facts->simulated ? ", on simulated satellites" : "");
    page_table(page->out, "signatures", "Role|Name|Date|Signature");
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        markup(page->out, "<tr><td>%s<td><td><td>", ROLES[i]);
    markup(page->out, "</table>");
}

static bool has_samples(const RunSummary *summary)
{
    for (guint i = 0; i < summary->steps->len; i++) {
        if (((const StepSummary *)summary->steps->pdata[i])->samples)
            return true;
    }
    return false;
}

static void write_sections(Page *page)
{
    const Timeline *timeline = page->summary->timeline;
    const Section sections[] = {
        {"odd", "The odd one out", page_outliers, page->outliers->len},
        {"alarms", "Alarms", page_alarms, true},
        {"steps", "Steps", page_steps, true},
        {"proposals", "Proposed criteria", page_proposals, page->summary->proposals != NULL},
        {"samples", "Recorded values", page_samples, has_samples(page->summary)},
        {"variables", "Variables", page_variables, timeline->variables->len},
        {"trends", "Trends", page_trends, timeline->trends.all->len},
        {"satellites", "Satellites", page_satellites, page->summary->satellite_count > 1},
        {"links", "Link health", page_links, timeline->links.all->len},
        {"coverage", "Coverage", page_coverage, true},
        {"actions", "Operator actions", page_actions, true},
        {"log", "Log", page_log, timeline->logged},
        {"equipment", "Equipment", page_equipment, page_has_equipment(page->summary)},
        {"sources", "Inputs and plugins", page_sources, true},
        {"signatures", "Sign-off", write_signatures, true},
    };
    markup(page->out, "<nav>");
    for (const Section *section = sections; section < sections + G_N_ELEMENTS(sections); section++) {
        if (section->wanted)
            markup(page->out, "<a href=\"#%s\">%s</a>", section->anchor, section->title);
    }
    markup(page->out, "</nav>\n");
    for (const Section *section = sections; section < sections + G_N_ELEMENTS(sections); section++) {
        if (!section->wanted)
            continue;
        markup(page->out, "<section id=\"%s\"><h2>%s</h2>\n", section->anchor, section->title);
        section->write(page);
        markup(page->out, "</section>\n");
    }
}

static char *subject_of(const RunSummary *summary, const Sitting *sitting)
{
    g_autofree char *name = g_path_get_basename(sitting->procedure ? sitting->procedure : sitting->campaign);
    return g_strconcat(name, summary->only == NO_SATELLITE ? "" : " on ", run_summary_id(summary, summary->only), NULL);
}

bool page_write(RunSummary *summary, const GArray *outliers, const Concerns *concerns, const char *path, GError **error)
{
    g_autoptr(Draft) out = draft_create(path, error);
    if (!out)
        return false;
    g_autoptr(GHashTable) odd = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < outliers->len; i++)
        g_hash_table_add(odd, GSIZE_TO_POINTER(g_array_index(outliers, Outlier, i).key));
    Page page = {out, summary, outliers, odd, shown};
    page_choose_attempts(&page);

    size_t count;
    const Sitting *sitting = record_sittings(summary->record, &count);
    g_autofree char *subject = subject_of(summary, sitting);
    write_head(&page, subject);
    write_title(&page, sitting, subject);
    write_outcome(&page);
    write_concerns(out, concerns);
    page_matrix(&page);
    write_sections(&page);
    markup(out, "<footer>Made by satrun %s from the record of run %s. Times are UTC.</footer>\n</body></html>\n",
           SATRUN_VERSION, summary->facts->id);
    return run_summary_check(summary, error) && draft_finish(out, error);
}
