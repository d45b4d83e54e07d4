#include "report/shortfall.h"

#include "report/format.h"

char *shortfall_words(const RunSummary *summary)
{
    const SatelliteSummary *first = NULL;
    int64_t count = 0;
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count; satellite++) {
        if (!satellite->complete && !count++)
            first = satellite;
    }
    if (summary->only != NO_SATELLITE && !first)
        return NULL;
    if (!summary->ended && record_is_live(summary->record))
        return g_strdup(_("The run is still going on."));
    if (!summary->ended)
        return g_strdup_printf(_("The run was interrupted: its record ends at %s UTC."), words_time(summary->end).text);
    if (!first)
        return summary->stopped ? g_strdup_printf(_("The run was stopped: %s"), summary->stopped) : NULL;
    const char *why = first->stopped     ? first->stopped
                      : summary->stopped ? summary->stopped
                                         : _("no reason was recorded");
    if (count == 1)
        return g_strdup_printf(_("%s stopped early: %s"), first->id, why);
    return g_strdup_printf(_("%s of %s satellites stopped early. %s: %s"), words_count(count).text,
                           words_count((int64_t)summary->satellite_count).text, first->id, why);
}

char *shortfall_unsafe_words(const RunSummary *summary)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count; satellite++)
        if (satellite->owed)
            g_string_append_printf(text, _("%s is not safe: it was not sent %s.\n"), satellite->id, satellite->owed);
    return text->len ? g_strconcat(text->str, _("'satrun resume' sends what is owed."), NULL) : NULL;
}
