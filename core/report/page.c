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
        markup(page->out, "Digest <code>%s</code>", digest);
    else
        markup(page->out, "<b>Not sealed:</b> a change to this record would not show.");
}

static void write_signatures(Page *page)
{
    static const char *const ROLES[] = {"Test conductor", "Reviewer", "Quality assurance"};
    markup(page->out, "<p>Run <code>%s</code>: <b>%s</b>%s.<br>", page->summary->facts->id,
           concerns_headline(page->summary), page->summary->facts->simulated ? ", on simulated satellites" : "");
    write_digest(page);
    markup(page->out, "</p>");
    review_write_of(page->out, page->summary->record);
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
        {"odd", "The odd one out", page_outliers, page->outliers->found->len},
        {"alarms", "Alarms", page_alarms, true},
        {"steps", "Steps", page_steps, true},
        {"proposals", "Proposed criteria", page_proposals, page->summary->proposals != NULL},
        {"samples", "Recorded values", page_samples, has_samples(page->summary)},
        {"variables", "Variables", page_variables, timeline->variables->len},
        {"odd", "The odd one out", page_outliers, page->outliers->sought && !page->outliers->found->len},
        {"trends", "Trends", page_trends, timeline->trends.all->len},
        {"satellites", "Satellites", page_satellites, page->summary->satellite_count > 1},
        {"links", "Link health", page_links, timeline->links.all->len},
        {"coverage", "Coverage", page_coverage, true},
        {"actions", "Operator actions", page_actions, true},
        {"log", "Log", page_log, true},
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

/* It stands at the top of each printed page. */
static void write_running_head(const Page *page, const char *subject)
{
    enum { LONGEST_SUBJECT = 44 };
    const RunSummary *summary = page->summary;
    g_autofree char *name = words_shorten(subject, LONGEST_SUBJECT);
    markup(page->out, "<div id=\"running\" class=\"paper\"><p><b>%s</b> · %s UTC · <b>%s%s</b></p><p>Run %s</p><p>",
           name, words_format("%.19s", words_time(summary->start).text).text, concerns_headline(summary),
           summary->facts->simulated       ? ", simulated"
           : summary->facts->rejudged_from ? ", re-judged"
                                           : "",
           summary->facts->id);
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
    markup(out, "<footer>Made by satrun %s from the record of run %s. Times are UTC.</footer></main>\n</body></html>\n",
           SATRUN_VERSION, summary->facts->id);
    return run_summary_check(summary, error) && draft_finish(out, error);
}
