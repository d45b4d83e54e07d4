#include "event/keyword_words.h"
#include "report/page_sections.h"

static void write_alarm(const Page *page, const AlarmHistory *alarm)
{
    Draft *out = page->out;
    g_autofree char *words = timeline_alarm_words(page->summary->timeline, alarm, page->summary->start);
    g_autofree char *name = keyword_alarm_title(alarm->key.name);
    markup(out, "<tr><td>");
    page_badge(out, alarm->alarms ? MARK_ALARM : MARK_WARNING);
    markup(out, "<th>%s<td><a href=\"#%s\">%s</a><td class=\"words\">%s<td class=\"t\">%s<small>",
           run_summary_id(page->summary, alarm->key.satellite), page_alarm_anchor(page, alarm).text, name, words,
           words_time(alarm->first_at).text);
    if (alarm->alarms + alarm->warnings > 1)
        markup(out, "<br>%s, %s", COUNTED("%s alarm", "%s alarms", alarm->alarms).text,
               COUNTED("%s warning", "%s warnings", alarm->warnings).text);
    if (alarm->source == SOURCE_STEP)
        markup(out, "</small>\n");
    else if (g_hash_table_size(alarm->level_by_link))
        markup(out, "<br>%s</small>\n", _("not cleared"));
    else
        markup(out, "<br>%s</small>\n",
               phrase_format(_("cleared %s later"), words_span(MAX(alarm->cleared_at - alarm->first_at, 0)).text).text);
}

/* What a step raised repeats its failure, and so comes last. */
static int rank_of(const AlarmHistory *alarm)
{
    return 2 * (alarm->source == SOURCE_STEP) + !alarm->alarms;
}

void page_alarms(Page *page)
{
    const GPtrArray *all = page->summary->timeline->alarms.all;
    if (!all->len) {
        markup(page->out, "<p>%s</p>", _("No alarm and no warning rose."));
        return;
    }
    page_table(page->out, "stack", _("Level|Satellite|About|What|First rose, UTC"));
    for (int rank = 0; rank < 4; rank++) {
        for (guint i = 0; i < all->len; i++) {
            if (rank_of(all->pdata[i]) == rank)
                write_alarm(page, all->pdata[i]);
        }
    }
    markup(page->out, "</table>");
}
