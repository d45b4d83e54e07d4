#include "support/scripted_run.h"

#include "procedure/case_check.h"
#include "support/made_up_event.h"
#include "support/suite.h"
#include "support/virtual_ground.h"

#include <math.h>
#include <stdlib.h>

#define PERIOD (100 * NANOS_PER_MILLI)
#define GIVE_UP (600 * NANOS_PER_SECOND)

static const char TELEMETRY[] = "packet,packet_id,parameter,bit_offset,bit_length,type,conversion,unit,kind\n"
                                "POWER,0,level,0,8,uint\nPOWER,0,heater,8,8,uint,enum(0=OFF|1=ON)\n"
                                "POWER,0,volts,16,16,uint,poly(0|0.01),V\nPOWER,0,temp,32,8,int\n"
                                "POWER,0,rate,40,32,float\nPOWER,0,ticks,72,64,uint\nPOWER,0,faults,136,8,uint\n"
                                "OBC,1,accepted,0,8,counter\nOBC,1,mode,8,8,uint\nOBC,1,name,16,32,string\n"
                                "EVENT,2,code,0,8,uint\nEVENT,2,detail,8,8,uint,,,";
static const char RELAY[] = ", relay: {adapter: frame500, command: 'tcp://127.0.0.1:4', telemetry: "
                            "'udp://127.0.0.1:3', options: {satellite: 1}}";
enum { PACKETS = 3, PERIODIC = 2, PACKET_SIZE = 18 };

typedef struct {
    VirtualWorker *worker;
    const ScriptedRun *setup;
    char **statements;
    ScriptedResult *result;
    uint8_t packets[PACKETS][PACKET_SIZE];
    uint8_t relayed[PACKETS][PACKET_SIZE];
    bool muted[PACKETS];
    int64_t question;
    int link; /* of the last command */
    Delivery reply;
    uint8_t argument; /* its first byte */
} ScriptedSatellite;

static ScriptedResult results[SCRIPTED_MOST_SATELLITES];

static double seconds(const VirtualWorker *worker)
{
    return (double)(virtual_ground_now(worker->ground) - VIRTUAL_GROUND_START) / NANOS_PER_SECOND;
}

static void append_word(GString *list, const char *word)
{
    g_string_append_printf(list, "%s%s", list->len ? " " : "", word);
}

static void perform(ScriptedSatellite *scripted, const char *verb, char **words);

static void take_statement(VirtualWorker *worker, Bytes text)
{
    g_auto(GStrv) words = g_strsplit((const char *)text.data, " ", -1);
    perform(worker->context, words[0], words + 1);
}

static void schedule(ScriptedSatellite *scripted, Nanos delay, const char *words)
{
    virtual_ground_schedule(scripted->worker, delay, take_statement,
                            (Bytes){(const uint8_t *)words, strlen(words) + 1});
}

/* Schedules the statements for this command or, with NULL, those for a time. */
static void trigger(ScriptedSatellite *scripted, const char *command)
{
    for (char **each = scripted->statements; *each; each++) {
        const char *statement = g_strstrip(*each);
        if (!*statement || (statement[1] == ':' && statement[0] != *scripted->worker->satellite->id))
            continue;
        statement += statement[1] == ':' ? 2 : 0;
        size_t length = command ? strlen(command) : 0;
        if (command ? strncmp(statement, command, length) != 0 || !strchr("+ ", statement[length])
                    : !g_ascii_isdigit(*statement))
            continue;
        double delay = statement[length] == ' ' ? 0 : g_ascii_strtod(statement + length, NULL);
        schedule(scripted, llround(delay * NANOS_PER_SECOND), strchr(statement, ' ') + 1);
    }
}

static void write_values(const ScriptedSatellite *scripted, uint8_t packets[PACKETS][PACKET_SIZE], char **words,
                         bool add, size_t *size)
{
    for (; *words; words++) {
        g_auto(GStrv) pair = g_strsplit(*words, "=", 2);
        const Parameter *parameter = telemetry_parameter(scripted->worker->satellite->telemetry, pair[0]);
        Value value = value_real(NAN);
        if (!parameter) {
            ASSERT_TEXT(pair[0], "cut");
            *size = strtoul(pair[1], NULL, 10);
            continue;
        }
        uint8_t *data = packets[parameter->packet->id];
        if (parameter->field.type == FIELD_STRING)
            value = value_text(pair[1], strlen(pair[1]));
        else if (!value_parse(pair[1], &value))
            ASSERT_TEXT(pair[1], "nan");
        if (add)
            value.integer = (value.integer + field_read(&parameter->field, (Bytes){data, PACKET_SIZE}).integer) & 0xFF;
        field_write(&parameter->field, value, data);
    }
}

static uint32_t packet_id(const ScriptedSatellite *scripted, const char *name)
{
    return telemetry_packet(scripted->worker->satellite->telemetry, name)->id;
}

static bool perform_on_telemetry(ScriptedSatellite *scripted, const char *verb, char **words)
{
    size_t size = PACKET_SIZE;
    if (g_str_equal(verb, "set") || g_str_equal(verb, "add")) {
        write_values(scripted, scripted->packets, words, *verb == 'a', &size);
    } else if (g_str_has_prefix(verb, "emit")) {
        Nanos offset = llround(g_ascii_strtod(verb + strlen("emit"), NULL) * NANOS_PER_SECOND);
        uint8_t copy[PACKETS][PACKET_SIZE];
        uint32_t id = packet_id(scripted, words[0]);
        write_values(scripted, memcpy(copy, scripted->packets, sizeof copy), words + 1, false, &size);
        runner_packet(scripted->worker->runner, 0, id, (Bytes){copy[id], size},
                      virtual_ground_now(scripted->worker->ground) + offset);
    } else if (g_str_has_suffix(verb, "mute")) {
        for (uint32_t id = 0; id < PACKETS; id++)
            if (!words[0] || id == packet_id(scripted, words[0]))
                scripted->muted[id] = *verb == 'm';
    } else if (g_str_equal(verb, "tick")) {
        for (uint32_t id = 0; id < PERIODIC; id++)
            if (!scripted->muted[id])
                runner_packet(scripted->worker->runner, 0, id, (Bytes){scripted->packets[id], size},
                              virtual_ground_now(scripted->worker->ground));
        for (uint32_t id = 0; id < PERIODIC && scripted->setup->relay; id++)
            runner_packet(scripted->worker->runner, 1, id, (Bytes){scripted->relayed[id], size},
                          virtual_ground_now(scripted->worker->ground));
        schedule(scripted, PERIOD, "tick");
    } else if (g_str_equal(verb, "echo")) {
        scripted->packets[0][0] = scripted->argument;
    } else if (g_str_equal(verb, "relay")) {
        memcpy(scripted->relayed, scripted->packets, sizeof scripted->packets);
    } else {
        return false;
    }
    return true;
}

static void perform(ScriptedSatellite *scripted, const char *verb, char **words)
{
    static const char *const ORDERS[] = {[ORDER_ANSWER] = "answer",
                                         [ORDER_PAUSE] = "pause",
                                         [ORDER_STEP] = "step",
                                         [ORDER_CONTINUE] = "continue",
                                         [ORDER_ABORT] = "abort"};
    static const char *const STREAM_CHANGES[] = {[STREAM_OTHER] = "other",
                                                 [STREAM_UNCLEAR] = "unclear",
                                                 [STREAM_CLEAR] = "clear",
                                                 [STREAM_RESTARTED] = "reboot",
                                                 NULL};
    Nanos now = virtual_ground_now(scripted->worker->ground);
    for (OrderKind kind = 0; kind < G_N_ELEMENTS(ORDERS); kind++)
        if (g_str_equal(verb, ORDERS[kind])) {
            g_autofree char *typed = words[0] && words[1] ? g_strjoinv(" ", words + 1) : NULL;
            runner_order(scripted->worker->runner,
                         &(Order){kind, .question = scripted->question,
                                  .choice = MAX(term_find(CHOICE_NAMES, words[0]), 0), .value = typed},
                         now);
            return;
        }
    if (g_str_equal(verb, "lose")) {
        runner_loss(scripted->worker->runner, 0, now);
    } else if (term_find(STREAM_CHANGES, verb) >= 0) {
        runner_stream(scripted->worker->runner, 0, packet_id(scripted, words[0]), term_find(STREAM_CHANGES, verb), now);
    } else if (g_str_equal(verb, "up") || g_str_equal(verb, "down")) {
        virtual_ground_set_link(scripted->worker, words[0] != NULL, *verb == 'u', "unplugged");
    } else if (g_str_equal(verb, "refuse") || g_str_equal(verb, "ignore")) {
        scripted->reply = *verb == 'r' ? DELIVERY_REFUSED : DELIVERY_UNKNOWN;
    } else if (g_str_equal(verb, "reply")) {
        if (scripted->reply != DELIVERY_UNKNOWN)
            virtual_ground_reply(scripted->worker, 0, scripted->link, scripted->reply);
    } else if (g_str_equal(verb, "deliver")) {
        virtual_ground_reply(scripted->worker, 0, scripted->link, term_find(DELIVERY_NAMES, words[0]));
    } else if (g_str_equal(verb, "restart")) {
        virtual_ground_resume(scripted->worker->ground);
    } else if (g_str_equal(verb, "die")) {
        virtual_ground_kill_worker(scripted->worker, "the plugin crashed");
    } else if (g_str_equal(verb, "full")) {
        scripted->worker->record_failure = "the disk is full";
    } else {
        CU_ASSERT_TRUE(perform_on_telemetry(scripted, verb, words));
    }
}

static void transmit(VirtualWorker *worker, int link, uint32_t id, Bytes data)
{
    ScriptedSatellite *scripted = worker->context;
    const Command *command = commands_identify_on(worker->satellite->commands, NULL, id, (Bytes){0});
    const char *name = command ? command->name : "?";
    append_word(scripted->result->sent, name);
    if (command && command->arguments.count)
        g_string_append_printf(scripted->result->sent, ":%d", scripted->argument = data.data[0]);
    scripted->result->last_sent = seconds(worker);
    scripted->link = link;
    scripted->reply = DELIVERY_ACCEPTED;
    trigger(scripted, name);
    schedule(scripted, NANOS_PER_MILLI, "reply");
}

static void withdrawn(VirtualWorker *worker)
{
    g_string_append(((ScriptedSatellite *)worker->context)->result->log, "withdrawn\n");
}

static void take_event(VirtualWorker *worker, const Event *event)
{
    ScriptedSatellite *scripted = worker->context;
    ScriptedResult *result = scripted->result;
    if (event->kind == EVENT_QUESTION)
        scripted->question = event->question.number;
    if (event->kind == EVENT_FINISHED)
        result->finished = seconds(worker);
    if (event->kind == EVENT_RESULT) {
        append_word(result->verdicts, VERDICT_NAMES[event->result.verdict]);
        append_word(result->deliveries, DELIVERY_NAMES[event->result.delivery]);
    }
    if (event_is_recorded(event->kind)) {
        event_append_as_logged(result->log, event);
        g_string_append_c(result->log, '\n');
    }
    if (scripted->setup->events.emit)
        scripted->setup->events.emit(scripted->setup->events.context, event);
}

static const char *write_files(ScriptedRun setup)
{
    g_autoptr(GString) commands =
        g_string_new("command_id,timeout_s,command,parameter,method,value,when,tolerance,hazardous,restarts\n");
    g_auto(GStrv) lines = g_strsplit(setup.commands ? setup.commands : "SPARE,,none", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = g_strndup(*line, strcspn(*line, ","));
        if (**line == '*')
            g_string_append_printf(commands, ",,%s\n", *line);
        else
            g_string_append_printf(commands, "%u,1,%s\n", g_str_hash(name) % 0xFFFF, *line);
    }
    scratch_file("commands.csv", commands->str);
    g_autofree char *telemetry = g_strconcat(TELEMETRY, setup.event_kind ? setup.event_kind : "event", "\n", NULL);
    scratch_file("telemetry.csv", telemetry);
    g_autofree char *arguments =
        g_strconcat("command,argument,bit_offset,bit_length,min,max,conversion\n", setup.arguments, NULL);
    scratch_file("arguments.csv", arguments);
    scratch_file("limits.csv", setup.limits ? setup.limits : "parameter,red_high\n");
    g_autoptr(GString) campaign = g_string_new("plugins: [frame500, signal]\nsatellites:\n");
    for (int i = 0; i < MAX(setup.satellites, 1); i++)
        g_string_append_printf(campaign,
                               "- {id: %c, vars: {number: %d}, arguments: arguments.csv, "
                               "commands: commands.csv, telemetry: telemetry.csv, limits: limits.csv, links: {main: "
                               "{adapter: frame500, command: 'tcp://127.0.0.1:1', telemetry: '%s://127.0.0.1:2', %s, "
                               "options: {satellite: %d}}%s}}\n",
                               'A' + i, i + 1, setup.over_tcp ? "tcp" : "udp", setup.link ? setup.link : "lag_s: 0",
                               i + 1, setup.relay ? RELAY : "");
    return scratch_file("campaign.yaml", campaign->str);
}

static void run(const Plan *plan, const ScriptedRun *setup, GHashTable *only)
{
    g_auto(GStrv) statements = g_strsplit(setup->script ? setup->script : "", ";", -1);
    g_autoptr(VirtualGround) ground = virtual_ground_new(&(VirtualGroundSetup){
        plan, &setup->policy, only, setup->record_delay, transmit, take_event, .withdrawn = withdrawn});
    ScriptedSatellite satellites[SCRIPTED_MOST_SATELLITES];
    for (int i = 0; i < MAX(setup->satellites, 1); i++) {
        satellites[i] = (ScriptedSatellite){virtual_ground_worker(ground, i), setup, statements, .result = &results[i]};
        satellites[i].worker->context = &satellites[i];
        trigger(&satellites[i], NULL);
        schedule(&satellites[i], PERIOD / 2, "tick");
    }
    CU_ASSERT_TRUE(virtual_ground_run(ground, GIVE_UP));
}

const ScriptedResult *run_script(ScriptedRun setup)
{
    for (ScriptedResult *result = results; result < results + SCRIPTED_MOST_SATELLITES; result++) {
        GString **texts[] = {&result->verdicts, &result->deliveries, &result->sent, &result->log};
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            *texts[i] = *texts[i] ? g_string_truncate(*texts[i], 0) : g_string_new(NULL);
        result->last_sent = result->finished = NAN;
    }
    g_autoptr(Input) input = input_new();
    const Campaign *campaign = campaign_load(input, write_files(setup),
                                             &(CampaignOptions){.settings = (char *[]){(char *)setup.setting, NULL}});
    g_autoptr(Plan) plan = plan_load(input, campaign, scratch_file("procedure.csv", setup.procedure));
    g_autoptr(GHashTable) only = setup.only_case ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    if (only && !input_fault_count(input)) {
        g_hash_table_add(only, (char *)setup.only_case);
        case_check(input, plan_program(plan), "A", only);
    }
    g_autofree char *messages = input_messages(input);
    g_string_append(results->log, messages);
    if (input_fault_count(input)) {
        g_string_append(results->verdicts, "refused");
        g_string_append(results->sent, "refused");
    } else {
        run(plan, &setup, only);
    }
    return results;
}
