#include "report/page_sections.h"

#include <string.h>

enum { MOST_NAMED = 40 };

static void write_uncompared(Draft *out, const char *why, GHashTable *set)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(set), (GCompareFunc)strcmp);
    if (!names)
        return;
    markup(out, "<li>%s: ", why);
    int count = 0;
    for (const GList *name = names; name && count < MOST_NAMED; name = name->next)
        markup(out, count++ ? ", %s" : "%s", (const char *)name->data);
    if (g_hash_table_size(set) > MOST_NAMED)
        markup(out, _(" and %s more"), words_count(g_hash_table_size(set) - MOST_NAMED).text);
}

void page_outliers(Page *page)
{
    static const char *const REASONS[UNCOMPARED_COUNT] = {
        [UNCOMPARED_KIND] = N_("Counters, exact changes, and values judged against something that varies"),
        [UNCOMPARED_TEXT] = N_("What is not a number"),
        [UNCOMPARED_RISING] = N_("Clocks and counts that only rose"),
        [UNCOMPARED_FEW] = N_("Where fewer than three satellites with the same commands passed the step"),
        [UNCOMPARED_SCATTERED] = N_("Where three or four satellites all differed")};
    const GArray *found = page->outliers->found;
    markup(page->out,
           _("<p>%s values and response times of steps that passed were compared between satellites with the same "
             "commands. %s</p>"),
           words_count(page->outliers->compared).text,
           found->len                 ? _("These did not fail, but stand apart.")
           : page->outliers->compared ? _("None stands apart.")
                                      : "");
    if (found->len)
        page_table(page->out, "stack", _("Satellite|Step|Difference"));
    for (guint i = 0; i < found->len; i++) {
        const Outlier *outlier = &g_array_index(found, Outlier, i);
        markup(page->out, "<tr><th>%s<td><a href=\"#%s\">%s</a><td class=\"words\">%s\n",
               run_summary_id(page->summary, outlier->satellite), outlier_anchor(outlier).text, outlier->step,
               outlier->text);
    }
    if (found->len)
        markup(page->out, "</table>");
    markup(page->out, "<p>%s</p><ul id=\"uncompared\"><li>%s", _("Not compared:"), _("Results other than a pass"));
    for (Uncompared why = 0; why < UNCOMPARED_COUNT; why++)
        write_uncompared(page->out, _(REASONS[why]), page->outliers->uncompared[why]);
    markup(page->out, "</ul>");
}
