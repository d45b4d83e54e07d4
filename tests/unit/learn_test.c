#include "learn/change.h"
#include "support/collected_proposals.h"
#include "support/from_text.h"
#include "support/scripted_run.h"
#include "support/suite.h"

#include <math.h>

/* Each sending takes 2 s, and goes out in the middle of them. */
#define ONCE \
    "command\n" \
    "GO\n"
#define TWICE ONCE "GO\n"

/* What is proposed for the first command. It lasts until the next call. */
static const char *learn(ScriptedRun script)
{
    static char text[500];
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    script.commands = script.commands ? script.commands : "GO";
    script.policy.learn = true;
    script.events = proposal_event_sink(events);
    run_script(script);
    g_autoptr(Proposals) proposed = proposals_from_events(events);
    CU_ASSERT_TRUE_FATAL(proposals_commands(proposed)->len > 0);
    const ProposedCommand *proposed_command = proposals_commands(proposed)->pdata[0];
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < proposed_command->proposals->len; i++)
        proposal_append(g_string_append(out, i ? "; " : ""),
                        &g_array_index(proposed_command->proposals, Proposal, i).criterion);
    g_strlcpy(text, out->str, sizeof text);
    return text;
}

#define LEARN(procedure, ...) learn((ScriptedRun){NULL, procedure, .script = __VA_ARGS__})

static void each_kind_of_change_has_its_criterion(void)
{
    ASSERT_TEXT(LEARN(ONCE, "GO add accepted=1; GO+0.3 set heater=1"), "POWER.heater eq ON; OBC.accepted inc 1");
    ASSERT_TEXT(LEARN(ONCE, "0 set accepted=255; GO add accepted=1"), "OBC.accepted inc 1");
    ASSERT_TEXT(LEARN(ONCE, "0 set accepted=200; GO set accepted=0"), "OBC.accepted eq 0");
    ASSERT_TEXT(LEARN(ONCE, "GO set name=idle volts=330"), "OBC.name eq idle; POWER.volts eq 3.3");
    ASSERT_TEXT(LEARN(ONCE, "GO add accepted=1; GO+0.7 add accepted=1"), "OBC.accepted inc_min 1");
    ASSERT_TEXT(LEARN(ONCE, "GO set name=$1"), "OBC.name eq \"$1\"");
    ASSERT_TEXT(LEARN(ONCE, "GO+0.2 emit POWER heater=1"), "POWER.heater eq ON once");
    ASSERT_TEXT(LEARN(ONCE, "GO+0.2 emit EVENT code=7 detail=9"), "EVENT.code eq 7 once; EVENT.detail eq 9 once");
    ASSERT_TEXT(LEARN(ONCE, "0 mute OBC; 0 set mode=4; GO unmute"), "OBC.mode eq 4 once");
}

static void what_also_happens_before_is_left_out(void)
{
    ASSERT_TEXT(LEARN(ONCE, "0.5 add accepted=1; 0.5 set heater=1; GO add accepted=1; GO set heater=0"), "");
    ASSERT_TEXT(LEARN(ONCE, "0.5 emit EVENT code=1; 1.2 emit EVENT code=1; 1.4 emit EVENT code=2"),
                "EVENT.code eq 2 once; EVENT.detail eq 0 once");
    ASSERT_TEXT(LEARN(ONCE, "0 set volts=330; GO set volts=331 ticks=1"), "");
    ASSERT_TEXT(LEARN("command,watch\n"
                      "GO,OBC\n",
                      "GO set heater=1 mode=3"),
                "OBC.mode eq 3");
}

static void a_slow_counter_gives_itself_away_before_another_command(void)
{
    const char *procedure = "command\n"
                            "GO\n"
                            "OTHER\n"
                            "OTHER\n";
    ASSERT_TEXT(learn((ScriptedRun){"GO\n"
                                    "OTHER",
                                    procedure, .script = "1.5 add accepted=1"}),
                "OBC.accepted inc 1");
    ASSERT_TEXT(learn((ScriptedRun){"GO\n"
                                    "OTHER",
                                    procedure, .script = "1.5 add accepted=1; 4.5 add accepted=1"}),
                "");
}

static void a_counter_that_ticks_in_step_with_the_commands_is_a_clock(void)
{
    ScriptedRun script = {"GO\n"
                          "B\n"
                          "C\n"
                          "D\n"
                          "REST",
                          "command\n"
                          "GO\n"
                          "REST\n"
                          "B\n"
                          "REST\n"
                          "C\n"
                          "REST\n"
                          "D\n",
                          .script = "1.5 add accepted=1; 5.5 add accepted=1; 9.5 add accepted=1; 13.5 add accepted=1"};
    ASSERT_TEXT(learn(script), "");
    script.script = "1.5 add accepted=1; 5.1 add accepted=1; 9.8 add accepted=1; 13.5 add accepted=1";
    ASSERT_TEXT(learn(script), "OBC.accepted inc 1");
}

static void repeats_and_other_satellites_drop_coincidences(void)
{
    ASSERT_TEXT(LEARN(TWICE, "GO add accepted=1; 1.5 emit EVENT code=3"), "OBC.accepted inc 1");
    ASSERT_TEXT(LEARN(TWICE, "GO set heater=1; 1.5 add accepted=1"), "POWER.heater eq ON");
    ASSERT_TEXT(LEARN(TWICE, "0 set heater=1; 2.2 set heater=0; 3.5 set mode=2"), "");
    ASSERT_TEXT(LEARN(TWICE, "GO add level=1"), "POWER.level inc 1");
    ASSERT_TEXT(LEARN(ONCE, "GO set heater=1; B:0 set heater=1; A:1.5 set mode=2", .satellites = 2),
                "POWER.heater eq ON");
}

static void what_every_command_must_do_is_not_proposed_twice(void)
{
    ScriptedRun script = {"GO\n"
                          "*,accepted,inc,1",
                          ONCE, .script = "GO add accepted=1; GO set heater=1"};
    ASSERT_TEXT(learn(script), "POWER.heater eq ON");
    script.script = "GO add accepted=1";
    ASSERT_TEXT(learn(script), "OBC.accepted inc 1");
    script.script = "GO add accepted=2; GO set heater=1";
    ASSERT_TEXT(learn(script), "POWER.heater eq ON; OBC.accepted inc 2");
}

#define ATTENDED .policy = {.attended = true, .learn = true}

static void confirmed_criteria_judge_later_steps(void)
{
    const char *commands = "GO\n"
                           "*,accepted,inc,1";
    const ScriptedResult *result =
        RUN_SCRIPT(commands, TWICE, "GO add level=1 accepted=1; 0 set level=20; 3 answer accept", ATTENDED);
    ASSERT_VERDICTS(result, "unjudged pass");
    ASSERT_CONTAINS(result->log->str, "Judge GO in the rest of this run by POWER.level inc 1, within 1 s?");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, TWICE, "GO add level=1; 0 set level=20; 3 answer accept", ATTENDED),
                    "unjudged fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO",
                               ONCE "GO\n"
                                    "GO\n",
                               "GO add accepted=1; 3 answer later; 6 answer accept", ATTENDED),
                    "unjudged unjudged pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO", TWICE, "GO add accepted=1; 3 answer quiet", ATTENDED), "unjudged unjudged");
    ASSERT_VERDICTS(RUN_SCRIPT("GO",
                               "action,command,delay_s\n"
                               ",GO,\n"
                               "wait,,2\n"
                               ",GO,\n",
                               "GO add accepted=1; 3 answer accept; 4 restart", ATTENDED),
                    "unjudged pass");
}

static void confirming_lifts_no_safeguard(void)
{
    ASSERT_VERDICTS(
        RUN_SCRIPT("GO,,,,,,yes", TWICE, "GO add accepted=1; 0.1 answer yes; 3 answer accept; 4 answer no", ATTENDED),
        "unjudged skipped");
    const ScriptedResult *result =
        RUN_SCRIPT("GO,mode,eq,0,before", TWICE, "GO add accepted=1; 2.5 set mode=1; 3 answer accept", ATTENDED);
    ASSERT_VERDICTS(result, "unjudged fail");
    ASSERT_TEXT(result->sent->str, "GO");
}

static void cleanup_waits_neither_for_observing_nor_for_an_answer(void)
{
    const char *procedure = "action,command\n"
                            ",GO\n"
                            "cleanup,\n"
                            ",OFF\n"
                            ",OFF\n";
    const char *const scripts[] = {"GO set heater=1; 0.5 abort", "GO set heater=1; 1.5 abort",
                                   "GO set heater=1; 2.5 abort"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        const ScriptedResult *result = RUN_SCRIPT("GO\n"
                                                  "OFF",
                                                  procedure, scripts[i], ATTENDED);
        ASSERT_CONTAINS(result->sent->str, "OFF OFF");
        CU_ASSERT(result->finished < i + 0.6);
    }
}

static void a_refused_command_teaches_nothing(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO", ONCE, "GO refuse; GO set heater=1", ATTENDED);
    ASSERT_VERDICTS(result, "error");
    CU_ASSERT_PTR_NULL(strstr(result->log->str, "proposal"));
}

static double gaussian(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* In how many of 2,000 traces with noise of deviation 10 a change is found. */
static int count_changes(size_t values, double step, double slope, double wander)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(values);
    const char *text = "packet,packet_id,parameter,bit_offset,bit_length,type,unit\n"
                       "HK,1,volts,0,32,int,mV\n";
    Trace trace = {telemetry_parameter(telemetry_for(telemetry_from(input, text), NULL), "volts"), values,
                   .count = 2 * values};
    int found = 0;
    for (int nth = 0; nth < 2000; nth++) {
        double level = 0;
        for (size_t i = 0; i < trace.count; i++) {
            level += slope + wander * gaussian(random) + (i == values + values / 5 ? step : 0);
            trace.keys[i] = (int64_t)(trace.raws[i] = round(level + 10 * gaussian(random)));
        }
        found += change_find(&trace).kind == CHANGE_CHANGED;
    }
    return found;
}

static void steps_stand_out_from_noise_drift_and_wander(void)
{
    for (size_t values = 3; values <= PACKET_HISTORY_MOST_SPREAD; values *= 2) {
        CU_ASSERT(count_changes(values, 0, 0, 0) <= 1);
        CU_ASSERT(count_changes(values, 0, 5, 0) <= 4);
        CU_ASSERT(count_changes(values, 0, 100, 0) <= 1);
        CU_ASSERT(count_changes(values, 0, 0, 20) <= 20);
        CU_ASSERT(count_changes(values, values < 10 ? 2000 : 150, 0, 0) >= 1900);
    }
}

static void a_packet_history_stays_small_and_keeps_a_lone_pulse(void)
{
    g_autoptr(Input) input = input_new();
    const char *text = "packet,packet_id,parameter,bit_offset,bit_length,type\n"
                       "HK,1,n,0,8,uint\n"
                       "HK,1,flag,8,8,uint\n";
    const Telemetry *telemetry = telemetry_for(telemetry_from(input, text), NULL);
    PacketCache *cache = packet_cache_new(telemetry);
    PacketHistory *history = packet_history_new();
    for (int i = 0; i < 200000; i++) {
        CachedPacket *cached_packet = packet_cache_store(cache, telemetry->packets[0], BYTES(i, i == 123457), i);
        packet_history_add(history, i < 100000 ? SIDE_BEFORE : SIDE_AFTER, cached_packet);
        cached_packet_release(cached_packet);
    }
    Trace trace;
    trace_read(&trace, history, telemetry_parameter(telemetry, "flag"));
    Change change = change_find(&trace);
    CU_ASSERT(change.kind == CHANGE_CHANGED && change.shape == SHAPE_PULSE);
    CU_ASSERT_EQUAL(trace.packets[change.arrival]->at, 123457);
    trace_read(&trace, history, telemetry_parameter(telemetry, "n"));
    CU_ASSERT_NOT_EQUAL(change_find(&trace).kind, CHANGE_CHANGED);
    packet_history_free(history);
    packet_cache_free(cache);
}

SUITE(TEST(each_kind_of_change_has_its_criterion), TEST(what_also_happens_before_is_left_out),
      TEST(a_slow_counter_gives_itself_away_before_another_command),
      TEST(a_counter_that_ticks_in_step_with_the_commands_is_a_clock),
      TEST(repeats_and_other_satellites_drop_coincidences), TEST(what_every_command_must_do_is_not_proposed_twice),
      TEST(confirmed_criteria_judge_later_steps), TEST(confirming_lifts_no_safeguard),
      TEST(cleanup_waits_neither_for_observing_nor_for_an_answer), TEST(a_refused_command_teaches_nothing),
      TEST(steps_stand_out_from_noise_drift_and_wander), TEST(a_packet_history_stays_small_and_keeps_a_lone_pulse))
