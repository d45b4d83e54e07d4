#include "launch/monitor.h"

#include "codec/words.h"
#include "input/exit_status.h"
#include "link/socket.h"

static void say_what_is_sent(const Campaign *campaign)
{
    for (const Satellite *satellite = campaign->satellites;
         satellite < campaign->satellites + campaign->satellite_count; satellite++)
        for (const Link *link = satellite->links; link < satellite->links + satellite_own_links(satellite); link++) {
            ResolvedEndpoint resolved;
            for (const Poll *poll = link->polls; poll < link->polls + link->poll_count; poll++)
                print_error(EXIT_CLEAN, "%s, link %s: monitor sends the poll %s every %s", satellite->id, link->name,
                            poll->command->name, words_span(poll->period).text);
            if (!link->poll_count && endpoints_are_one_udp(&link->command, &link->telemetry) &&
                endpoint_resolve(&resolved, &link->telemetry, NULL) && !resolved.one_to_many)
                print_error(EXIT_CLEAN,
                            "%s, link %s: %s answers only commands, and monitor sends none; give the link a poll",
                            satellite->id, link->name, link->telemetry.text);
        }
}

int launch_monitor(const char *path, const CampaignOptions *choice, char **patterns, const MonitorOptions *options)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, path, choice);
    g_autoptr(Plan) plan = campaign ? plan_load(input, campaign, NULL) : NULL;
    g_autoptr(Monitor) monitor = !campaign || input_fault_count(input) ? NULL : monitor_new(input, campaign, patterns);
    if (!input_report(input) || !monitor)
        return EXIT_REFUSED;

    g_autoptr(GError) error = NULL;
    const RunnerPolicy policy = {.endless = true};
    const SupervisorSetup setup = {.campaign = campaign, .plan = plan, .policy = &policy, .listen_only = true};
    g_autoptr(Supervisor) supervisor = supervisor_new(&setup, &error);
    if (!supervisor)
        return print_error(EXIT_REFUSED, "%s", error->message);
    say_what_is_sent(campaign);
    return monitor_run(monitor, supervisor, options, &error) ? EXIT_CLEAN
                                                             : print_error(EXIT_FAILED, "%s", error->message);
}
