#include "launch/load.h"

#include "input/exit_status.h"
#include "launch/case_choice.h"
#include "launch/floor_claims_check.h"
#include "procedure/case_check.h"

void launch_clear(Launch *launch)
{
    g_clear_pointer(&launch->consoles, consoles_free);
    g_clear_pointer(&launch->cases, g_ptr_array_unref);
    g_clear_pointer(&launch->needs.approvals, g_array_unref);
    g_clear_pointer(&launch->plan, plan_free);
    g_clear_pointer(&launch->input, input_free);
}

bool launch_has_approval(const Launch *launch, const Approval *approval)
{
    const char *const *allowed = (const char *const *)launch->options->allow;
    if (approval->needs_two)
        return approval->in_cleanup && launch->progress &&
               g_ptr_array_find_with_equal_func(launch->progress->approved_by_two, approval->command, g_str_equal,
                                                NULL);
    if (approval->in_cleanup && launch->progress &&
        g_ptr_array_find_with_equal_func(launch->progress->approved, approval->command, g_str_equal, NULL))
        return true;
    return approval->hazardous ? allowed && g_strv_contains(allowed, approval->command) : launch->options->learn;
}

static void check_allowed(const Launch *launch, const char *name)
{
    const Campaign *campaign = launch->campaign;
    Hint hint = hint_start(launch->input, name);
    const Commands *previous = NULL;
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        const Commands *commands = campaign->satellites[i].commands;
        const Command *command = commands ? commands_find(commands, name) : NULL;
        if (command && command->needs_two)
            input_warning(launch->input, NOWHERE, "--allow '%s' has no effect: two people must say yes to it", name);
        if (!commands || command)
            return;
        for (size_t c = 0; commands != previous && c < commands->count && hint_offer(&hint, commands->items[c]->name);
             c++) {
        }
        previous = commands;
    }
    if (previous)
        input_fault(launch->input, NOWHERE, "--allow '%s': no such command%s", name, hint_text(&hint));
}

static void check_unattended(const Launch *launch)
{
    for (guint i = 0; i < launch->needs.approvals->len; i++) {
        const Approval *approval = &g_array_index(launch->needs.approvals, Approval, i);
        if (launch_has_approval(launch, approval))
            continue;
        if (approval->needs_two)
            input_fault(launch->input, approval->place,
                        "command '%s' is hazardous, and two people must say yes to it, which --allow does not replace: "
                        "run at a terminal, or with --attended",
                        approval->command);
        else if (approval->spelt_by)
            input_fault(launch->input, approval->place,
                        "'%s' has the bytes of the hazardous command %s, and nobody is there to confirm it. If the two "
                        "differ in an argument, such as a function code, write yes in its column fixed. --allow %s "
                        "would let both go out",
                        approval->spelt_by, approval->command, approval->command);
        else if (approval->hazardous)
            input_fault(launch->input, approval->place,
                        "command '%s' is hazardous, and nobody is there to confirm it: give --allow %s, or run at a "
                        "terminal or with --web",
                        approval->command, approval->command);
        else
            input_fault(launch->input, approval->place,
                        "command '%s' has no criterion, and nobody is there to confirm it: add one, give --learn, or "
                        "run at a terminal or with --web",
                        approval->command);
    }
    const Instruction *question = launch->needs.question;
    if (question && question->action == ACTION_ASK)
        input_fault(launch->input, question->place,
                    "action 'ask': nobody is there to answer: give --set %s=VALUE, or run at a terminal or with --web",
                    question->arguments);
    else if (question)
        input_fault(launch->input, question->place,
                    "action 'prompt': nobody is there to answer: run at a terminal or with --web");
}

static bool was_read(const Sitting *sitting, const InputFile *file)
{
    g_autofree char *hash = record_hash(file->bytes);
    for (size_t i = 0; i < sitting->input_count; i++)
        if (g_str_equal(sitting->inputs[i].sha256, hash))
            return true;
    return false;
}

/* In another procedure, the step that failed may no longer be in its case. */
static void check_same_procedure(const Launch *launch, const Record *earlier)
{
    const GPtrArray *files = input_files(launch->input);
    for (size_t i = launch->first_procedure_file; i < files->len; i++) {
        const InputFile *file = files->pdata[i];
        if (!host_has_read(launch->campaign->host, file) && !was_read(record_last_sitting(earlier), file))
            input_fault(launch->input, (Place){file->path, 0},
                        "--failed needs the procedure as it was in %s, and this file differs", launch->options->failed);
    }
}

/* Left out by mistake, an input would take its default. And an earlier answer must not be used unseen. */
static void check_same_settings(const Launch *launch, const Record *earlier)
{
    g_auto(LaunchOptions) then = {0};
    launch_options_restore(&then, record_last_sitting(earlier)->options, NULL);
    for (char **word = then.settings; word && *word; word++) {
        g_autofree char *name = g_strstrip(g_strndup(*word, strcspn(*word, "=")));
        if (settings_given(plan_settings(launch->plan), name).value.kind == VALUE_NONE)
            input_fault(launch->input, NOWHERE, "the run in %s had --set %s: give that again, or another value",
                        launch->options->failed, *word);
    }
}

static void check_cases(const Launch *launch)
{
    const Campaign *campaign = launch->campaign;
    for (size_t i = 0; i < campaign->satellite_count - campaign->equipment_count; i++)
        case_check(launch->input, plan_program(launch->plan), campaign->satellites[i].id, launch->cases->pdata[i]);
}

static void load_plan(Launch *launch, const Record *earlier)
{
    if (launch->supply_procedure)
        launch->supply_procedure(launch, launch->request);
    launch->first_procedure_file = input_files(launch->input)->len;
    if (procedure_is_typed(launch->procedure))
        input_set_encoding(launch->input, NOWHERE, "UTF-8");
    launch->plan = plan_load(launch->input, launch->campaign, launch->procedure);
    if (earlier) {
        check_same_procedure(launch, earlier);
        check_same_settings(launch, earlier);
    }
    for (char **name = launch->options->allow; name && *name; name++)
        check_allowed(launch, *name);
}

void launch_read(Launch *launch, const char *campaign, const char *procedure, const Record *earlier)
{
    const LaunchOptions *options = launch->options;
    launch->procedure = input_keep(launch->input, procedure);
    launch->campaign = campaign_load(launch->input, campaign,
                                     &(CampaignOptions){.only = options->only,
                                                        .encoding = options->encoding,
                                                        .tolerate_crashes = true,
                                                        .settings = options->settings});
    if (launch->campaign)
        load_plan(launch, earlier);
}

bool launch_load(Launch *launch, const char *campaign, const char *procedure)
{
    LaunchOptions *options = launch->options;
    launch->input = launch->input ? launch->input : input_new();
    if (options->most_failures < 0)
        input_fault(launch->input, NOWHERE, "--max-failures %d: must not be negative", options->most_failures);

    if (options->traffic_mb < 0 || (options->traffic_mb && options->record))
        input_fault(launch->input, NOWHERE, "--traffic-mb %d: %s", options->traffic_mb,
                    options->record ? _("--record keeps all traffic, so give only one of the two")
                                    : _("must not be negative"));
    if (options->phase && !(*options->phase && g_utf8_validate(options->phase, -1, NULL)))
        input_fault(launch->input, NOWHERE, "--phase needs a name, in UTF-8");

    g_autoptr(GError) error = NULL;
    g_autoptr(Record) earlier = options->failed ? record_open(options->failed, &error) : NULL;
    if (earlier)
        case_choice_from_failures(options, earlier, &error);
    if (earlier && !options->phase)
        options->phase = g_strdup(record_facts(earlier)->phase);
    if (error)
        return print_error(false, "%s", error->message);

    launch_read(launch, campaign, procedure, earlier);
    if (launch->plan) {
        /* A resume may owe safing. */
        if (!launch->progress)
            floor_claims_check(launch->input, launch->campaign, plan_program(launch->plan));
        launch->cases = case_choice_sets(options, launch->plan, launch->input);
        bool sound = input_fault_count(launch->input) == 0; /* or else its rows cannot be followed */
        if (sound && launch->cases && !launch->progress)
            check_cases(launch);
        launch->needs =
            operator_needs_find(launch->plan, sound && launch->cases ? (GHashTable **)launch->cases->pdata : NULL,
                                sound ? launch->progress : NULL, options->only_cleanup);
    }
    launch->consoles = consoles_new(&options->consoles, &error);
    if (error)
        input_fault(launch->input, NOWHERE, "%s", error->message);
    else if (launch->plan && !consoles_attended(launch->consoles))
        check_unattended(launch);
    return input_report(launch->input);
}
