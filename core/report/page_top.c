#include "report/page_equipment.h"
#include "report/page_sections.h"

#include <string.h>

/* On a screen, the rest opens with a click. All are printed. */
enum { CONCERNS_IN_VIEW = 12 };

static void write_title(const Page *page, const Sitting *sitting, const char *subject)
{
    const RunSummary *summary = page->summary;
    Words start = words_time(summary->start);
    start.text[strcspn(start.text, ".")] = '\0';
    markup(page->out, "<header><h1><small>%s</small> %s", _("Test report"), subject);
    if (summary->facts->simulated)
        markup(page->out, " <mark>%s</mark>", _("Simulated satellites"));
    if (summary->facts->rejudged_from)
        markup(page->out, " <mark>%s</mark>", _("Re-judged from a recording"));
    markup(page->out, "</h1><p>");
    if (summary->facts->phase)
        markup(page->out, _("Phase %s · "), summary->facts->phase);
    const char *serial =
        summary->satellite_count == 1 ? summary->facts->satellites[summary->satellites->index].serial : NULL;
    if (serial)
        markup(page->out, _("Serial %s · "), serial);
    markup(page->out, _("%s · %s UTC · %s · %s on %s"), words_satellites(summary->satellite_count).text, start.text,
           words_span(summary->end - summary->start).text, sitting->user, sitting->host);
    markup(page->out, "</p></header>\n");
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
           !outcome_is_clean(outcome) ? "unclean"
           : summary->retried         ? "doubtful"
                                      : "clean",
           concerns_headline(summary));
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        write_count(page->out, verdict, words_verdict(verdict), outcome->verdicts[verdict]);
    write_count(page->out, MARK_RETRIED, _("of them retried"), summary->retried);
    write_count(page->out, MARK_ALARM, outcome->alarms == 1 ? _("alarm") : _("alarms"), outcome->alarms);
    write_count(page->out, MARK_WARNING, outcome->warnings == 1 ? _("warning") : _("warnings"), outcome->warnings);
    markup(page->out, "</ul>");
    if (summary->unsafe)
        markup(page->out, "<p><b>%s</b></p>", summary->unsafe);
    if (summary->shortfall)
        markup(page->out, _("<p><b>Cut short.</b> %s</p>"), summary->shortfall);
    if (summary->ended && !record_digest(summary->record))
        markup(page->out, "<p>%s</p>", _("Not sealed: a change to this record would not show."));
    page_equipment_warning(page);
    Nanos unwatched = 0;
    for (guint i = 0; i < summary->gaps->len; i++)
        unwatched += g_array_index(summary->gaps, Gap, i).to - g_array_index(summary->gaps, Gap, i).from;
    if (summary->gaps->len)
        markup(page->out, _("<p><b>Resumed.</b> The record has <a href=\"#sources\">%s</a>, %s in all.</p>"),
               COUNTED("%s gap", "%s gaps", summary->gaps->len).text, words_span(unwatched).text);
    markup(page->out, "</div>\n");
}

static void write_concern(const Page *page, const Concern *concern)
{
    g_autofree char *who = concern_who(concern, verdict_is_clean(concern->mark) ? 3 : G_MAXUINT);
    markup(page->out, "<tr><td>");
    page_badge(page->out, concern->mark);
    markup(page->out, "<td><a href=\"#%s\">%s</a><td>%s<td class=\"words\">%s\n",
           (concern->alarm ? page_alarm_anchor(page, concern->alarm) : concern->anchor).text, concern->subject, who,
           concern->text);
}

/* A check box, since what <details> hides is not printed. */
static void write_concerns(const Page *page, const Concerns *concerns)
{
    const Concern *all = (const Concern *)concerns->concerns->data;
    guint count = concerns->concerns->len, in_view = count > CONCERNS_IN_VIEW + 2 ? CONCERNS_IN_VIEW : count;
    if (!count)
        return;
    markup(page->out, "<section id=\"attention\"><h2>%s</h2><table class=\"concerns stack\"><tbody>",
           _("Needs attention"));
    int64_t folded[MARK_COUNT] = {0};
    for (guint i = 0; i < count; i++) {
        if (i == in_view)
            markup(page->out, "</tbody><tbody class=\"folded\">");
        folded[all[i].mark] += i >= in_view;
        write_concern(page, &all[i]);
    }
    markup(page->out, "</tbody></table>");
    if (count > in_view) {
        markup(page->out, "<label class=\"routine\"><input type=\"checkbox\"> %s",
               phrase_format(_("Show %s more:"), words_count(count - in_view).text).text);
        for (Mark mark = 0; mark < MARK_COUNT; mark++)
            page_count_badge(page->out, mark, folded[mark]);
        markup(page->out, "</label>");
    }
    if (concerns->left_out)
        markup(page->out, "<p class=\"rest\">%s</p>",
               phrase_format(_("%s more odd values and unproven steps are in the sections below."),
                             words_count(concerns->left_out).text)
                   .text);
    markup(page->out, "</section>\n");
}

void page_top(Page *page, const char *subject, const Concerns *concerns)
{
    size_t count;
    write_title(page, record_sittings(page->summary->record, &count), subject);
    write_outcome(page);
    write_concerns(page, concerns);
}
