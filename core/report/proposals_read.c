#include "report/proposals_read.h"

static void take_proposal(void *proposals, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->satellite != NO_SATELLITE)
        proposals_take(proposals, event);
}

static void take_comparison(void *proposals, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->satellite != NO_SATELLITE)
        proposals_take_comparisons(proposals, event);
}

Proposals *proposals_read(Record *record, GError **error)
{
    g_autoptr(Proposals) proposals = proposals_new();
    EventKinds observed = EVENT_BIT(EVENT_OBSERVED);
    if (!record_each(record, observed | EVENT_BIT(EVENT_PROPOSAL), take_proposal, proposals, error) ||
        !record_each(record, observed | EVENT_BIT(EVENT_COMPARISON), take_comparison, proposals, error))
        return NULL;
    for (guint i = 0; i < proposals_commands(proposals)->len; i++)
        proposals_conclude(proposals, proposals_commands(proposals)->pdata[i]);
    return g_steal_pointer(&proposals);
}

char *proposals_satellites(const ProposedCommand *command, const RunFacts *facts, const char *between)
{
    GString *ids = g_string_new(NULL);
    for (guint i = 0; i < command->satellites->len; i++)
        g_string_append_printf(ids, "%s%s", i ? between : "",
                               facts->satellites[g_array_index(command->satellites, int, i)].id);
    return g_string_free(ids, FALSE);
}
