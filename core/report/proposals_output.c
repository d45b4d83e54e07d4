#include "report/proposals_output.h"

#include "input/csv_out.h"
#include "learn/amendment.h"
#include "report/page_sections.h"

#include <glib/gstdio.h>

static void write_command(CsvOut *out, const ProposedCommand *command, const RunFacts *facts)
{
    bool for_some = command->shares_name || (command->spelled_out && command->satellites->len < facts->satellite_count);
    g_autofree char *ids = for_some ? proposals_satellites(command, facts, "|") : NULL;
    for (guint i = 0; i < command->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(command->proposals, Proposal, i);
        g_auto(GStrv) cells = amendment_cells(&(Amendment){command, 0, ids}, i, false);
        g_free(cells[COLUMN_DESCRIPTION]);
        cells[COLUMN_DESCRIPTION] =
            g_strdup_printf("Seen %d of %s, within %s", proposal->seen, words_counted(command->sent, "time").text,
                            words_span(proposal->delay).text);
        csv_out_row(out, (const char *const *)cells, COMMAND_COLUMN_COUNT);
    }
}

bool proposals_write(const Proposals *proposals, const RunFacts *facts, const char *folder, GError **error)
{
    const GPtrArray *all = proposals ? proposals_commands(proposals) : &(GPtrArray){0};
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
        write_command(out, all->pdata[i], facts);
    return csv_out_finish(out, error);
}

static bool is_shown(const RunSummary *summary, const ProposedCommand *command)
{
    bool shown = summary->only == NO_SATELLITE;
    for (guint i = 0; i < command->satellites->len; i++)
        shown |= g_array_index(command->satellites, int, i) == summary->only;
    return shown;
}

void page_proposals(Page *page)
{
    const RunSummary *summary = page->summary;
    const GPtrArray *all = proposals_commands(summary->proposals);
    markup(page->out, "<p>Best first. <code>satrun learn</code> puts those that you accept in the dictionary.</p>");
    page_table(page->out, "proposals", "Command|Criterion|>Seen|>Longest delay|>Timeout");
    for (guint i = 0; i < all->len; i++) {
        const ProposedCommand *command = all->pdata[i];
        if (!is_shown(summary, command))
            continue;
        g_autofree char *ids = proposals_satellites(command, summary->facts, ", ");
        bool names_satellites = command->shares_name && summary->only == NO_SATELLITE;
        markup(page->out, "<tbody><tr><th rowspan=\"%d\">%s <small>%s</small>", (int)MAX(command->proposals->len, 1),
               command->command, names_satellites ? ids : "");
        if (!command->proposals->len)
            markup(page->out, "<td colspan=\"4\">Nothing changed only after it.");
        for (guint k = 0; k < command->proposals->len; k++) {
            const Proposal *proposal = &g_array_index(command->proposals, Proposal, k);
            g_autoptr(GString) text = g_string_new(NULL);
            proposal_append(text, &proposal->criterion);
            if (k)
                markup(page->out, "<tr>");
            markup(page->out, "<td>%s<td class=\"n\">%d of %d<td class=\"n\">%s<td class=\"n\">%s", text->str,
                   proposal->seen, command->sent, words_span(proposal->delay).text,
                   k ? "" : words_span(command->timeout).text);
        }
        markup(page->out, "</tbody>\n");
    }
    markup(page->out, "</table>");
}
