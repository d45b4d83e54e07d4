#include "report/proposals_output.h"

#include "input/csv_out.h"
#include "learn/amendment.h"
#include "report/format.h"

#include <glib/gstdio.h>

static void write_command(CsvOut *out, const ProposedCommand *command, const RunFacts *facts)
{
    bool for_some = command->shares_name || (command->spelled_out && command->satellites->len < facts->satellite_count);
    g_autofree char *ids = for_some ? proposals_satellites(command, facts, "|") : NULL;
    for (guint i = 0; i < command->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(command->proposals, Proposal, i);
        g_auto(GStrv) cells = amendment_cells(&(Amendment){command, 0, ids}, i, false);
        g_free(cells[COLUMN_DESCRIPTION]);
        cells[COLUMN_DESCRIPTION] = g_strdup_printf(
            translate_counted("Seen %d of %s time, within %s", "Seen %d of %s times, within %s", command->sent),
            proposal->seen, words_count(command->sent).text, words_span(proposal->delay).text);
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
