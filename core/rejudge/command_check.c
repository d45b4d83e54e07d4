#include "rejudge/command_check.h"

#include "plugin/adapter.h"
#include "procedure/satellite_steps.h"

#include <string.h>

typedef struct {
    const Plan *plan;
    const Satellite *satellite;
    SatelliteSteps *steps;
    Adapter *adapters[SATELLITE_MAX_LINKS];
} Side;

struct CommandCheck {
    Side corrected, recorded;
};

CommandCheck *command_check_new(const Plan *corrected, const Plan *recorded, const char *satellite)
{
    CommandCheck *check = g_new(CommandCheck, 1);
    *check =
        (CommandCheck){{corrected, .satellite = campaign_find(plan_campaign(corrected), satellite)},
                       {recorded, .satellite = recorded ? campaign_find(plan_campaign(recorded), satellite) : NULL}};
    return check;
}

void command_check_free(CommandCheck *check)
{
    for (size_t i = 0; i < SATELLITE_MAX_LINKS; i++) {
        g_clear_pointer(&check->corrected.adapters[i], adapter_free);
        g_clear_pointer(&check->recorded.adapters[i], adapter_free);
    }
    g_clear_pointer(&check->corrected.steps, steps_free);
    g_clear_pointer(&check->recorded.steps, steps_free);
    g_free(check);
}

static const Step *step_of(Side *side, const Intent *intent)
{
    side->steps = side->steps ? side->steps : steps_new(side->plan, side->satellite, false);
    return steps_get(side->steps, intent->step.row);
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

static bool frames_as(Side *side, const Intent *intent)
{
    const Step *step = step_of(side, intent);
    Adapter **adapter = &side->adapters[step->judgement.link];
    g_autoptr(GByteArray) transformed = NULL;
    Bytes data;
    if (!(*adapter || (*adapter = open_adapter(&side->satellite->links[step->judgement.link]))) ||
        !step_payload(step, &transformed, &data, NULL))
        return false;
    adapter_resume_after(*adapter, 0, (uint64_t)intent->command_number - 1);
    SatrunMessage message = {sizeof message, SATRUN_COMMAND, 0, step->id, .data = {data.data, data.size}};
    Frames frames;
    return adapter_encode(*adapter, &message, &frames, NULL) && same_bytes(frames.bytes, intent->bytes);
}

static const char *transform_cell(const Side *side, const Intent *intent)
{
    return plan_program(side->plan)->rows[intent->step.row].transform;
}

bool command_check_would_send(CommandCheck *check, const Intent *intent)
{
    Side *now = &check->corrected, *then = &check->recorded;
    const Step *step = step_of(now, intent), *was = then->satellite ? step_of(then, intent) : NULL;
    if (g_strcmp0(now->satellite->links[step->judgement.link].name, intent->step.link) != 0)
        return false;
    if (frames_as(now, intent))
        return true;
    /* Frames with a time, a nonce or a session in them never come out alike, so what goes into them must do. */
    return was && was->id == step->id && same_bytes(was->data, step->data) &&
           g_str_equal(transform_cell(then, intent), transform_cell(now, intent)) && !frames_as(then, intent);
}
