#include "support/play.h"

#include "procedure/coordinator.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

#define START (1000 * NANOS_PER_SECOND)
#define PERIOD (100 * NANOS_PER_MILLI)
#define GIVE_UP (START + 600 * NANOS_PER_SECOND)

static const char TELEMETRY[] = "packet,packet_id,parameter,bit_offset,bit_length,type,conversion,unit,stale_after_s\n"
                                "POWER,0,level,0,8,uint\nPOWER,0,heater,8,8,uint,enum(0=OFF|1=ON)\n"
                                "POWER,0,volts,16,16,uint,poly(0|0.01),V\nPOWER,0,temp,32,8,int\n"
                                "POWER,0,rate,40,32,float\nPOWER,0,ticks,72,64,uint\nPOWER,0,faults,136,8,uint\n"
                                "OBC,1,accepted,0,8,counter\nOBC,1,mode,8,8,uint\nOBC,1,name,16,32,string\n"
                                "EVENT,2,code,0,8,uint,,,0\nEVENT,2,detail,8,8,uint\n";
enum { PACKETS = 3, PERIODIC = 2, PACKET_SIZE = 18 };

typedef struct Stage Stage;

typedef struct {
    Stage *stage;
    RunnerSetup setup;
    Runner *runner;
    Played *played;
    uint8_t packets[PACKETS][PACKET_SIZE];
    bool muted[PACKETS], down, full;
    char *position;
    GString *learnt;
    uint32_t framed;
    uint64_t sequence;
    int64_t question;
    int intents;
    Delivery reply;
} Actor;

typedef struct {
    Nanos at;
    Actor *actor;
    char **words;
} Cue;

struct Stage {
    Nanos now;
    Actor actors[PLAY_MOST_SATELLITES];
    int count;
    char **statements;
    GQueue cues;
    Coordinator *coordinator;
    EventSink events;
};

static Played results[PLAY_MOST_SATELLITES];

static double seconds(const Stage *stage)
{
    return (double)(stage->now - START) / NANOS_PER_SECOND;
}

static void append_word(GString *list, const char *word)
{
    g_string_append_printf(list, "%s%s", list->len ? " " : "", word);
}

static int cue_order(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    return ((const Cue *)first)->at <= ((const Cue *)second)->at ? -1 : 1;
}

static void schedule(Actor *actor, Nanos at, const char *words)
{
    Cue cue = {at, actor, g_strsplit(words, " ", -1)};
    g_queue_insert_sorted(&actor->stage->cues, g_memdup2(&cue, sizeof cue), cue_order, NULL);
}

static void cue_free(void *cue)
{
    g_strfreev(((Cue *)cue)->words);
    g_free(cue);
}

/* Schedules the statements for this command or, with NULL, those for a time. */
static void trigger(Actor *actor, const char *command)
{
    for (char **each = actor->stage->statements; *each; each++) {
        const char *statement = g_strstrip(*each);
        if (!*statement || (statement[1] == ':' && statement[0] != *actor->setup.satellite->id))
            continue;
        statement += statement[1] == ':' ? 2 : 0;
        size_t length = command ? strlen(command) : 0;
        if (command ? strncmp(statement, command, length) != 0 || !strchr("+ ", statement[length])
                    : !g_ascii_isdigit(*statement))
            continue;
        double delay = statement[length] == ' ' ? 0 : g_ascii_strtod(statement + length, NULL);
        schedule(actor, actor->stage->now + llround(delay * NANOS_PER_SECOND), strchr(statement, ' ') + 1);
    }
}

static void write_values(const Actor *actor, uint8_t packets[PACKETS][PACKET_SIZE], char **words, bool add,
                         size_t *size)
{
    for (; *words; words++) {
        g_auto(GStrv) pair = g_strsplit(*words, "=", 2);
        const Parameter *parameter = telemetry_parameter(actor->setup.satellite->telemetry, pair[0]);
        Value value = value_real(NAN);
        if (!parameter) {
            *size = strtoul(pair[1], NULL, 10);
            continue;
        }
        uint8_t *data = packets[parameter->packet->id];
        if (parameter->field.type == FIELD_STRING)
            value = value_text(pair[1], strlen(pair[1]));
        else
            value_parse(pair[1], &value);
        if (add)
            value.integer = (value.integer + field_read(&parameter->field, (Bytes){data, PACKET_SIZE}).integer) & 0xFF;
        field_write(&parameter->field, value, data);
    }
}

static uint32_t packet_id(const Actor *actor, const char *name)
{
    return telemetry_packet(actor->setup.satellite->telemetry, name)->id;
}

static void start_runner(Actor *actor)
{
    g_clear_pointer(&actor->runner, runner_free);
    g_autofree char *position = g_strdup(actor->position);
    actor->setup.position = position;
    actor->setup.learnt = actor->learnt->str;
    actor->intents = 0;
    actor->runner = runner_new(&actor->setup, actor->stage->now, NULL);
    runner_link(actor->runner, 0, !actor->down, "unplugged", actor->stage->now);
}

static bool perform_on_telemetry(Actor *actor, const char *verb, char **words)
{
    size_t size = PACKET_SIZE;
    if (g_str_equal(verb, "set") || g_str_equal(verb, "add")) {
        write_values(actor, actor->packets, words, *verb == 'a', &size);
    } else if (g_str_equal(verb, "emit")) {
        uint8_t copy[PACKETS][PACKET_SIZE];
        uint32_t id = packet_id(actor, words[0]);
        write_values(actor, memcpy(copy, actor->packets, sizeof copy), words + 1, false, &size);
        runner_packet(actor->runner, 0, id, (Bytes){copy[id], size}, actor->stage->now);
    } else if (g_str_has_suffix(verb, "mute")) {
        for (uint32_t id = 0; id < PACKETS; id++)
            if (!words[0] || id == packet_id(actor, words[0]))
                actor->muted[id] = *verb == 'm';
    } else if (g_str_equal(verb, "tick")) {
        for (uint32_t id = 0; id < PERIODIC; id++)
            if (!actor->muted[id])
                runner_packet(actor->runner, 0, id, (Bytes){actor->packets[id], size}, actor->stage->now);
        schedule(actor, actor->stage->now + PERIOD, "tick");
    } else {
        return false;
    }
    return true;
}

static void perform(Actor *actor, const char *verb, char **words)
{
    static const char *const ORDERS[] = {[ORDER_ANSWER] = "answer",
                                         [ORDER_PAUSE] = "pause",
                                         [ORDER_STEP] = "step",
                                         [ORDER_CONTINUE] = "continue",
                                         [ORDER_ABORT] = "abort"};
    Nanos now = actor->stage->now;
    for (OrderKind kind = 0; kind < G_N_ELEMENTS(ORDERS); kind++)
        if (g_str_equal(verb, ORDERS[kind])) {
            runner_order(actor->runner, &(Order){kind, .question = actor->question, .subject = words[0]}, now);
            return;
        }
    if (g_str_equal(verb, "lose")) {
        runner_loss(actor->runner, 0, now);
    } else if (g_str_equal(verb, "up") || g_str_equal(verb, "down")) {
        actor->down = *verb == 'd';
        runner_link(actor->runner, 0, !actor->down, "unplugged", now);
    } else if (g_str_equal(verb, "refuse") || g_str_equal(verb, "ignore")) {
        actor->reply = *verb == 'r' ? DELIVERY_REFUSED : DELIVERY_UNKNOWN;
    } else if (g_str_equal(verb, "reply")) {
        if (actor->reply != DELIVERY_UNKNOWN)
            runner_delivered(actor->runner, 0, actor->sequence, actor->reply, NULL, now);
    } else if (g_str_equal(verb, "restart") || g_str_equal(verb, "die")) {
        actor->setup.death = *verb == 'd' ? "the plugin crashed" : NULL;
        actor->setup.deaths += *verb == 'd';
        start_runner(actor);
    } else if (g_str_equal(verb, "full")) {
        actor->full = true;
    } else {
        CU_ASSERT_TRUE(perform_on_telemetry(actor, verb, words));
    }
}

static bool frame(void *context, G_GNUC_UNUSED int link, uint32_t id, Bytes data, Framed *framed,
                  G_GNUC_UNUSED GError **error)
{
    Actor *actor = context;
    actor->framed = id;
    *framed = (Framed){data, ++actor->sequence};
    return true;
}

static Nanos transmit(void *context, G_GNUC_UNUSED int link)
{
    Actor *actor = context;
    const Command *command = commands_identify(actor->setup.satellite->commands, actor->framed, (Bytes){0});
    const char *name = command ? command->name : "?";
    append_word(actor->played->sent, name);
    actor->played->last_sent = seconds(actor->stage);
    actor->reply = DELIVERY_ACCEPTED;
    trigger(actor, name);
    schedule(actor, actor->stage->now + NANOS_PER_MILLI, "reply");
    return actor->stage->now;
}

static void withdraw(void *context, G_GNUC_UNUSED int link)
{
    g_string_append(((Actor *)context)->played->log, "withdrawn\n");
}

static void take_event(void *context, const Event *event)
{
    Actor *actor = context;
    Played *played = actor->played;
    if (event->position) {
        g_free(actor->position);
        actor->position = g_strdup(event->position);
    }
    if (event->kind == EVENT_NOTE && event->expected)
        g_string_append_printf(actor->learnt, "%s\n", event->expected);
    actor->intents += event->kind == EVENT_INTENT;
    if (event->kind == EVENT_QUESTION)
        actor->question = event->number;
    if (event->kind == EVENT_FINISHED)
        played->finished = seconds(actor->stage);
    if (event->kind == EVENT_RESULT) {
        append_word(played->verdicts, event->status);
        append_word(played->deliveries, event->delivery);
    }
    const char *texts[] = {event_kind_name(event->kind),
                           event->step,
                           event->round,
                           event->name,
                           event->status,
                           event->expected,
                           event->observed,
                           event->text};
    for (size_t i = 0; event_is_recorded(event->kind) && i < G_N_ELEMENTS(texts); i++)
        g_string_append_printf(played->log, "%s%s%s", i && texts[i] ? " " : "", texts[i] ? texts[i] : "",
                               i + 1 < G_N_ELEMENTS(texts) ? "" : "\n");
    if (actor->stage->events.emit)
        actor->stage->events.emit(actor->stage->events.context, event);
    coordinator_event(actor->stage->coordinator, event);
}

static void give(void *context, const Order *order)
{
    Stage *stage = context;
    runner_order(stage->actors[order->satellite].runner, order, stage->now);
}

/* Gives the time of the next thing to happen, or NANOS_NEVER once all have finished. */
static Nanos take_turn(Stage *stage)
{
    while (((Cue *)g_queue_peek_head(&stage->cues))->at <= stage->now) {
        Cue *cue = g_queue_pop_head(&stage->cues);
        perform(cue->actor, cue->words[0], cue->words + 1);
        cue_free(cue);
    }
    for (Actor *actor = stage->actors; actor < stage->actors + stage->count; actor++) {
        if (runner_deadline(actor->runner) <= stage->now)
            runner_advance(actor->runner, stage->now);
        for (; actor->intents; actor->intents--)
            runner_committed(actor->runner, actor->full ? "the disk is full" : NULL);
    }
    Nanos next = NANOS_NEVER;
    for (const Actor *actor = stage->actors; actor < stage->actors + stage->count; actor++)
        if (!runner_finished(actor->runner))
            next = MIN(next, MIN(runner_deadline(actor->runner), ((Cue *)g_queue_peek_head(&stage->cues))->at));
    return MAX(next, stage->now);
}

static const char *write_files(Script script)
{
    g_autoptr(GString) commands =
        g_string_new("command_id,timeout_s,command,parameter,method,value,when,tolerance,hazardous\n");
    g_auto(GStrv) lines = g_strsplit(script.commands ? script.commands : "SPARE,,none", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = g_strndup(*line, strcspn(*line, ","));
        if (**line == '*')
            g_string_append_printf(commands, ",,%s\n", *line);
        else
            g_string_append_printf(commands, "%u,1,%s\n", g_str_hash(name) % 0xFFFF, *line);
    }
    scratch_file("commands.csv", commands->str);
    scratch_file("telemetry.csv", TELEMETRY);
    scratch_file("limits.csv", script.limits ? script.limits : "parameter,red_high\n");
    g_autoptr(GString) campaign = g_string_new("plugins: [frame500]\nsatellites:\n");
    for (int i = 0; i < MAX(script.satellites, 1); i++)
        g_string_append_printf(
            campaign,
            "- {id: %c, commands: commands.csv, telemetry: telemetry.csv, limits: limits.csv, links: {main: "
            "{adapter: frame500, command: 'tcp://127.0.0.1:1', telemetry: 'udp://127.0.0.1:2', %s, "
            "options: {satellite: %d}}}}\n",
            'A' + i, script.link ? script.link : "lag_s: 0", i + 1);
    return scratch_file("campaign.yaml", campaign->str);
}

static void run(const Plan *plan, const Script *script)
{
    g_auto(GStrv) statements = g_strsplit(script->script ? script->script : "", ";", -1);
    Stage stage = {START, .count = MAX(script->satellites, 1), .statements = statements, .events = script->events};
    g_autoptr(Coordinator) coordinator = stage.coordinator = coordinator_new(plan, give, &stage);
    for (int i = 0; i < stage.count; i++) {
        Actor *actor = &stage.actors[i];
        *actor = (Actor){&stage,
                         {plan,
                          &plan_campaign(plan)->satellites[i],
                          &script->policy,
                          {actor, frame, transmit, withdraw},
                          .events = {take_event, actor}},
                         .played = &results[i],
                         .learnt = g_string_new(NULL)};
        coordinator_enter(coordinator, i, NULL);
        start_runner(actor);
        trigger(actor, NULL);
        schedule(actor, START + PERIOD / 2, "tick");
    }
    while (stage.now < GIVE_UP)
        stage.now = take_turn(&stage);
    CU_ASSERT_EQUAL(stage.now, NANOS_NEVER);
    g_queue_clear_full(&stage.cues, cue_free);
    for (int i = 0; i < stage.count; i++) {
        runner_free(stage.actors[i].runner);
        g_free(stage.actors[i].position);
        g_string_free(stage.actors[i].learnt, TRUE);
    }
}

const Played *play(Script script)
{
    for (Played *played = results; played < results + PLAY_MOST_SATELLITES; played++) {
        GString **texts[] = {&played->verdicts, &played->deliveries, &played->sent, &played->log};
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            *texts[i] = *texts[i] ? g_string_truncate(*texts[i], 0) : g_string_new(NULL);
    }
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, write_files(script), NULL);
    g_autoptr(Plan) plan = plan_load(input, campaign, scratch_file("procedure.csv", script.procedure));
    g_autofree char *messages = input_messages(input);
    g_string_append(results->log, messages);
    if (input_fault_count(input))
        g_string_append(results->verdicts, "refused");
    else
        run(plan, &script);
    return results;
}
