#include "sim/model.h"

#include <string.h>

/* Satellites take turns within a period, so that a fleet's packets do not all come in one burst. */
enum { TURNS = 16 };

typedef enum { JOB_CUE, JOB_ENACT, JOB_REJECT } JobKind;

/* Something that is to happen. */
typedef struct {
    Nanos at;
    JobKind kind;
    const Cue *cue;    /* JOB_CUE */
    GPtrArray *spared; /* JOB_ENACT: each Parameter that the command's cues move, which its criteria then do not */
    Received received; /* owns its data */
} Job;

typedef struct {
    Nanos period, next; /* `next` is NANOS_NEVER for an event packet */
} Beat;

struct Model {
    const Script *script;
    const Satellite *satellite;
    ModelSettings settings;
    ModelPorts ports;
    Stage stage;
    Beat *beats; /* by the packet's index */
    Nanos next_beat;
    GQueue jobs;        /* by time, then in the order of their making */
    uint32_t *triggers; /* how often each cue's command has come */
    Nanos silent_until, deaf_until, lossy_until;
    double loss;
};

static const Cue *cue_at(const Model *model, guint index)
{
    return &g_array_index(model->script->cues, Cue, index);
}

/* When a span of the scenario that starts at `start` ends. */
static Nanos after(const Model *model, Nanos start, Nanos span)
{
    double scaled = (double)span / model->settings.speed;
    return span == NANOS_NEVER || scaled >= (double)(NANOS_NEVER - start) ? NANOS_NEVER : start + (Nanos)scaled;
}

static void job_free(void *pointer)
{
    Job *job = pointer;
    g_clear_pointer(&job->spared, g_ptr_array_unref);
    g_free((void *)job->received.data.data);
    g_free(job);
}

static void plan_job(Model *model, Job job)
{
    job.received.data.data = g_memdup2(job.received.data.data, job.received.data.size);
    GList *earlier = model->jobs.tail;
    while (earlier && ((Job *)earlier->data)->at > job.at)
        earlier = earlier->prev;
    g_queue_insert_after(&model->jobs, earlier, g_memdup2(&job, sizeof job));
}

static void send_rendered(void *context, const Packet *kind)
{
    Model *model = context;
    const Stage *stage = &model->stage;
    if (stage->now < model->silent_until ||
        (stage->now < model->lossy_until && g_rand_double(stage->random) < model->loss))
        return;
    model->ports.packet(model->ports.context, kind->id, (Bytes){stage->packet->data, stage->packet->len});
}

static void send_packet(Model *model, const Packet *packet)
{
    const Stage *stage = &model->stage;
    state_render(stage->state, packet, stage->now, stage->random, stage->packet);
    send_rendered(model, packet);
}

static void change_parameter(Model *model, const Cue *cue, const Received *received)
{
    State *state = model->stage.state;
    Nanos now = model->stage.now;
    Value given = cue->goal ? behaviour_operand(cue->goal, 0, received, &model->stage).value : value_none();
    Value present = state_get(state, cue->parameter, now);
    Nanos end = MAX(after(model, now, cue->duration), now + 1);
    if (cue->action == CUE_SET)
        state_set(state, cue->parameter, given, now);
    else if (cue->action == CUE_ADD && value_is_number(given))
        state_set(state, cue->parameter, value_add(present, given), now);
    else if (cue->action == CUE_RAMP && value_is_number(given))
        state_move(state, cue->parameter,
                   value_to_double(value_subtract(given, present)) * NANOS_PER_SECOND / (double)(end - now), now, end);
    else if (cue->action == CUE_HOLD)
        state_move(state, cue->parameter, 0, now, now);
    else if (cue->action == CUE_CLOCK)
        state_move(state, cue->parameter, cue->amount * model->settings.speed, now, NANOS_NEVER);
    else if (cue->action == CUE_NOISE)
        state_noise(state, cue->parameter, cue->amount);
}

/* Forgets all but the faults that the scenario has timed from the start. */
static void reboot(Model *model, Nanos back)
{
    model->silent_until = MAX(model->silent_until, back);
    model->deaf_until = back;
    state_free(model->stage.state);
    model->stage.state = state_copy(model->script->behaviour->initial);
    for (GList *link = model->jobs.head, *next; link; link = next) {
        const Job *job = link->data;
        next = link->next;
        if (!job->cue || job->cue->trigger != ON_START) {
            job_free(link->data);
            g_queue_delete_link(&model->jobs, link);
        }
    }
    for (guint i = 0; i < model->script->cues->len; i++) {
        const Cue *cue = cue_at(model, i);
        if (cue->trigger == ON_START && cue->parameter && cue->delay == 0 &&
            scope_includes(cue->scope, model->satellite->id))
            change_parameter(model, cue, NULL);
    }
}

static void play(Model *model, const Cue *cue, const Received *received)
{
    Nanos now = model->stage.now, end = after(model, now, cue->duration);
    switch (cue->action) {
    case CUE_EMIT:
        send_packet(model, cue->packet);
        break;
    case CUE_PERIOD:
        model->beats[cue->packet->index] = (Beat){cue->duration, now};
        model->next_beat = now;
        break;
    case CUE_SILENCE:
        model->silent_until = end;
        break;
    case CUE_LOSS:
        model->loss = cue->amount;
        model->lossy_until = end;
        break;
    case CUE_REBOOT:
        reboot(model, end);
        break;
    case CUE_DISCONNECT:
        model->ports.hang_up(model->ports.context, end - now);
        break;
    default:
        change_parameter(model, cue, received);
    }
}

static void do_job(Model *model, const Job *job)
{
    model->stage.now = job->at;
    model->stage.spared = job->spared;
    if (job->kind == JOB_CUE)
        play(model, job->cue, &job->received);
    else if (job->kind == JOB_ENACT)
        behaviour_enact(model->script->behaviour, &job->received, &model->stage);
    else
        behaviour_reject(model->script->behaviour, &job->received, &model->stage);
}

static void beat(Model *model, Nanos now)
{
    const Telemetry *telemetry = model->satellite->telemetry;
    model->stage.now = now;
    model->next_beat = NANOS_NEVER;
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        Beat *own = &model->beats[i];
        if (own->next <= now) {
            send_packet(model, telemetry->packets[i]);
            own->next += ((now - own->next) / own->period + 1) * own->period;
        }
        model->next_beat = MIN(model->next_beat, own->next);
    }
}

static Nanos next_job(const Model *model)
{
    return model->jobs.head ? ((const Job *)model->jobs.head->data)->at : NANOS_NEVER;
}

void model_advance(Model *model, Nanos now)
{
    while (next_job(model) <= now) {
        Job *job = g_queue_pop_head(&model->jobs);
        do_job(model, job);
        job_free(job);
    }
    if (model->next_beat <= now)
        beat(model, now);
}

Nanos model_deadline(const Model *model)
{
    return MIN(next_job(model), model->next_beat);
}

static bool is_triggered(const Cue *cue, const Received *received)
{
    if (cue->trigger == ON_BYTES)
        return cue->id == received->id && received->data.size >= cue->data.size &&
               (cue->data.size == 0 || memcmp(received->data.data, cue->data.data, cue->data.size) == 0);
    return cue->trigger == ON_ANY_COMMAND || (cue->trigger == ON_COMMAND && cue->command == received->command);
}

/* What the scenario makes of one command. */
typedef struct {
    GPtrArray *cues;
    uint32_t refusal;
    bool ignored;
    Nanos delay;
} Treatment;

static void treat(Model *model, const Received *received, Treatment *treatment)
{
    for (guint i = 0; i < model->script->cues->len; i++) {
        const Cue *cue = cue_at(model, i);
        if (!is_triggered(cue, received) || !scope_includes(cue->scope, model->satellite->id))
            continue;
        if (cue->nth && ++model->triggers[i] != cue->nth)
            continue;
        if (cue->action == CUE_IGNORE)
            treatment->ignored = true;
        else if (cue->action == CUE_REFUSE)
            treatment->refusal = (uint32_t)cue->amount;
        else if (cue->action == CUE_DELAY)
            treatment->delay = cue->delay;
        else
            g_ptr_array_add(treatment->cues, (Cue *)cue);
    }
}

uint32_t model_command(Model *model, const Uplink *uplink, Nanos now)
{
    const Command *command = commands_identify(model->satellite->commands, uplink->id, uplink->data);
    Received received = {command, uplink->id, uplink->data, uplink->sequence};
    g_autoptr(GPtrArray) cues = g_ptr_array_new();
    Treatment treatment = {.cues = cues};
    treat(model, &received, &treatment);
    if (treatment.refusal && !uplink->replied && command)
        plan_job(model, (Job){now, JOB_REJECT, .spared = g_ptr_array_new(), .received = received});
    if (treatment.refusal || treatment.ignored || now < model->deaf_until)
        return treatment.refusal;

    Nanos start = after(model, now, treatment.delay);
    GPtrArray *spared = command ? g_ptr_array_new() : NULL;
    if (command)
        plan_job(model, (Job){start, JOB_ENACT, .spared = spared, .received = received});
    for (guint i = 0; i < cues->len; i++) {
        const Cue *cue = cues->pdata[i];
        if (spared && cue->action < CUE_NOISE)
            g_ptr_array_add(spared, (Parameter *)cue->parameter);
        plan_job(model, (Job){after(model, start, cue->delay), JOB_CUE, cue, .received = received});
    }
    return 0;
}

Model *model_new(const Scenario *scenario, const Satellite *satellite, ModelSettings settings, ModelPorts ports,
                 Nanos now)
{
    const Script *script = scenario_script(scenario, satellite);
    const Telemetry *telemetry = satellite->telemetry;
    const uint32_t seed[] = {settings.seed, g_str_hash(satellite->id)};
    Model *model = g_new(Model, 1);
    *model = (Model){.script = script,
                     .satellite = satellite,
                     .settings = settings,
                     .ports = ports,
                     .stage = {.state = state_copy(script->behaviour->initial),
                               .random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed)),
                               .packet = g_byte_array_new(),
                               .send = send_rendered,
                               .context = model},
                     .beats = g_new(Beat, telemetry->packet_count),
                     .next_beat = now + settings.period * (Nanos)(satellite->index % TURNS) / TURNS,
                     .triggers = g_new0(uint32_t, script->cues->len)};
    for (size_t i = 0; i < telemetry->packet_count; i++)
        model->beats[i] =
            (Beat){settings.period, telemetry->packets[i]->stale_after == 0 ? NANOS_NEVER : model->next_beat};
    for (guint i = 0; i < script->cues->len; i++) {
        const Cue *cue = cue_at(model, i);
        if (cue->trigger == ON_START && scope_includes(cue->scope, satellite->id))
            plan_job(model, (Job){after(model, now, cue->delay), JOB_CUE, .cue = cue});
    }
    return model;
}

void model_free(Model *model)
{
    g_queue_clear_full(&model->jobs, job_free);
    state_free(model->stage.state);
    g_rand_free(model->stage.random);
    g_byte_array_unref(model->stage.packet);
    g_free(model->beats);
    g_free(model->triggers);
    g_free(model);
}
