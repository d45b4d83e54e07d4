#include "world.h"

#include "support/suite.h"

#define MILLIS(count) ((count)*NANOS_PER_MILLI)

const char *supply_file(World *world, const char *name, const GString *text)
{
    if (world->verbose)
        g_print("--- %s\n%s", name, text->str);
    input_supply(world->input, scratch_path(name),
                 (Bytes){(const uint8_t *)input_keep(world->input, text->str), text->len});
    return scratch_path(name);
}

void append_state(GString *out, const Slot *slot, int value)
{
    static const char *const PREFIXES[] = {[AS_NUMBER] = "", [AS_TENTHS] = "3.", [AS_LABEL] = "V"};
    g_string_append_printf(out, "%s%d", PREFIXES[slot->shown], value);
}

Nanos invent_timeout(const World *world)
{
    Nanos enough = world->most_lag + MILLIS(500);
    return world->healthy || chance(world, 0.5) ? enough : MILLIS(1 + pick(world, (int)(world->most_lag / MILLIS(1))));
}

static void invent_conditions(World *world)
{
    static const double LOSSES[] = {0, 0.02, 0.3}, STRICTNESSES[] = {0, 0.03, 0.3};
    world->healthy = chance(world, 0.3);
    world->sloppy = chance(world, 0.25);
    world->disturbed = chance(world, 0.5);
    world->loss = world->healthy ? 0 : LOSSES[pick(world, 3)];
    world->trouble = world->healthy ? 0 : g_rand_double_range(world->random, 0.05, 0.6);
    world->strictness = STRICTNESSES[pick(world, 3)];
    world->craft_count = 1 + pick(world, MOST_CRAFT);
    world->link_count = chance(world, 0.5) ? MOST_LINKS : 1;
    world->record_delay = 1 + time_below(world, MILLIS(1) / 5);
    world->least_lag = NANOS_NEVER;
    for (int i = 0; i < world->link_count; i++) {
        world->lags[i] = MILLIS(20 + pick(world, 800));
        world->least_lag = MIN(world->least_lag, world->lags[i]);
        world->most_lag = MAX(world->most_lag, world->lags[i]);
    }
    world->stale_after = world->most_lag + MILLIS(500 + pick(world, 2000));
    for (int i = 0; i < PERIODIC; i++) {
        world->periods[i] = MILLIS(60) + time_below(world, MILLIS(160));
        world->padding[i] = chance(world, 0.15) ? 490 : 0;
    }
    world->policy =
        (RunnerPolicy){.attended = chance(world, 0.5), .most_failures_in_a_row = chance(world, 0.1) ? 6 : 0};
    world->policy.learn = !world->policy.attended;
}

static void invent_telemetry(World *world)
{
    static const char *const CONVERSIONS[] = {
        [AS_NUMBER] = "", [AS_TENTHS] = "poly(3|0.1)", [AS_LABEL] = "enum(0=V0|1=V1|2=V2|3=V3|4=V4|5=V5|6=V6|7=V7)"};
    g_autoptr(GString) text =
        g_string_new("packet,packet_id,parameter,bit_offset,bit_length,type,byte_order,conversion,stale_after_s\n");
    for (int i = 0; i < SLOTS; i++) {
        Slot *slot = &world->slots[i];
        bool counts = i >= ACCEPTED && i < FAULTS;
        *slot = (Slot){i >= CODE ? EVENTS : pick(world, PERIODIC), counts ? 4 + pick(world, 6) : 16, chance(world, 0.5),
                       i < STATES ? pick(world, 3) : AS_NUMBER};
        int offset = 8 * (int)world->padding[slot->packet] + 16 * i + (slot->little_endian ? 0 : 16 - slot->bits);
        g_string_append_printf(text, "T%d,%d,p%d,%d,%d,%s,%s,%s,%s\n", slot->packet, slot->packet, i, offset,
                               slot->bits, counts ? "counter" : "uint", slot->little_endian ? "le" : "be",
                               CONVERSIONS[slot->shown], i == CODE ? "0" : "");
    }
    supply_file(world, "telemetry.csv", text);
}

/* Starts one of the command's rows, up to its `value` cell. */
static GString *criterion_row(GString *text, const World *world, const Deed *deed, const char *when, int slot,
                              const char *method)
{
    int id = (int)(deed - world->deeds);
    g_string_append_printf(text, "\nC%d,%d,%.3f,%s,%s,", id, id, (double)deed->timeout / NANOS_PER_SECOND,
                           deed->hazardous ? "yes" : "", when);
    if (slot != NO_SLOT)
        g_string_append_printf(text, "p%d", slot);
    g_string_append_printf(text, ",%s,", method);
    return text;
}

static void invent_state_effect(World *world, Deed *deed, GString *text, GString *arguments)
{
    static const char *const METHODS[] = {"eq", "eq", "eq", "changed", "ge"};
    deed->state = pick(world, STATES);
    deed->value = 1 + pick(world, STATE_VALUES - 1);
    deed->told = pick(world, world->sloppy ? TOLD_NOT + 1 : TOLD_AT_LEAST);
    const Slot *slot = &world->slots[deed->state];
    if (deed->told == TOLD_NOT)
        return;
    deed->judged |= 1U << deed->state;
    criterion_row(text, world, deed, deed->told == TOLD_ONCE ? "once" : "", deed->state, METHODS[deed->told]);
    if (deed->told == TOLD_ARGUMENT) {
        g_string_append(text, "$to");
        g_string_append_printf(arguments, "C%d,to,0,8,uint,%s\n", (int)(deed - world->deeds),
                               slot->shown == AS_TENTHS ? "poly(3|0.1)" : "");
    } else if (deed->told != TOLD_CHANGED) {
        append_state(text, slot, deed->value);
    }
}

static void invent_deed(World *world, Deed *deed, bool common, GString *text, GString *arguments)
{
    *deed =
        (Deed){.state = NO_SLOT, .counter = NO_SLOT, .hazardous = chance(world, 0.1), .timeout = invent_timeout(world)};
    if (chance(world, 0.7))
        invent_state_effect(world, deed, text, arguments);
    if (chance(world, 0.5)) {
        deed->counter = ACCEPTED + 1 + pick(world, COUNTERS - 1);
        deed->amount = 1 + pick(world, 3);
    }
    if (deed->counter != NO_SLOT && chance(world, 0.6)) {
        deed->judged |= 1U << deed->counter;
        g_string_append_printf(
            criterion_row(text, world, deed, "", deed->counter, chance(world, 0.7) ? "inc" : "inc_min"), "%d",
            deed->amount);
    }
    if ((deed->reports = chance(world, 0.25))) {
        int slot = chance(world, 0.5) ? CODE : SEQUENCE;
        deed->judged |= 1U << slot;
        criterion_row(text, world, deed, "once", slot, "eq");
        g_string_append_printf(text, slot == CODE ? "%d" : "$sequence", (int)(deed - world->deeds));
    }
    if ((deed->has_interlock = chance(world, 0.15)))
        append_state(criterion_row(text, world, deed, "before", INTERLOCK, "ne"), &world->slots[INTERLOCK], LOCKED_OUT);
    if (!deed->judged) {
        criterion_row(text, world, deed, "", NO_SLOT, world->policy.learn && chance(world, 0.2) ? "" : "none");
        return;
    }
    deed->judged |= common ? 1U << ACCEPTED : 0;
    if ((deed->forbids_rejection = chance(world, 0.2)))
        g_string_append_printf(criterion_row(text, world, deed, "never", CODE, "eq"), "%d", REJECTION);
    if (chance(world, 0.1)) {
        deed->judged |= 1U << FAULTS;
        g_string_append(criterion_row(text, world, deed, "always", FAULTS, "eq"), "0");
    }
}

static void invent_commands(World *world)
{
    static const char *const ALL[COMMANDS + 1] = {"C0", "C1", "C2", "C3", "C4", "C5", "C6", "C7", NULL};
    g_autoptr(GString) text = g_string_new("command,command_id,timeout_s,hazardous,when,parameter,method,value");
    g_autoptr(GString) arguments = g_string_new("command,argument,bit_offset,bit_length,type,conversion\n");
    bool common = chance(world, 0.4);
    if (common)
        g_string_append_printf(text, "\n*,,,,,p%d,inc,1", ACCEPTED);
    for (Deed *deed = world->deeds; deed < world->deeds + COMMANDS; deed++)
        invent_deed(world, deed, common, text, arguments);
    world->policy.allowed = world->policy.attended ? NULL : ALL;
    supply_file(world, "commands.csv", g_string_append_c(text, '\n'));
    supply_file(world, "arguments.csv", arguments);
}

const char *invent_campaign(World *world)
{
    invent_conditions(world);
    invent_telemetry(world);
    invent_commands(world);
    g_autoptr(GString) text = g_string_new("parameter,set,red_high\np4,,12\np4,wide,500\n");
    supply_file(world, "limits.csv", text);
    g_string_assign(text, "plugins: [frame500]\nsatellites:\n");
    for (int i = 0; i < world->craft_count; i++) {
        g_string_append_printf(text,
                               "- id: %c\n  commands: commands.csv\n  arguments: arguments.csv\n  telemetry: "
                               "telemetry.csv\n  limits: limits.csv\n  links:\n",
                               'A' + i);
        for (int link = 0; link < world->link_count; link++)
            g_string_append_printf(
                text,
                "    L%d: {adapter: frame500, command: 'tcp://127.0.0.1:%d', telemetry: 'udp://127.0.0.1:%d', lag_s: "
                "%.3f, stale_after_s: %.3f, options: {satellite: %d}}\n",
                link, 1 + link, 1 + link, (double)world->lags[link] / NANOS_PER_SECOND,
                (double)world->stale_after / NANOS_PER_SECOND, i + 1);
    }
    return supply_file(world, "campaign.yaml", text);
}
