#include "rejudge/command_check.h"

#include "plugin/adapter.h"

#include <string.h>

typedef struct {
    const Plan *plan;
    const Satellite *satellite;
    SatelliteSteps *steps;
    Variables *variables;
    BoundStep *room;
    Adapter *adapters[SATELLITE_MAX_LINKS];
} Side;

struct CommandCheck {
    Side corrected, recorded;
};

static Side side_of(const Plan *plan, const char *id)
{
    const Satellite *satellite = plan ? campaign_find(plan_campaign(plan), id) : NULL;
    return satellite ? (Side){plan, satellite, steps_new(plan, satellite, false), variables_new(plan, satellite),
                              .room = bound_step_new()}
                     : (Side){0};
}

static void side_clear(Side *side)
{
    for (size_t i = 0; i < SATELLITE_MAX_LINKS; i++)
        g_clear_pointer(&side->adapters[i], adapter_free);
    g_clear_pointer(&side->room, bound_step_free);
    g_clear_pointer(&side->variables, variables_free);
    g_clear_pointer(&side->steps, steps_free);
}

CommandCheck *command_check_new(const Plan *corrected, const Plan *recorded, const char *satellite)
{
    CommandCheck *check = g_new(CommandCheck, 1);
    *check = (CommandCheck){side_of(corrected, satellite), side_of(recorded, satellite)};
    return check;
}

void command_check_free(CommandCheck *check)
{
    side_clear(&check->corrected);
    side_clear(&check->recorded);
    g_free(check);
}

void command_check_take_variable(CommandCheck *check, const Assignment *assignment)
{
    variables_take(check->corrected.variables, assignment);
    if (check->recorded.variables)
        variables_take(check->recorded.variables, assignment);
}

/* NULL if it cannot be worked out. */
static const Step *step_of(Side *side, const Intent *intent, int64_t kept_for)
{
    VariableView view = {side->variables, NULL, kept_for};
    const Step *step = side->satellite ? variables_find_step(view, side->steps, (int)intent->step.row, NULL) : NULL;
    return step ? variables_bind_step(view, step, side->room, true, NULL) : NULL;
}

static bool same_bytes(Bytes one, Bytes other)
{
    return one.size == other.size && (!one.size || memcmp(one.data, other.data, one.size) == 0);
}

static void ignore_message(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const SatrunMessage *message)
{
}

static Adapter *open_adapter(const Link *link)
{
    g_autoptr(Adapter) adapter =
        adapter_open(link->adapter, SATRUN_GROUND, &(AdapterEvents){.message = ignore_message}, NULL, NULL);
    return adapter && adapter_add(adapter, link->adapter, 0, SATRUN_NO_CHANNEL, NULL) ? g_steal_pointer(&adapter)
                                                                                      : NULL;
}

static bool frames_as(Side *side, const Step *step, const Intent *intent)
{
    Adapter **adapter = &side->adapters[step->judgement.link];
    g_autoptr(GByteArray) transformed = NULL;
    Bytes data;
    if (!(*adapter || (*adapter = open_adapter(&side->satellite->links[step->judgement.link]))) ||
        !step_payload(step, &transformed, &data, NULL))
        return false;
    adapter_resume_after(*adapter, 0, (uint64_t)intent->command_number - 1);
    SatrunMessage message = {sizeof message,          SATRUN_COMMAND, 0, step->id, .data = {data.data, data.size},
                             .safing = intent->safing};
    Frames frames;
    return adapter_encode(*adapter, &message, &frames, NULL) && same_bytes(frames.bytes, intent->bytes);
}

static const char *transform_cell(const Side *side, const Intent *intent)
{
    return plan_program(side->plan)->rows[intent->step.row].transform;
}

bool command_check_would_send(CommandCheck *check, const Intent *intent, int64_t kept_for)
{
    Side *now = &check->corrected, *then = &check->recorded;
    const Step *step = step_of(now, intent, kept_for), *was = step_of(then, intent, kept_for);
    if (!step || g_strcmp0(now->satellite->links[step->judgement.link].name, intent->step.link) != 0)
        return false;
    if (frames_as(now, step, intent))
        return true;
    /* Frames with a time, a nonce or a session in them never come out alike, so what goes into them must do. */
    return was && was->id == step->id && same_bytes(was->data, step->data) &&
           g_str_equal(transform_cell(then, intent), transform_cell(now, intent)) && !frames_as(then, was, intent);
}
