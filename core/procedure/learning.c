#include "procedure/learning.h"

#include "learn/observation.h"
#include "learn/proposals.h"
#include "procedure/confirmed_criteria.h"
#include "procedure/emit.h"
#include "procedure/question.h"

struct Learning {
    Observation *observation;
    GHashTable *proposed;
    Proposals *proposals;
    ProposedCommand *latest; /* that the attempt at hand added to */
    bool quiet;              /* the operator wants no more questions about proposals */

    ConfirmedCriteria *confirmed;
};

static Learning *learning_of(Runner *runner)
{
    if (runner->learning)
        return runner->learning;
    Learning *learning = runner->learning = g_new(Learning, 1);
    *learning = (Learning){
        .proposed = g_hash_table_new(NULL, NULL),
        .proposals = proposals_new(),
        .confirmed = confirmed_new(runner->setup.satellite),
    };
    return learning;
}

void learning_restore(Runner *runner, const char *confirmed)
{
    g_auto(GStrv) lines = g_strsplit(confirmed ? confirmed : "", "\n", -1);
    for (char **line = lines; *line; line++)
        confirmed_add(learning_of(runner)->confirmed, *line);
}

void learning_free(Runner *runner)
{
    Learning *learning = runner->learning;
    learning_drop(runner);
    if (!learning)
        return;
    g_hash_table_unref(learning->proposed);
    proposals_free(learning->proposals);
    confirmed_free(learning->confirmed);
    g_free(learning);
}

const Step *learning_confirmed(Runner *runner, const Step *step)
{
    return runner->learning ? confirmed_step(runner->learning->confirmed, step, runner_instruction(runner)) : step;
}

void learning_apply(Runner *runner)
{
    if (runner->computing.step || runner->extra)
        return;
    const Step *step = runner_step(runner), *compiled = learning_confirmed(runner, step);
    if (compiled != step)
        steps_replace(runner->steps, runner->position.row, compiled);
}

void learning_observe(Runner *runner)
{
    const Step *step = runner_step(runner);
    ObservationSetup setup = {
        runner->tracker->judge, step->judgement.judge_link,   step->watch, step->watch_count, step->common,
        runner->started,        learning_of(runner)->proposed};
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
    sink_emit(runner->setup.events, event);
    proposals_take(runner->learning->proposals, event);
    proposals_take_comparisons(runner->learning->proposals, event);
}

/* The caller frees it. */
static char *list_proposals(const ProposedCommand *command)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < command->proposals->len; i++)
        proposal_append(g_string_append(out, i ? "; " : ""), &g_array_index(command->proposals, Proposal, i).criterion);
    return g_string_free(out, FALSE);
}

bool learning_report(Runner *runner, Result *result)
{
    Learning *learning = runner->learning;
    const Step *step = runner_step(runner);
    if (!learning || !learning->observation || result->verdict != VERDICT_UNJUDGED || runner->position.stopped ||
        runner->now < runner->until)
        return false;
    const Command *command = step->definition;
    g_autofree char *place =
        g_strdup_printf("%s:%u", runner->setup.satellite->commands->path, command ? command->place.line : 0);
    Event observed = {EVENT_OBSERVED, (int)runner->setup.satellite->index, runner->now,
                      .observed = {result->attempt, step->command, place, step->id, confirmed_data(step),
                                   .spelled_out = !command,
                                   .hazardous = command ? command->hazardous : step->hazard_count > 0}};
    take(runner, &observed);
    observation_report(learning->observation, &(Sent){command, step->encoded, runner->sequence},
                       (EventSink){take, runner}, &observed);
    learning->latest = proposals_latest(learning->proposals, (int)runner->setup.satellite->index);
    proposals_conclude(learning->proposals, learning->latest);
    bool proposes = learning->latest->proposals->len;
    g_autofree char *listed = list_proposals(learning->latest);
    result->reason = reason_in(proposes ? reason_add(runner->reason, CAUSE_PROPOSED, listed)
                                        : reason_add(runner->reason, CAUSE_NOTHING_PROPOSED));
    return proposes && runner->setup.policy->attended && !learning->quiet && !runner_in_cleanup(runner);
}

static void accept_proposals(Runner *runner)
{
    const ProposedCommand *latest = runner->learning->latest;
    g_autofree char *key = confirmed_key(runner_step(runner));
    GVariantBuilder rows = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(sssss)"));
    for (guint i = 0; i < latest->proposals->len; i++) {
        const CriterionSpec *spec = &g_array_index(latest->proposals, Proposal, i).criterion;
        g_variant_builder_add(&rows, "(sssss)", spec->parameter, spec->method, spec->value, spec->tolerance,
                              spec->when);
    }
    g_autoptr(GVariant) confirmed = g_variant_ref_sink(g_variant_new(CONFIRMED_TYPE, key, latest->timeout, &rows));
    g_autofree char *line = g_variant_print(confirmed, FALSE);
    g_autofree char *listed = list_proposals(latest);
    confirmed_add(runner->learning->confirmed, line);
    emit(runner, &(Event){EVENT_CONFIRMED, .confirmed = {line}});
    emit_note(runner, CAUSE_CRITERIA_CONFIRMED, runner_step(runner)->command, listed);
}

static bool await_confirmation(Runner *runner)
{
    if (runner->question)
        return emit_waiting(runner, ACTIVITY_ASKING, NANOS_NEVER);
    if (runner->answer == CHOICE_ACCEPT)
        accept_proposals(runner);
    runner->learning->quiet = runner->answer == CHOICE_QUIET;
    return runner_hand_back(runner);
}

bool learning_ask(Runner *runner)
{
    const ProposedCommand *latest = runner->learning->latest;
    g_autofree char *listed = list_proposals(latest);
    g_autoptr(GString) text =
        reason_add(NULL, CAUSE_ASK_PROPOSAL, runner_step(runner)->command, listed, words_span(latest->timeout).text);
    question_ask(runner, QUESTION_PROPOSAL, OFFER(ACCEPT) | OFFER(LATER) | OFFER(QUIET), text);
    return runner_turn_to(runner, await_confirmation);
}
