#include "launch/check.h"

#include "input/exit_status.h"
#include "input/text.h"
#include "launch/check_outline.h"
#include "launch/floor_claims_check.h"

#include <stdio.h>

static const char *need_of(const Approval *approval)
{
    if (approval->needs_two && approval->in_cleanup)
        return _("is hazardous, and in the cleanup: a run does not start until two people say yes; the cleanup then "
                 "sends it without asking");
    if (approval->needs_two)
        return _("is hazardous: a run asks two people each time, even with --allow");
    return approval->hazardous ? _("is hazardous: a run asks, or needs --allow")
                               : _("has no criteria: a run asks, or needs --learn");
}

static void print_summary(const Campaign *campaign, const Plan *plan, bool has_procedure)
{
    g_autofree char *size = campaign_describe_size(campaign);
    printf(has_procedure ? _("No faults in the campaign (%s) or the procedure.\n")
                         : _("No faults in the campaign (%s).\n"),
           size);
    size_t count = 0;
    const Approval *approvals = plan_approvals(plan, &count);
    for (size_t i = 0; i < count; i++) {
        const Approval *approval = &approvals[i];
        g_autofree char *note = g_strdup_printf(_("%s:%u: note: %s %s"), approval->place.file, approval->place.line,
                                                approval->command, need_of(approval));
        g_autofree char *safe = text_safe(note);
        puts(safe);
    }
}

int launch_check(const char *path, const char *procedure, const CampaignOptions *chosen, bool as_json)
{
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, path, chosen);
    g_autoptr(Plan) plan = campaign ? plan_load(input, campaign, procedure) : NULL;
    if (plan)
        floor_claims_check(input, campaign, plan_program(plan));
    if (!input_report(input) || !campaign)
        return EXIT_REFUSED;
    if (as_json)
        check_outline_print(input, plan);
    else
        print_summary(campaign, plan, procedure != NULL);
    return EXIT_CLEAN;
}
