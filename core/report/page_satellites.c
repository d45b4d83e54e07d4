/* How each satellite came out. Those that came out clean, and alike, share a row. */
#include "report/page_sections.h"

#include <string.h>

static bool is_clean(const SatelliteSummary *satellite)
{
    bool clean = satellite->complete && !satellite->alarms && !satellite->retried;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        clean &= verdict_is_clean(verdict) || !satellite->verdicts[verdict];
    return clean;
}

static bool share_row(const SatelliteSummary *left, const SatelliteSummary *right)
{
    return left == right ||
           (is_clean(left) && is_clean(right) && memcmp(left->verdicts, right->verdicts, sizeof left->verdicts) == 0);
}

static void write_outcome(Draft *out, const SatelliteSummary *satellite, bool shared)
{
    markup(out, "<td>%s", shared ? _("each ") : "");
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        page_count_badge(out, verdict, satellite->verdicts[verdict]);
    page_count_badge(out, MARK_RETRIED, satellite->retried);
    page_count_badge(out, MARK_ALARM, satellite->alarms);
    markup(out, "<td class=\"words\">");
    if (!satellite->complete && satellite->stopped)
        markup(out, _("stopped: %s"), satellite->stopped);
    else
        markup(out, "%s", satellite->complete ? _("complete") : _("not finished"));
    markup(out, "\n");
}

void page_satellites(Page *page)
{
    const SatelliteSummary *all = page->summary->satellites;
    size_t count = page->summary->satellite_count;
    g_autofree bool *listed = g_new0(bool, count);
    page_table(page->out, "stack", _("Satellite|Results|End"));
    for (size_t first = 0; first < count; first++) {
        int names = 0;
        for (size_t i = first; !listed[first] && i < count; i++) {
            if (!share_row(&all[first], &all[i]))
                continue;
            const char *serial = page->summary->facts->satellites[all[i].index].serial;
            markup(page->out, names++ ? ", <span>%s" : "<tr><th><span>%s", all[i].id);
            markup(page->out, serial ? " <small>%s</small></span>" : "</span>", serial);
            listed[i] = i != first;
        }
        if (names)
            write_outcome(page->out, &all[first], names > 1);
    }
    markup(page->out, "</table>");
}
