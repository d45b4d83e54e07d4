/* Learns 200 random simulated commands, each sent once to one satellite. LEARN_SEED picks another world. */
#include "support/collected_proposals.h"
#include "support/simulated_run.h"
#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

enum { COMMANDS = 200, NOISY = 500, CLOCKS = 30, RESTLESS = 10, PER_PACKET = 50, SECONDS = 4 * COMMANDS };

typedef struct {
    const char *method, *when;
    char value[16];
    double from, to; /* for a range, which must hold the one and not the other */
} TrueEffect;

typedef struct {
    GRand *random;
    GString *telemetry, *scenario, *arguments, *procedure, *commands;
    int parameters, stepped;
    double noise[NOISY], level[NOISY];
    GHashTable *truths; /* by "COMMAND PACKET.parameter" */
} World;

static int pick(World *world, int least, int most)
{
    return g_rand_int_range(world->random, least, most + 1);
}

/* Names are numbers alone, so that they give nothing away. */
static int add_parameter(World *world, int bits, const char *type, const char *conversion)
{
    int index = world->parameters++;
    g_string_append_printf(world->telemetry, "P%d,%d,p%d,%d,%d,%s,%s,\n", index / PER_PACKET, index / PER_PACKET, index,
                           index % PER_PACKET * 32, bits, type, conversion);
    return index;
}

static void act(World *world, const char *command, double delay, const char *action, int parameter, double value)
{
    g_string_append_printf(world->scenario, "%s,%.3f,%s,p%d,%.3f,,\n", command, delay, action, parameter, value);
}

/* One in five drifts as well. Their noise is from less than one count to fifty. */
static void add_noisy(World *world)
{
    static const char *const KINDS[][2] = {{"int", ""}, {"int", "poly(0|0.5)"}, {"float", ""}};
    for (int i = 0; i < NOISY; i++) {
        add_parameter(world, 32, KINDS[i % 3][0], KINDS[i % 3][1]);
        act(world, "", 0, "set", i, world->level[i] = pick(world, -5000, 5000));
        act(world, "", 0, "noise", i, world->noise[i] = 0.6 * pow(80, g_rand_double(world->random)));
        if (i >= NOISY * 4 / 5)
            g_string_append_printf(world->scenario, ",0,ramp,p%d,%.0f,%d,\n", i,
                                   world->level[i] + world->noise[i] * pick(world, -4000, 4000), SECONDS);
    }
}

/* Clocks that tick from every 0.02 s to every 100 s, and states that a thermostat might switch. */
static void add_background(World *world)
{
    for (int i = 0; i < CLOCKS; i++)
        act(world, "", 0, "clock", add_parameter(world, i % 3 ? 32 : 8, i % 3 == 1 ? "uint" : "counter", ""),
            0.01 * pow(5000, g_rand_double(world->random)));
    for (int i = 0; i < RESTLESS; i++) {
        int parameter = add_parameter(world, 1, "uint", "enum(0=OFF|1=ON)");
        for (int at = pick(world, 0, 600), on = 1; at < 10 * SECONDS; at += pick(world, 50, 1200), on = !on)
            g_string_append_printf(world->scenario, ",%.1f,set,p%d,%s,,\n", at / 10.0, parameter, on ? "ON" : "OFF");
    }
}

static TrueEffect *expect(World *world, const char *command, int parameter, const char *method, const char *when)
{
    TrueEffect *truth = g_new(TrueEffect, 1);
    *truth = (TrueEffect){method, .when = when};
    g_hash_table_insert(world->truths, g_strdup_printf("%s P%d.p%d", command, parameter / PER_PACKET, parameter),
                        truth);
    return truth;
}

static void set_to(World *world, const char *command, double delay, int parameter, const char *value, const char *when)
{
    g_string_append_printf(world->scenario, "%s,%.3f,set,p%d,%s,,\n", command, delay, parameter, value);
    if (when)
        g_strlcpy(expect(world, command, parameter, "eq", when)->value, value, sizeof((TrueEffect){0}).value);
}

/* The step is 2.5 to 25 times the noise from peak to peak, and may take half a second. */
static void add_step(World *world, const char *command, double delay)
{
    int parameter = world->stepped++;
    TrueEffect *truth = expect(world, command, parameter, "between", "");
    truth->from = world->level[parameter];
    truth->to = truth->from + round((pick(world, 0, 1) ? 5 : -5) * MAX(world->noise[parameter], 1) *
                                    pow(10, g_rand_double(world->random)));
    g_string_append_printf(world->scenario, "%s,%.3f,ramp,p%d,%.0f,%s,\n", command, delay, parameter, truth->to,
                           pick(world, 0, 3) ? "0.001" : "0.5");
}

static void add_effect(World *world, const char *command, int kind, int accepted)
{
    static const char *const LABELS[] = {"IDLE", "SAFE", "RUN"};
    double delay = g_rand_double_range(world->random, 0, 0.9);
    if (kind == 0) {
        set_to(world, command, delay, add_parameter(world, 4, "uint", "enum(0=OFF|1=IDLE|2=SAFE|3=RUN)"),
               LABELS[pick(world, 0, 2)], "");
    } else if (kind == 1) {
        int parameter = pick(world, 0, 1) ? accepted : add_parameter(world, 16, "counter", "");
        act(world, command, delay, "add", parameter, 1);
        g_strlcpy(expect(world, command, parameter, "inc", "")->value, "1", 2);
    } else if (kind == 2) {
        add_step(world, command, delay);
    } else if (kind == 3) {
        g_string_append_printf(world->arguments, "%s,n,0,8,uint,%d\n", command, pick(world, 1, 255));
        set_to(world, command, delay, add_parameter(world, 8, "uint", ""), "$n", "");
    } else {
        int parameter = add_parameter(world, 1, "uint", "");
        set_to(world, command, delay, parameter, "1", "once");
        set_to(world, command, delay + g_rand_double_range(world->random, 0.11, 0.5), parameter, "0", NULL);
    }
}

static const char *build(World *world)
{
    add_noisy(world);
    add_background(world);
    int accepted = add_parameter(world, 8, "counter", "");
    for (int i = 0; i < COMMANDS; i++) {
        g_autofree char *command = g_strdup_printf("C%d", i);
        g_string_append_printf(world->commands, "%s,%d,2\n", command, i);
        g_string_append_printf(world->procedure, "%s\n", command);
        for (int count = pick(world, 1, 3), kind = pick(world, 0, 4); count--; kind = (kind + 1) % 5)
            add_effect(world, command, kind, accepted);
    }
    scratch_file("telemetry.csv", world->telemetry->str);
    scratch_file("commands.csv", world->commands->str);
    scratch_file("arguments.csv", world->arguments->str);
    return scratch_file("campaign.yaml",
                        "plugins: [frame500]\nsatellites:\n- {id: A, commands: commands.csv, arguments: arguments.csv, "
                        "telemetry: telemetry.csv, links: {main: {adapter: frame500, command: 'tcp://127.0.0.1:1', "
                        "telemetry: 'udp://127.0.0.1:2', options: {satellite: 1}}}}\n");
}

static bool is_right(const TrueEffect *truth, const CriterionSpec *spec)
{
    if (!truth || !g_str_equal(truth->method, spec->method) || !g_str_equal(truth->when, spec->when))
        return false;
    if (*truth->value)
        return g_str_equal(truth->value, spec->value);
    char *bar;
    double low = g_ascii_strtod(spec->value, &bar), high = g_ascii_strtod(bar + 1, NULL);
    return low < truth->to && truth->to < high && (truth->from < low || truth->from > high);
}

static void score(const World *world, const Proposals *proposed_commands, guint32 seed)
{
    int proposed = 0, right = 0, effects = g_hash_table_size(world->truths);
    for (guint i = 0; i < proposals_commands(proposed_commands)->len; i++) {
        const ProposedCommand *proposed_command = proposals_commands(proposed_commands)->pdata[i];
        for (guint k = 0; k < proposed_command->proposals->len; k++, proposed++) {
            const CriterionSpec *spec = &g_array_index(proposed_command->proposals, Proposal, k).criterion;
            g_autofree char *key = g_strconcat(proposed_command->command, " ", spec->parameter, NULL);
            right += is_right(g_hash_table_lookup(world->truths, key), spec);
        }
    }
    printf("\n    seed %u: %d effects, %d proposals, %d right: precision %.1f%%, recall %.1f%%\n", seed, effects,
           proposed, right, 100.0 * right / proposed, 100.0 * right / effects);
    CU_ASSERT(100 * right >= 95 * proposed);
    CU_ASSERT(100 * right >= 95 * effects);
}

static void random_commands_among_noisy_parameters(void)
{
    guint32 seed = g_getenv("LEARN_SEED") ? strtoul(g_getenv("LEARN_SEED"), NULL, 10) : 1;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) telemetry =
        g_string_new("packet,packet_id,parameter,bit_offset,bit_length,type,conversion,stale_after_s\n");
    g_autoptr(GString) scenario = g_string_new("command,delay_s,action,parameter,value,duration_s,packet\n");
    g_autoptr(GString) arguments = g_string_new("command,argument,bit_offset,bit_length,type,default\n");
    g_autoptr(GString) procedure = g_string_new("command\n");
    g_autoptr(GString) commands = g_string_new("command,command_id,timeout_s\n");
    g_autoptr(GHashTable) truths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    World world = {random, telemetry, scenario, arguments, procedure, commands, .truths = truths};
    const char *campaign = build(&world);
    SimulatedRunSetup setup = {campaign,
                               scratch_file("procedure.csv", procedure->str),
                               scratch_file("scenario.csv", scenario->str),
                               {100 * NANOS_PER_MILLI, 1, seed},
                               {.learn = true},
                               5 * NANOS_PER_MILLI,
                               .events = proposal_event_sink(events)};
    g_autoptr(SimulatedRun) run = simulated_run_new(&setup);
    CU_ASSERT_FATAL(run && simulated_run_run(run, 2 * SECONDS * NANOS_PER_SECOND));
    g_autoptr(Proposals) proposed_commands = proposals_from_events(events);
    CU_ASSERT_EQUAL(proposals_commands(proposed_commands)->len, COMMANDS);
    score(&world, proposed_commands, seed);
}

SUITE(TEST(random_commands_among_noisy_parameters))
