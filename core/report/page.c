#include "report/page_equipment.h"
#include "report/page_review.h"
#include "report/page_sections.h"

/* A page with more results than this lays out only what is in view. */
enum { LONG_PAGE = 300 };

typedef struct {
    const char *anchor, *title;
    void (*write)(Page *page);
    bool wanted;
} Section;

static void write_digest(const Page *page)
{
    const char *digest = record_digest(page->summary->record);
    if (digest)
        markup(page->out, _("Digest <code>%s</code>"), digest);
    else
        markup(page->out, "<b>%s</b>", _("Not sealed: a change to this record would not show."));
}

static void write_signatures(Page *page)
{
    static const char *const ROLES[] = {N_("Test conductor"), N_("Reviewer"), N_("Quality assurance")};
    markup(page->out,
           page->summary->facts->simulated ? _("<p>Run <code>%s</code>: <b>%s</b>, on simulated satellites.<br>")
                                           : _("<p>Run <code>%s</code>: <b>%s</b>.<br>"),
           page->summary->facts->id, concerns_headline(page->summary));
    write_digest(page);
    markup(page->out, "</p>");
    if (page->summary->review)
        review_write(page->out, page->summary->review, record_digest(page->summary->record));
    else
        review_write_of(page->out, page->summary->record);
    page_table(page->out, "signatures", _("Role|Name|Date|Signature"));
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        markup(page->out, "<tr><td>%s<td><td><td>", _(ROLES[i]));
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
        {"odd", _("The odd one out"), page_outliers, page->outliers->found->len},
        {"alarms", _("Alarms"), page_alarms, true},
        {"steps", _("Steps"), page_steps, true},
        {"proposals", _("Proposed criteria"), page_proposals, page->summary->proposals != NULL},
        {"samples", _("Recorded values"), page_samples, has_samples(page->summary)},
        {"variables", _("Variables"), page_variables, timeline->variables->len},
        {"odd", _("The odd one out"), page_outliers, page->outliers->sought && !page->outliers->found->len},
        {"trends", _("Trends"), page_trends, timeline->trends.all->len},
        {"satellites", _("Satellites"), page_satellites, page->summary->satellite_count > 1},
        {"links", _("Link health"), page_links, timeline->links.all->len},
        {"coverage", _("Coverage"), page_coverage, true},
        {"actions", _("Operator actions"), page_actions, true},
        {"log", _("Log"), page_log, true},
        {"equipment", _("Equipment"), page_equipment, page->summary->equipment_count},
        {"sources", _("Inputs and plugins"), page_sources, true},
        {"signatures", _("Sign-off"), write_signatures, true},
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
    /* Translators: a procedure, and a satellite. */
    return summary->only == NO_SATELLITE
               ? g_steal_pointer(&name)
               : g_strdup_printf(translate_in("title", "%s on %s"), name, run_summary_id(summary, summary->only));
}

/* It stands at the top of each printed page. */
static void write_running_head(const Page *page, const char *subject)
{
    enum { LONGEST_SUBJECT = 44 };
    const RunSummary *summary = page->summary;
    g_autofree char *name = words_shorten(subject, LONGEST_SUBJECT);
    markup(page->out, "<div id=\"running\" class=\"paper\"><p><b>%s</b> · %s UTC · <b>%s%s</b></p><p>%s</p><p>", name,
           words_format("%.19s", words_time(summary->start).text).text, concerns_headline(summary),
           summary->facts->simulated       ? _(", simulated")
           : summary->facts->rejudged_from ? _(", re-judged")
                                           : "",
           phrase_format(_("Run %s"), summary->facts->id).text);
    write_digest(page);
    markup(page->out, "</p></div>\n");
}

bool page_write(RunSummary *summary, const Outliers *outliers, const Concerns *concerns, const char *path,
                GError **error)
{
    g_autoptr(Draft) out = draft_create(path, error);
    if (!out)
        return false;
    g_autoptr(GHashTable) odd = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < outliers->found->len; i++) {
        const Outlier *outlier = &g_array_index(outliers->found, Outlier, i);
        g_hash_table_add(odd, GSIZE_TO_POINTER(outlier->key));
        g_hash_table_add(odd, GSIZE_TO_POINTER(outlier->value));
    }
    Page page = {out, summary, outliers, odd, shown, .drawn = drawn};
    page_choose_attempts(&page);
    page_choose_evidence(&page);
    page_choose_trends(&page);

    size_t count;
    g_autofree char *subject = subject_of(summary, record_sittings(summary->record, &count));
    g_autofree char *title = g_strconcat(concerns_headline(summary), ": ", subject, NULL);
    page_head(out, title);
    write_running_head(&page, subject);
    markup(out, "<main class=\"%s\">", g_hash_table_size(shown) > LONG_PAGE ? "long" : "");
    page_top(&page, subject, concerns);
    page_matrix(&page);
    write_sections(&page);
    g_array_unref(page.figures);
    markup(out, _("<footer>Made by satrun %s from the record of run %s. Times are UTC.</footer>"), SATRUN_VERSION,
           summary->facts->id);
    markup(out, "</main>\n</body></html>\n");
    return run_summary_check(summary, error) && draft_finish(out, error);
}
