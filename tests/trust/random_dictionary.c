#include "random_run.h"

#include "support/suite.h"

#define MILLIS(count) ((count)*NANOS_PER_MILLI)

const char *supply_file(RandomRun *run, const char *name, const GString *text)
{
    if (run->verbose)
        g_print("--- %s\n%s", name, text->str);
    input_supply(run->input, scratch_path(name),
                 (Bytes){(const uint8_t *)input_keep(run->input, text->str), text->len});
    return scratch_path(name);
}

void append_state(GString *out, const Slot *slot, int value)
{
    static const char *const PREFIXES[] = {[AS_NUMBER] = "", [AS_TENTHS] = "3.", [AS_LABEL] = "V"};
    g_string_append_printf(out, "%s%d", PREFIXES[slot->shown], value);
}

Nanos random_timeout(const RandomRun *run)
{
    Nanos enough = run->most_lag + MILLIS(500);
    return run->healthy || chance(run, 0.5) ? enough : MILLIS(1 + pick(run, (int)(run->most_lag / MILLIS(1))));
}

Nanos longest_timeout(const RandomRun *run)
{
    return 2 * run->most_lag + MILLIS(500);
}

static void random_conditions(RandomRun *run)
{
    static const double LOSSES[] = {0, 0.02, 0.3}, STRICTNESSES[] = {0, 0.03, 0.3};
    run->healthy = chance(run, 0.3);
    run->incomplete = chance(run, 0.25);
    run->disturbed = chance(run, 0.5);
    run->crowded = chance(run, 0.3);
    run->names_sender = chance(run, 0.3);
    run->loss = run->healthy ? 0 : LOSSES[pick(run, 3)];
    run->trouble = run->healthy ? 0 : g_rand_double_range(run->random, 0.05, 0.6);
    run->strictness = STRICTNESSES[pick(run, 3)];
    run->satellite_count = 1 + pick(run, MOST_SATELLITES);
    run->link_count = chance(run, 0.5) ? MOST_LINKS : 1;
    run->record_delay = 1 + time_below(run, MILLIS(1) / 5);
    run->least_lag = NANOS_NEVER;
    for (int i = 0; i < run->link_count; i++) {
        run->lags[i] = MILLIS(20 + pick(run, 800));
        run->least_lag = MIN(run->least_lag, run->lags[i]);
        run->most_lag = MAX(run->most_lag, run->lags[i]);
    }
    run->stale_after = run->most_lag + MILLIS(500 + pick(run, 2000));
    for (int i = 0; i < PERIODIC; i++) {
        run->periods[i] = MILLIS(60) + time_below(run, MILLIS(160));
        run->padding[i] = chance(run, 0.15) ? 490 : 0;
    }
    run->policy = (RunnerPolicy){.attended = chance(run, 0.5), .most_failures_in_a_row = chance(run, 0.1) ? 6 : 0};
    run->policy.learn = !run->policy.attended;
}

static void random_telemetry(RandomRun *run)
{
    static const char *const CONVERSIONS[] = {
        [AS_NUMBER] = "", [AS_TENTHS] = "poly(3|0.1)", [AS_LABEL] = "enum(0=V0|1=V1|2=V2|3=V3|4=V4|5=V5|6=V6|7=V7)"};
    g_autoptr(GString) text =
        g_string_new("packet,packet_id,parameter,bit_offset,bit_length,type,byte_order,conversion,stale_after_s\n");
    for (int i = 0; i < SLOTS; i++) {
        Slot *slot = &run->slots[i];
        bool counts = i >= ACCEPTED && i < FAULTS;
        *slot = (Slot){i >= CODE ? EVENTS : pick(run, PERIODIC), counts ? 4 + pick(run, 6) : 16, chance(run, 0.5),
                       i < STATES ? pick(run, 3) : AS_NUMBER};
        int offset = 8 * (int)run->padding[slot->packet] + 16 * i + (slot->little_endian ? 0 : 16 - slot->bits);
        g_string_append_printf(text, "T%d,%d,p%d,%d,%d,%s,%s,%s,%s\n", slot->packet, slot->packet, i, offset,
                               slot->bits, counts ? "counter" : "uint", slot->little_endian ? "le" : "be",
                               CONVERSIONS[slot->shown], i == CODE ? "0" : "");
    }
    supply_file(run, "telemetry.csv", text);
}

/* Starts one of the command's rows, up to its `value` cell. */
static GString *criterion_row(GString *text, const RandomRun *run, const CommandTruth *command, const char *when,
                              int slot, const char *method)
{
    int id = (int)(command - run->commands);
    g_string_append_printf(text, "\nC%d,%d,%.3f,%s,%s,", id, id, (double)command->timeout / NANOS_PER_SECOND,
                           command->hazardous ? "yes" : "", when);
    if (slot != NO_SLOT)
        g_string_append_printf(text, "p%d", slot);
    g_string_append_printf(text, ",%s,", method);
    return text;
}

static void random_state_effect(RandomRun *run, CommandTruth *command, GString *text, GString *arguments)
{
    static const char *const METHODS[] = {"eq", "eq", "eq", "changed", "between", "ge"};
    command->state = pick(run, STATES);
    command->value = 1 + pick(run, STATE_VALUES - 1);
    command->declared = pick(run, run->incomplete ? DECLARED_NOT + 1 : DECLARED_NOT);
    /* A window that is shorter than the lag says that the value has settled by its end. */
    if (is_measured(command))
        command->timeout = MAX(command->timeout, run->most_lag);
    const Slot *slot = &run->slots[command->state];
    if (command->declared == DECLARED_NOT)
        return;
    command->judged |= 1U << command->state;
    criterion_row(text, run, command, command->declared == DECLARED_ONCE ? "once" : "", command->state,
                  METHODS[command->declared]);
    if (command->declared == DECLARED_ARGUMENT) {
        g_string_append(text, "$to");
        g_string_append_printf(arguments, "C%d,to,0,8,uint,%s\n", (int)(command - run->commands),
                               slot->shown == AS_TENTHS ? "poly(3|0.1)" : "");
    } else if (command->declared != DECLARED_CHANGED) {
        append_state(text, slot, command->value);
    }
    if (command->declared == DECLARED_BETWEEN)
        append_state(g_string_append_c(text, '|'), slot, command->value);
}

static void random_command(RandomRun *run, CommandTruth *command, bool common, GString *text, GString *arguments)
{
    *command = (CommandTruth){
        .state = NO_SLOT, .counter = NO_SLOT, .hazardous = chance(run, 0.1), .timeout = random_timeout(run)};
    if (chance(run, 0.7))
        random_state_effect(run, command, text, arguments);
    if (chance(run, 0.5)) {
        command->counter = ACCEPTED + 1 + pick(run, COUNTERS - 1);
        command->amount = 1 + pick(run, 3);
    }
    if (command->counter != NO_SLOT && chance(run, 0.6)) {
        command->judged |= 1U << command->counter;
        g_string_append_printf(
            criterion_row(text, run, command, "", command->counter, chance(run, 0.7) ? "inc" : "inc_min"), "%d",
            command->amount);
    }
    if ((command->reports = chance(run, 0.25))) {
        int slot = chance(run, 0.5) ? CODE : SEQUENCE;
        command->judged |= 1U << slot;
        criterion_row(text, run, command, "once", slot, "eq");
        g_string_append_printf(text, slot == CODE ? "%d" : "$sequence", (int)(command - run->commands));
    }
    if ((command->has_interlock = chance(run, 0.15)))
        append_state(criterion_row(text, run, command, "before", INTERLOCK, "ne"), &run->slots[INTERLOCK], LOCKED_OUT);
    if (!command->judged) {
        criterion_row(text, run, command, "", NO_SLOT, run->policy.learn && chance(run, 0.2) ? "" : "none");
        return;
    }
    command->judged |= common ? 1U << ACCEPTED : 0;
    if ((command->forbids_rejection = chance(run, 0.2)))
        g_string_append_printf(criterion_row(text, run, command, "never", CODE, "eq"), "%d", REJECTION);
    if (chance(run, 0.1)) {
        command->judged |= 1U << FAULTS;
        g_string_append(criterion_row(text, run, command, "always", FAULTS, "eq"), "0");
    }
}

static void random_commands(RandomRun *run)
{
    static const char *const ALL[COMMANDS + 1] = {"C0", "C1", "C2", "C3", "C4", "C5", "C6", "C7", NULL};
    g_autoptr(GString) text = g_string_new("command,command_id,timeout_s,hazardous,when,parameter,method,value");
    g_autoptr(GString) arguments = g_string_new("command,argument,bit_offset,bit_length,type,conversion\n");
    bool common = chance(run, 0.4);
    if (common)
        g_string_append_printf(text, "\n*,,,,,p%d,inc,1", ACCEPTED);
    for (CommandTruth *command = run->commands; command < run->commands + COMMANDS; command++)
        random_command(run, command, common, text, arguments);
    run->policy.allowed = run->policy.attended ? NULL : ALL;
    supply_file(run, "commands.csv", g_string_append_c(text, '\n'));
    supply_file(run, "arguments.csv", arguments);
}

const char *random_campaign(RandomRun *run)
{
    random_conditions(run);
    random_telemetry(run);
    random_commands(run);
    g_autoptr(GString) text = g_string_new("parameter,set,red_high\np4,,12\np4,wide,500\n");
    supply_file(run, "limits.csv", text);
    g_string_printf(text, "plugins: [frame500]\nhold_s: %d\nsatellites:\n", (int)(HOLD / NANOS_PER_SECOND));
    for (int i = 0; i < run->satellite_count; i++) {
        g_string_append_printf(text,
                               "- id: %c\n  commands: commands.csv\n  arguments: arguments.csv\n  telemetry: "
                               "telemetry.csv\n  limits: limits.csv\n  links:\n",
                               'A' + i);
        for (int link = 0; link < run->link_count; link++)
            g_string_append_printf(
                text,
                "    L%d: {adapter: frame500, command: 'tcp://127.0.0.1:%d', telemetry: 'udp://127.0.0.1:%d', lag_s: "
                "%.3f, stale_after_s: %.3f, options: {satellite: %d}}\n",
                link, 1 + link, 1 + link, (double)run->lags[link] / NANOS_PER_SECOND,
                (double)run->stale_after / NANOS_PER_SECOND, i + 1);
    }
    return supply_file(run, "campaign.yaml", text);
}
