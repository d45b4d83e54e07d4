#include "report/page_sections.h"

/* Of more links than this, only those with trouble are printed. */
enum { MOST_PRINTED = 8 };

static bool has_trouble(const LinkHistory *link)
{
    bool trouble = link->losses || link->downtime;
    for (Counter counter = COUNTER_DROPPED; counter < COUNTER_COUNT; counter++)
        trouble |= link->counts[counter].total != 0;
    return trouble;
}

static void write_link(Draft *out, const char *satellite, const LinkHistory *link, bool routine)
{
    markup(out, "<tr class=\"%s\"><th>%s<td>%s<td class=\"%s\">", routine ? "routine" : "", satellite, link->key.name,
           link->losses || link->downtime ? "bad" : "");
    if (link->losses || link->downtime)
        markup(out, translate_counted("lost %s time, down for %s", "lost %s times, down for %s", link->losses),
               words_count(link->losses).text, words_span(link->downtime).text);
    else
        markup(out, "%s", _("never lost"));
    markup(out, "<td class=\"words\">");
    for (int counter = 0, shown = 0; counter < COUNTER_COUNT; counter++) {
        if (link->counts[counter].total)
            markup(out, "%s%s %s", shown++ ? " · " : "", _(COUNTER_NAMES[counter]),
                   words_count(link->counts[counter].total).text);
    }
    markup(out, "\n");
}

void page_links(Page *page)
{
    const RunSummary *summary = page->summary;
    const GPtrArray *all = summary->timeline->links.all;
    LinkHistory quiet = {.key.name = ""};
    int64_t unprinted = 0;
    page_table(page->out, "stack", _("Satellite|Link|Outages|Counts, other than 0"));
    for (guint i = 0; i < all->len; i++) {
        const LinkHistory *link = all->pdata[i];
        bool routine = all->len > MOST_PRINTED && !has_trouble(link);
        unprinted += routine;
        for (Counter counter = 0; routine && counter <= COUNTER_COMMANDS; counter++)
            quiet.counts[counter].total += link->counts[counter].total;
        write_link(page->out, run_summary_id(summary, link->key.satellite), link, routine);
    }
    if (unprinted)
        write_link(page->out,
                   COUNTED("%s link without trouble, in all", "%s links without trouble, in all", unprinted).text,
                   &quiet, false);
    markup(page->out, "</table>");
    if (summary->gaps->len || !summary->ended)
        markup(page->out, "<p class=\"rest\">%s</p>",
               _("Commands are counted in full. The other counts may lack the last moments before an interruption."));
}
