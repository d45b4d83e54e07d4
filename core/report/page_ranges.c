/* Many results in a few lines: the least and the greatest value of each criterion. */
#include "event/pack.h"
#include "report/page_sections.h"

#include <math.h>

typedef struct {
    int64_t sequence;
    double value;
    guint wanted_hash, observed_hash;
} Found;

typedef struct {
    const char *parameter;
    int nth; /* among a result's criteria on that parameter */
    Found first, least, greatest;
    bool wanted_differs, observed_differs;
} Range;

static void widen(GArray *ranges, const char *parameter, int nth, Found found)
{
    guint index = 0;
    while (index < ranges->len && (g_array_index(ranges, Range, index).parameter != parameter ||
                                   g_array_index(ranges, Range, index).nth != nth))
        index++;
    if (index == ranges->len)
        g_array_append_vals(ranges, &(Range){parameter, nth, found, found, found, false, false}, 1);
    Range *range = &g_array_index(ranges, Range, index);
    range->wanted_differs |= found.wanted_hash != range->first.wanted_hash;
    range->observed_differs |= found.observed_hash != range->first.observed_hash;
    if (found.value < range->least.value || (isnan(range->least.value) && !isnan(found.value)))
        range->least = found;
    if (found.value > range->greatest.value || (isnan(range->greatest.value) && !isnan(found.value)))
        range->greatest = found;
}

static void add_attempt(GArray *ranges, const RunSummary *summary, const AttemptSummary *attempt)
{
    for (uint32_t i = 0; i < attempt->part_count; i++) {
        const Part *parts = &g_array_index(summary->parts, Part, attempt->first_part), *part = &parts[i];
        int nth = 0;
        for (uint32_t k = 0; k < i; k++)
            nth += parts[k].parameter == part->parameter;
        if (part->parameter)
            widen(ranges, part->parameter, nth,
                  (Found){part->sequence, part->observed, part->wanted_hash, part->observed_hash});
    }
}

static void add_copy(void *events, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    g_ptr_array_add(events, event_copy(event));
}

static void write_value(const Page *page, const char *title, const Event *event, bool whose)
{
    const char *observed = event->kind == EVENT_FINDING ? event->finding.observed : event->sample.observed;
    markup(page->out, "<span><small>%s</small> %s", title, observed ? words_observed(observed) : _("none came"));
    if (whose && page->summary->satellite_count > 1)
        markup(page->out, _(" <small>on %s</small>"), run_summary_id(page->summary, event->satellite));
    markup(page->out, "</span>");
}

static void write_range(const Page *page, const Range *range)
{
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_array_append_vals(sequences, (int64_t[]){range->least.sequence, range->greatest.sequence}, 2);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    run_summary_pick(page->summary, sequences, add_copy, events);
    if (events->len != 2)
        return;
    const Event *least = events->pdata[0];
    markup(page->out, "<div class=\"range\"><span>%s</span><span>", range->parameter);
    g_autofree char *wanted = least->kind == EVENT_FINDING ? reason_words(least->finding.wanted) : NULL;
    if (wanted)
        markup(page->out, "<small>%s</small> %s", range->wanted_differs ? _("wanted, among others,") : _("wanted"),
               wanted);
    markup(page->out, "</span>");
    if (range->least.value < range->greatest.value) {
        write_value(page, _("least"), least, true);
        write_value(page, _("greatest"), events->pdata[1], true);
    } else {
        write_value(page, range->observed_differs ? _("got, among others,") : _("got"), least, range->observed_differs);
    }
    markup(page->out, "</div>");
}

void page_ranges(Page *page, const StepSummary *step)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    for (size_t i = 0; i < step->attempt_count; i++) {
        if (step->attempts[i]->verdict == VERDICT_PASS)
            add_attempt(ranges, page->summary, step->attempts[i]);
    }
    for (guint i = 0; step->samples && i < step->samples->len; i++) {
        const Sample *sample = &g_array_index(step->samples, Sample, i);
        widen(ranges, sample->parameter, 0, (Found){sample->sequence, sample->value, 0, sample->observed_hash});
    }
    for (guint i = 0; i < ranges->len; i++)
        write_range(page, &g_array_index(ranges, Range, i));
}
