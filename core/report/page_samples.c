/* The values of `record` rows. */
#include "report/page_sections.h"

/* A row with more values than MOST_IN_FULL shows a few of them. Those that stand apart are always shown. */
enum { MOST_SAMPLES = 1000, MOST_IN_FULL = 60, EXAMPLES = 5 };

static void write_sample(void *context, int64_t sequence, const Event *event)
{
    const Page *page = context;
    const RecordedValue *sample = &event->sample;
    bool odd = page_is_odd(page, sequence);
    markup(page->out, odd ? "<tr class=\"apart\" id=\"r%" PRId64 "\">" : "<tr class=\"routine\">", sequence);
    markup(page->out, "<th>%s<td>%s<td>%s<td>%s%s<td class=\"t\">%s\n", run_summary_id(page->summary, event->satellite),
           sample->step.round ? phrase_format(_("round %s"), sample->step.round).text : "", sample->parameter,
           words_observed(sample->observed), odd ? " ◆" : "", words_time(event->at).text);
}

/* Returns how many of its values it wrote. */
static size_t write_step(Page *page, const StepSummary *step, size_t share)
{
    const GArray *samples = step->samples;
    size_t routine = MIN(share, samples->len <= MOST_IN_FULL ? samples->len : EXAMPLES);
    g_autoptr(GArray) sequences = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < samples->len; i++) {
        int64_t sequence = g_array_index(samples, Sample, i).sequence;
        if (i < routine || page_is_odd(page, sequence))
            g_array_append_val(sequences, sequence);
    }
    if (!sequences->len)
        return 0;
    markup(page->out, "<article><h3>%s <span>record</span> <small>%s</small></h3><div class=\"overview%s\">",
           step->label, COUNTED("%s value", "%s values", samples->len).text, samples->len == 1 ? " paper" : "");
    page_ranges(page, step);
    markup(page->out, "</div><table class=\"stack\">");
    run_summary_pick(page->summary, sequences, write_sample, page);
    markup(page->out, "</table></article>\n");
    return sequences->len;
}

void page_samples(Page *page)
{
    const GPtrArray *steps = page->summary->steps;
    size_t rows = 0, all = 0, written = 0;
    for (guint i = 0; i < steps->len; i++)
        rows += ((const StepSummary *)steps->pdata[i])->samples != NULL;
    for (guint i = 0; i < steps->len; i++) {
        const StepSummary *step = steps->pdata[i];
        if (step->samples) {
            all += step->samples->len;
            written += write_step(page, step, written < MOST_SAMPLES ? MAX(MOST_SAMPLES / MAX(rows, 1), 1) : 0);
        }
    }
    if (all > written)
        markup(page->out, "<p class=\"rest\">%s</p>",
               phrase_format(_("All %s values are in measurements.csv."), words_count(all).text).text);
}
