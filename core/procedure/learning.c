#include "codec/duration.h"
#include "learn/observation.h"
#include "learn/proposals.h"
#include "procedure/confirmed_criteria.h"
#include "procedure/runner_private.h"

struct Learning {
    Observation *observation;
    GHashTable *proposed;
    Proposals *proposed_commands;
    ProposedCommand *proposed_command; /* that the attempt at hand added to */
    bool quiet;                        /* the operator wants no more questions about proposals */

    ConfirmedCriteria *learnt;
    const Step **steps; /* takes the place of the plan's, which other satellites share */
};

static Learning *learning_of(Runner *runner)
{
    if (runner->learning)
        return runner->learning;
    Learning *learning = runner->learning = g_new(Learning, 1);
    *learning = (Learning){
        .proposed = g_hash_table_new(NULL, NULL),
        .proposed_commands = proposals_new(),
        .learnt = confirmed_new(runner->setup.satellite),
    };
    return learning;
}

void learning_restore(Runner *runner, const char *learnt)
{
    g_auto(GStrv) lines = g_strsplit(learnt ? learnt : "", "\n", -1);
    for (char **line = lines; *line; line++)
        confirmed_add(learning_of(runner)->learnt, *line);
}

void learning_free(Runner *runner)
{
    Learning *learning = runner->learning;
    learning_drop(runner);
    if (!learning)
        return;
    g_hash_table_unref(learning->proposed);
    proposals_free(learning->proposed_commands);
    confirmed_free(learning->learnt);
    g_free((void *)learning->steps);
    g_free(learning);
}

void learning_apply(Runner *runner)
{
    Learning *learning = runner->learning;
    const Step *step = runner_step(runner);
    const Step *compiled = learning ? confirmed_step(learning->learnt, step, runner_instruction(runner)) : step;
    if (compiled == step)
        return;
    if (!learning->steps)
        runner->steps = learning->steps = g_memdup2(runner->steps, (runner->program->count + 1) * sizeof(Step *));
    learning->steps[runner->position.row] = compiled;
}

void learning_observe(Runner *runner)
{
    const Step *step = runner_step(runner);
    ObservationSetup setup = {
        runner->judge,   step->judgement.judge_link,   step->watch, step->watch_count, step->common,
        runner->started, learning_of(runner)->proposed};
    learning_drop(runner);
    runner->learning->observation = observation_new(&setup, runner->now);
}

void learning_open(Runner *runner, Nanos sent)
{
    if (runner->learning && runner->learning->observation)
        observation_open(runner->learning->observation, sent, sent + runner_step(runner)->judgement.timeout + 1);
}

void learning_packet(Runner *runner, int link, CachedPacket *cached)
{
    if (runner->learning && runner->learning->observation)
        observation_packet(runner->learning->observation, link, cached);
}

void learning_drop(Runner *runner)
{
    if (runner->learning)
        g_clear_pointer(&runner->learning->observation, observation_free);
}

static void take(void *context, const Event *event)
{
    Runner *runner = context;
    Event told = *event;
    tell(runner, &told);
    proposals_take(runner->learning->proposed_commands, &told);
    proposals_take_comparisons(runner->learning->proposed_commands, &told);
}

static void append_proposals(GString *out, const ProposedCommand *proposed_command)
{
    for (guint i = 0; i < proposed_command->proposals->len; i++)
        proposal_append(g_string_append(out, i ? "; " : ""),
                        &g_array_index(proposed_command->proposals, Proposal, i).criterion);
}

bool learning_report(Runner *runner, Event *result)
{
    Learning *learning = runner->learning;
    const Step *step = runner_step(runner);
    if (!learning || !learning->observation || verdict_named(result->status) != VERDICT_UNJUDGED ||
        runner->position.stopped || runner->now < runner->until)
        return false;
    const Command *command = step->definition;
    g_autofree char *place =
        g_strdup_printf("%s:%u", runner->setup.satellite->commands->path, command ? command->place.line : 0);
    take(runner, &(Event){EVENT_OBSERVED, .attempt = result->attempt, .place = place, .command = step->command,
                          .name = command ? command->name : NULL, .number = step->id, .data = confirmed_data(step),
                          .status = (command ? command->hazardous : step->hazard_count) ? "hazardous" : NULL});
    observation_report(learning->observation, &(Sent){command, step->encoded, runner->sequence},
                       (EventSink){take, runner}, (Event){.attempt = result->attempt, .command = step->command});
    learning->proposed_command = proposals_latest(learning->proposed_commands, (int)runner->setup.satellite->index);
    proposals_conclude(learning->proposed_commands, learning->proposed_command);
    bool proposes = learning->proposed_command->proposals->len;
    g_string_append(runner->reason, g_str_has_suffix(runner->reason->str, ".") ? " " : ". ");
    append_proposals(g_string_append(runner->reason, proposes ? "Proposed: " : "Nothing to propose"),
                     learning->proposed_command);
    result->text = runner->reason->str;
    return proposes && runner->setup.policy->attended && !learning->quiet && !runner_in_cleanup(runner);
}

static void accept_lesson(Runner *runner)
{
    const ProposedCommand *proposed_command = runner->learning->proposed_command;
    g_autofree char *key = confirmed_key(runner_step(runner));
    GVariantBuilder rows = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(sssss)"));
    for (guint i = 0; i < proposed_command->proposals->len; i++) {
        const CriterionSpec *spec = &g_array_index(proposed_command->proposals, Proposal, i).criterion;
        g_variant_builder_add(&rows, "(sssss)", spec->parameter, spec->method, spec->value, spec->tolerance,
                              spec->when);
    }
    g_autoptr(GVariant) learnt =
        g_variant_ref_sink(g_variant_new(CONFIRMED_TYPE, key, proposed_command->timeout, &rows));
    g_autofree char *line = g_variant_print(learnt, FALSE);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s is judged from now on by ", runner_step(runner)->command);
    append_proposals(text, proposed_command);
    confirmed_add(runner->learning->learnt, line);
    tell(runner, &(Event){EVENT_NOTE, .text = text->str, .expected = line});
}

enum { ACCEPT, LATER, QUIET };

static bool await_confirmation(Runner *runner)
{
    if (runner->answer == NO_ANSWER)
        return tell_waiting(runner, "asking", NANOS_NEVER);
    if (runner->answer == ACCEPT)
        accept_lesson(runner);
    runner->learning->quiet = runner->answer == QUIET;
    return runner_turn_to(runner, flow_end_row);
}

bool learning_ask(Runner *runner)
{
    static const char *const CHOICES[] = {[ACCEPT] = "accept", [LATER] = "later", [QUIET] = "quiet", NULL};
    const ProposedCommand *proposed_command = runner->learning->proposed_command;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Judge %s in the rest of this run by ", runner_step(runner)->command);
    append_proposals(text, proposed_command);
    duration_append(g_string_append(text, ", within "), proposed_command->timeout);
    g_string_append(text, "? With later it is observed again; quiet also ends these questions.");
    tell_question(runner, "proposal", CHOICES, text->str);
    return runner_turn_to(runner, await_confirmation);
}
