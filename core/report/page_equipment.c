#include "report/page_equipment.h"

#include <string.h>

enum { MOST_NAMED = 10, MOST_IDENTITIES = 8 };

static int index_of_piece(const RunSummary *summary, size_t nth)
{
    return summary->satellites[summary->satellite_count + nth].index;
}

/* By the run's own date, so that the page is the same whenever it is written. */
static bool is_overdue(const RunSummary *summary, const RecordedSatellite *piece)
{
    const char *due = piece->calibration_due;
    return due && strncmp(due, words_time(summary->end).text, strlen(due)) < 0;
}

char *page_overdue_equipment(const RunSummary *summary)
{
    GString *text = g_string_new(_("Calibration overdue:"));
    size_t count = 0;
    for (size_t i = 0; i < summary->equipment_count; i++) {
        const RecordedSatellite *piece = &summary->facts->satellites[index_of_piece(summary, i)];
        if (is_overdue(summary, piece) && ++count <= MOST_NAMED)
            g_string_append_printf(text, "%s %s (%s)", count > 1 ? "," : "", piece->id, piece->calibration_due);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(text, _(" and %s more"), words_count((int64_t)count - MOST_NAMED).text);
    return g_string_free(g_string_append_c(text, '.'), !count);
}

void page_equipment_warning(const Page *page)
{
    g_autofree char *overdue = page_overdue_equipment(page->summary);
    if (overdue)
        markup(page->out, _("<p><b>%s</b> See <a href=\"#equipment\">the equipment</a>.</p>"), overdue);
}

/* An instrument that was changed for another during the run has said two things. */
static void note_identity(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    GPtrArray *all = context;
    GPtrArray *said = event->satellite == NO_SATELLITE ? NULL : all->pdata[event->satellite];
    const char *text = event->identity.text;
    if (said && text && said->len < MOST_IDENTITIES && !g_ptr_array_find_with_equal_func(said, text, g_str_equal, NULL))
        g_ptr_array_add(said, g_strdup(text));
}

static void write_piece(const Page *page, const RecordedSatellite *piece, const GPtrArray *said)
{
    markup(page->out, "<tr><th>%s<td>", piece->id);
    for (guint i = 0; i < said->len; i++)
        markup(page->out, "<div><code>%s</code></div>", (const char *)said->pdata[i]);
    markup(page->out, "<td>%s<td>%s", piece->serial ? piece->serial : "",
           piece->calibration_due ? piece->calibration_due : "");
    if (is_overdue(page->summary, piece))
        markup(page->out, " <mark>%s</mark>", _("Overdue"));
    markup(page->out, "\n");
}

void page_equipment(Page *page)
{
    RunSummary *summary = page->summary;
    const RunFacts *facts = summary->facts;
    g_autoptr(GPtrArray) said = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < facts->satellite_count; i++)
        g_ptr_array_add(said, g_ptr_array_new_with_free_func(g_free));
    record_each(summary->record, EVENT_BIT(EVENT_IDENTITY), note_identity, said,
                summary->error ? NULL : &summary->error);
    page_table(page->out, "", _("Equipment|What it said it is|Serial number|Calibration due"));
    for (size_t i = 0; i < summary->equipment_count; i++)
        write_piece(page, &facts->satellites[index_of_piece(summary, i)], said->pdata[index_of_piece(summary, i)]);
    markup(page->out, "</table>");
}
