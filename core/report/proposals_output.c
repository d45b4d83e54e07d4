#include "report/proposals_output.h"

#include "input/csv_out.h"
#include "learn/amendment.h"
#include "report/page_sections.h"

#include <glib/gstdio.h>

static void take_proposal(void *proposed_commands, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->satellite != NO_SATELLITE)
        proposals_take(proposed_commands, event);
}

static void take_comparison(void *proposed_commands, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->satellite != NO_SATELLITE)
        proposals_take_comparisons(proposed_commands, event);
}

Proposals *proposals_read(Record *record, GError **error)
{
    g_autoptr(Proposals) proposed_commands = proposals_new();
    EventKinds observed = EVENT_BIT(EVENT_OBSERVED);
    if (!record_each(record, observed | EVENT_BIT(EVENT_PROPOSAL), take_proposal, proposed_commands, error) ||
        !record_each(record, observed | EVENT_BIT(EVENT_COMPARISON), take_comparison, proposed_commands, error))
        return NULL;
    for (guint i = 0; i < proposals_commands(proposed_commands)->len; i++)
        proposals_conclude(proposed_commands, proposals_commands(proposed_commands)->pdata[i]);
    return g_steal_pointer(&proposed_commands);
}

char *proposals_satellites(const ProposedCommand *proposed_command, const RunFacts *facts, const char *between)
{
    GString *ids = g_string_new(NULL);
    for (guint i = 0; i < proposed_command->satellites->len; i++)
        g_string_append_printf(ids, "%s%s", i ? between : "",
                               facts->satellites[g_array_index(proposed_command->satellites, int, i)].id);
    return g_string_free(ids, FALSE);
}

static void write_lesson(CsvOut *out, const ProposedCommand *proposed_command, const RunFacts *facts)
{
    bool for_some = proposed_command->shares_name ||
                    (proposed_command->spelled_out && proposed_command->satellites->len < facts->satellite_count);
    g_autofree char *ids = for_some ? proposals_satellites(proposed_command, facts, "|") : NULL;
    for (guint i = 0; i < proposed_command->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(proposed_command->proposals, Proposal, i);
        g_auto(GStrv) cells = amendment_cells(&(Amendment){proposed_command, 0, ids}, i, false);
        g_free(cells[COLUMN_DESCRIPTION]);
        cells[COLUMN_DESCRIPTION] =
            g_strdup_printf("Seen %d of %s, within %s", proposal->seen,
                            words_counted(proposed_command->sent, "time").text, words_span(proposal->delay).text);
        csv_out_row(out, (const char *const *)cells, COMMAND_COLUMN_COUNT);
    }
}

bool proposals_write(const Proposals *proposed_commands, const RunFacts *facts, const char *folder, GError **error)
{
    const GPtrArray *all = proposed_commands ? proposals_commands(proposed_commands) : &(GPtrArray){0};
    g_autofree char *path = g_build_filename(folder, "proposals.csv", NULL);
    size_t count = 0;
    for (guint i = 0; i < all->len; i++)
        count += ((const ProposedCommand *)all->pdata[i])->proposals->len;
    if (!count) {
        g_unlink(path); /* a resumed run's repeats may have dropped all that was proposed */
        return true;
    }
    g_autoptr(CsvOut) out = csv_out_create(path, error);
    if (!out)
        return false;
    for (int column = 0; column < COMMAND_COLUMN_COUNT; column++)
        csv_out_text(out, COMMAND_COLUMNS[column].name);
    csv_out_end_row(out);
    for (guint i = 0; i < all->len; i++)
        write_lesson(out, all->pdata[i], facts);
    return csv_out_finish(out, error);
}

static bool is_shown(const RunSummary *summary, const ProposedCommand *proposed_command)
{
    bool shown = summary->only == NO_SATELLITE;
    for (guint i = 0; i < proposed_command->satellites->len; i++)
        shown |= g_array_index(proposed_command->satellites, int, i) == summary->only;
    return shown;
}

void page_proposals(Page *page)
{
    const RunSummary *summary = page->summary;
    const GPtrArray *all = proposals_commands(summary->proposed_commands);
    markup(page->out, "<p>Best first. <code>satrun learn</code> puts those that you accept in the dictionary.</p>");
    page_table(page->out, "proposals", "Command|Criterion|>Seen|>Longest delay|>Timeout");
    for (guint i = 0; i < all->len; i++) {
        const ProposedCommand *proposed_command = all->pdata[i];
        if (!is_shown(summary, proposed_command))
            continue;
        g_autofree char *ids = proposals_satellites(proposed_command, summary->facts, ", ");
        bool names_satellites = proposed_command->shares_name && summary->only == NO_SATELLITE;
        markup(page->out, "<tbody><tr><th rowspan=\"%d\">%s <small>%s</small>",
               (int)MAX(proposed_command->proposals->len, 1), proposed_command->command, names_satellites ? ids : "");
        if (!proposed_command->proposals->len)
            markup(page->out, "<td colspan=\"4\">Nothing changed only after it.");
        for (guint k = 0; k < proposed_command->proposals->len; k++) {
            const Proposal *proposal = &g_array_index(proposed_command->proposals, Proposal, k);
            g_autoptr(GString) text = g_string_new(NULL);
            proposal_append(text, &proposal->criterion);
            if (k)
                markup(page->out, "<tr>");
            markup(page->out, "<td>%s<td class=\"n\">%d of %d<td class=\"n\">%s<td class=\"n\">%s", text->str,
                   proposal->seen, proposed_command->sent, words_span(proposal->delay).text,
                   k ? "" : words_span(proposed_command->timeout).text);
        }
        markup(page->out, "</tbody>\n");
    }
    markup(page->out, "</table>");
}
