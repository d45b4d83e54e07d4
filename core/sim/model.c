#include "sim/model.h"

#include "campaign/equipment.h"

#include <string.h>

/* Satellites take turns within a period, so that a fleet's packets do not all come in one burst. */
enum { TURNS = 16 };

typedef enum { JOB_ACTION, JOB_EXECUTE, JOB_REJECT } JobKind;

/* Something that is to happen. */
typedef struct {
    Nanos at;
    JobKind kind;
    const ScenarioAction *action; /* JOB_ACTION */
    /* JOB_EXECUTE: each Parameter that the command's actions move, which its criteria then do not. */
    GPtrArray *excluded;
    Received received; /* owns its data */
} Job;

typedef struct {
    Nanos period, next; /* `next` is NANOS_NEVER for an event packet */
} PacketTimer;

struct Model {
    const GroupScenario *group;
    const Satellite *satellite;
    ModelSettings settings;
    ModelPorts ports;
    Environment environment;
    PacketTimer *timers; /* by the packet's index */
    Nanos next_periodic;
    GQueue jobs;        /* by time, then in the order of their making */
    uint32_t *triggers; /* how often each action's command has come */
    Nanos silent_until, ignores_commands_until, lossy_until;
    double loss;
    GPtrArray *equipment, *users; /* their Models */
};

static const ScenarioAction *action_at(const Model *model, guint index)
{
    return &g_array_index(model->group->actions, ScenarioAction, index);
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
    g_clear_pointer(&job->excluded, g_ptr_array_unref);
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

bool model_is_silent(const Model *model, Nanos now)
{
    return now < model->silent_until;
}

bool model_is_rebooting(const Model *model, Nanos now)
{
    return now < model->ignores_commands_until;
}

static bool goes_missing(const Model *model)
{
    const Environment *environment = &model->environment;
    return environment->now < model->silent_until ||
           (environment->now < model->lossy_until && g_rand_double(environment->random) < model->loss);
}

static void send_rendered(void *context, const Packet *kind)
{
    Model *model = context;
    const Environment *environment = &model->environment;
    if (kind->alias || goes_missing(model))
        return;
    model->ports.packet(model->ports.context, kind, (Bytes){environment->packet->data, environment->packet->len});
}

static void send_packet(Model *model, const Packet *packet)
{
    const Environment *environment = &model->environment;
    state_render(environment->state, packet, environment->now, environment->random, environment->packet);
    send_rendered(model, packet);
}

/* The state that holds a parameter. For one of equipment, `parameter` becomes the equipment's own. */
static State *state_with(const Model *model, const Parameter **parameter)
{
    const Packet *packet = (*parameter)->packet;
    for (guint i = 0; packet->alias && i < model->equipment->len; i++) {
        const Model *owner = model->equipment->pdata[i];
        if (satellite_use_of(model->satellite, owner->satellite)->alias != packet->alias)
            continue;
        size_t first = telemetry_part(model->satellite->telemetry, packet->alias)->packets[0]->index;
        *parameter = &owner->satellite->telemetry->packets[packet->index - first]->parameters[(*parameter)->index];
        return owner->environment.state;
    }
    return model->environment.state;
}

static void change_parameter(Model *model, const ScenarioAction *action, const Received *received)
{
    const Parameter *parameter = action->parameter;
    State *state = state_with(model, &parameter);
    Nanos now = model->environment.now;
    Value given =
        action->target ? behaviour_operand(action->target, 0, received, &model->environment).value : value_none();
    Value present = state_get(state, parameter, now);
    Nanos end = MAX(after(model, now, action->duration), now + 1);
    if (action->kind == SCENARIO_SET)
        state_set(state, parameter, given, now);
    else if (action->kind == SCENARIO_ADD && value_is_number(given))
        state_set(state, parameter, value_add(present, given), now);
    else if (action->kind == SCENARIO_RAMP && value_is_number(given))
        state_move(state, parameter,
                   value_to_double(value_subtract(given, present)) * NANOS_PER_SECOND / (double)(end - now), now, end);
    else if (action->kind == SCENARIO_HOLD)
        state_move(state, parameter, 0, now, now);
    else if (action->kind == SCENARIO_CLOCK)
        state_move(state, parameter, action->amount * model->settings.speed, now, NANOS_NEVER);
    else if (action->kind == SCENARIO_NOISE)
        state_noise(state, parameter, action->amount);
}

/* Forgets all but the faults that the scenario has timed from the start. */
static void reboot(Model *model, Nanos back)
{
    model->silent_until = MAX(model->silent_until, back);
    model->ignores_commands_until = back;
    if (model->ports.rebooted)
        model->ports.rebooted(model->ports.context);
    state_free(model->environment.state);
    model->environment.state = state_copy(model->group->behaviour->initial);
    for (GList *link = model->jobs.head, *next; link; link = next) {
        const Job *job = link->data;
        next = link->next;
        if (!job->action || job->action->trigger != ON_START) {
            job_free(link->data);
            g_queue_delete_link(&model->jobs, link);
        }
    }
    for (guint i = 0; i < model->group->actions->len; i++) {
        const ScenarioAction *action = action_at(model, i);
        if (action->trigger == ON_START && action->parameter && action->delay == 0 &&
            scenario_action_is_for(action, model->satellite))
            change_parameter(model, action, NULL);
    }
}

static void do_action(Model *model, const ScenarioAction *action, const Received *received)
{
    Nanos now = model->environment.now, end = after(model, now, action->duration);
    switch (action->kind) {
    case SCENARIO_EMIT:
        send_packet(model, action->packet);
        break;
    case SCENARIO_PERIOD:
        model->timers[action->packet->index] = (PacketTimer){action->duration, now};
        model->next_periodic = now;
        break;
    case SCENARIO_SILENCE:
        model->silent_until = end;
        break;
    case SCENARIO_LOSS:
        model->loss = action->amount;
        model->lossy_until = end;
        break;
    case SCENARIO_REBOOT:
        reboot(model, end);
        break;
    case SCENARIO_DISCONNECT:
        model->ports.hang_up(model->ports.context, end - now);
        break;
    default:
        change_parameter(model, action, received);
    }
}

static void do_job(Model *model, const Job *job)
{
    model->environment.now = job->at;
    model->environment.excluded = job->excluded;
    if (job->kind == JOB_ACTION)
        do_action(model, job->action, &job->received);
    else if (job->kind == JOB_EXECUTE)
        behaviour_execute(model->group->behaviour, &job->received, &model->environment);
    else
        behaviour_reject(model->group->behaviour, &job->received, &model->environment);
}

static void send_periodic(Model *model, Nanos now)
{
    const Telemetry *telemetry = model->satellite->telemetry;
    model->environment.now = now;
    model->next_periodic = NANOS_NEVER;
    for (size_t i = 0; i < telemetry->packet_count; i++) {
        PacketTimer *own = &model->timers[i];
        if (own->next <= now) {
            send_packet(model, telemetry->packets[i]);
            own->next += ((now - own->next) / own->period + 1) * own->period;
        }
        model->next_periodic = MIN(model->next_periodic, own->next);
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
    if (model->next_periodic <= now)
        send_periodic(model, now);
}

bool model_answer(Model *model, const Uplink *query, Nanos now, Bytes *answer)
{
    const Telemetry *telemetry = model->satellite->telemetry;
    Environment *environment = &model->environment;
    model_advance(model, now);
    environment->now = now;
    for (size_t i = 0; query && !answer->data && i < telemetry->packet_count; i++) {
        const Packet *packet = telemetry->packets[i];
        if (packet->alias || packet->id != query->id || !links_include(packet->links, query->link))
            continue;
        state_render(environment->state, packet, now, environment->random, environment->packet);
        *answer = (Bytes){environment->packet->data, environment->packet->len};
    }
    return !goes_missing(model);
}

Nanos model_deadline(const Model *model)
{
    return MIN(next_job(model), model->next_periodic);
}

static bool is_triggered(const ScenarioAction *action, const Received *received)
{
    if (action->trigger == ON_BYTES)
        return action->id == received->id && received->data.size >= action->data.size &&
               (action->data.size == 0 || memcmp(received->data.data, action->data.data, action->data.size) == 0);
    return action->trigger == ON_ANY_COMMAND || (action->trigger == ON_COMMAND && action->command == received->command);
}

/* What the scenario makes of one command. */
typedef struct {
    GPtrArray *actions;
    uint32_t refusal;
    bool ignored;
    Nanos delay;
} Response;

static void find_response(Model *model, const Received *received, Response *response)
{
    for (guint i = 0; i < model->group->actions->len; i++) {
        const ScenarioAction *action = action_at(model, i);
        if (!is_triggered(action, received) || !scenario_action_is_for(action, model->satellite))
            continue;
        if (action->nth && ++model->triggers[i] != action->nth)
            continue;
        if (action->kind == SCENARIO_IGNORE)
            response->ignored = true;
        else if (action->kind == SCENARIO_REFUSE)
            response->refusal = (uint32_t)action->amount;
        else if (action->kind == SCENARIO_DELAY)
            response->delay = action->delay;
        else
            g_ptr_array_add(response->actions, (ScenarioAction *)action);
    }
}

/* A user's rows for the equipment's command. Only the equipment's own rows can refuse, ignore or delay it. */
static void pass_on_command(Model *user, const Satellite *equipment, Received received, Nanos start)
{
    g_autofree char *name =
        g_strconcat(satellite_use_of(user->satellite, equipment)->alias, ".", received.command->name, NULL);
    received.command = commands_find(user->satellite->commands, name);
    for (guint i = 0; i < user->group->actions->len; i++) {
        const ScenarioAction *action = action_at(user, i);
        if (action->command == received.command && scenario_action_is_for(action, user->satellite) &&
            (!action->nth || ++user->triggers[i] == action->nth))
            plan_job(user, (Job){after(user, start, action->delay), JOB_ACTION, action, .received = received});
    }
}

void model_attach(Model *user, Model *equipment)
{
    g_ptr_array_add(user->equipment, equipment);
    g_ptr_array_add(equipment->users, user);
}

uint32_t model_command(Model *model, const Uplink *uplink, Nanos now)
{
    const Command *command = commands_identify_on(model->satellite->commands, uplink->link, uplink->id, uplink->data);
    Received received = {command, uplink->id, uplink->data, uplink->sequence};
    g_autoptr(GPtrArray) actions = g_ptr_array_new();
    Response response = {.actions = actions};
    find_response(model, &received, &response);
    if (response.refusal && !uplink->replied && command)
        plan_job(model, (Job){now, JOB_REJECT, .excluded = g_ptr_array_new(), .received = received});
    if (response.refusal || response.ignored || now < model->ignores_commands_until)
        return response.refusal;

    Nanos start = after(model, now, response.delay);
    GPtrArray *excluded = command ? g_ptr_array_new() : NULL;
    if (command)
        plan_job(model, (Job){start, JOB_EXECUTE, .excluded = excluded, .received = received});
    for (guint i = 0; i < actions->len; i++) {
        const ScenarioAction *action = actions->pdata[i];
        if (excluded && action->kind < SCENARIO_NOISE)
            g_ptr_array_add(excluded, (Parameter *)action->parameter);
        plan_job(model, (Job){after(model, start, action->delay), JOB_ACTION, action, .received = received});
    }
    for (guint i = 0; command && i < model->users->len; i++)
        pass_on_command(model->users->pdata[i], model->satellite, received, start);
    return 0;
}

Model *model_new(const Scenario *scenario, const Satellite *satellite, ModelSettings settings, ModelPorts ports,
                 Nanos now)
{
    const GroupScenario *group = scenario_for(scenario, satellite);
    const Telemetry *telemetry = satellite->telemetry;
    const uint32_t seed[] = {settings.seed, g_str_hash(satellite->id)};
    Model *model = g_new(Model, 1);
    *model = (Model){.group = group,
                     .satellite = satellite,
                     .settings = settings,
                     .ports = ports,
                     .environment = {.state = state_copy(group->behaviour->initial),
                                     .random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed)),
                                     .packet = g_byte_array_new(),
                                     .send = send_rendered,
                                     .context = model},
                     .timers = g_new(PacketTimer, telemetry->packet_count),
                     .next_periodic = now + settings.period * (Nanos)(satellite->index % TURNS) / TURNS,
                     .equipment = g_ptr_array_new(),
                     .users = g_ptr_array_new(),
                     .triggers = g_new0(uint32_t, group->actions->len)};
    for (size_t i = 0; i < telemetry->packet_count; i++)
        model->timers[i] =
            (PacketTimer){settings.period, telemetry->packets[i]->stale_after == 0 || telemetry->packets[i]->alias
                                               ? NANOS_NEVER
                                               : model->next_periodic};
    for (guint i = 0; i < group->actions->len; i++) {
        const ScenarioAction *action = action_at(model, i);
        if (action->trigger == ON_START && scope_includes(action->scope, satellite->id))
            plan_job(model, (Job){after(model, now, action->delay), JOB_ACTION, .action = action});
    }
    return model;
}

void model_free(Model *model)
{
    g_queue_clear_full(&model->jobs, job_free);
    state_free(model->environment.state);
    g_rand_free(model->environment.random);
    g_byte_array_unref(model->environment.packet);
    g_ptr_array_unref(model->equipment);
    g_ptr_array_unref(model->users);
    g_free(model->timers);
    g_free(model->triggers);
    g_free(model);
}
