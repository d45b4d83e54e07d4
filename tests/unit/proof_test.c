/* What a pass needs beyond true criteria: settled values, fresh baselines and the live stream. Safing needs none. */
#include "support/scripted_run.h"
#include "support/suite.h"

/* The first packets come before the command. */
#define GO \
    "action,command,delay_s\n" \
    "wait,,0.2\n" \
    "send,GO\n"
#define TWO \
    "command,on_fail\n" \
    "FIRST,warn\n" \
    "SECOND,warn\n"
#define ROWS "action,command,parameter,method,value,when,timeout_s,delay_s,on_fail\n"
/* For a script that aborts at 1 s. */
#define STOPPED \
    ROWS "wait,,,,,,,30\n" \
         "cleanup\n"
#define LAG "lag_s: 0.4"

static void a_short_circuit_does_not_pass_on_its_way(void)
{
    const char *script = "GO set level=5; GO+0.2 set level=40";
    const ScriptedResult *result = RUN_SCRIPT("GO,level,between,4|6", GO, script, .link = LAG);
    ASSERT_VERDICTS(result, "fail");
    ASSERT_CONTAINS(result->log->str, "write `once`");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,5,,1", GO, script, .link = LAG), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,between,4|6,once", GO, script, .link = LAG), "pass");
    ASSERT_VERDICTS(
        RUN_SCRIPT("GO,level|faults,spread,1", GO, "0 set faults=5; GO set level=5; GO+0.2 set level=40", .link = LAG),
        "fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,code,between,4|6", GO,
                               "GO emit EVENT; GO emit EVENT code=5; GO+0.2 emit EVENT code=40", .link = LAG),
                    "fail");
}

static void a_measured_value_passes_once_it_has_settled(void)
{
    const ScriptedResult *result = RUN_SCRIPT("GO,level,gt,4", GO, "GO set level=5", .link = LAG);
    ASSERT_VERDICTS(result, "pass");
    CU_ASSERT_DOUBLE_EQUAL(result->finished, 0.65, 1e-6);
    result = RUN_SCRIPT("GO,level,gt,4", GO, "GO set level=5", .link = "lag_s: 9");
    ASSERT_VERDICTS(result, "pass");
    CU_ASSERT_DOUBLE_EQUAL(result->finished, 1.25, 1e-6);
    result = RUN_SCRIPT("GO,code,gt,4", GO, "GO mute; GO emit EVENT; GO emit EVENT code=5", .link = LAG);
    ASSERT_VERDICTS(result, "pass");
    CU_ASSERT_DOUBLE_EQUAL(result->finished, 0.6, 1e-6);
}

static void a_short_window_does_not_shorten_the_lag(void)
{
    const char *band = "GO,level,between,4|6", *const LINKS[] = {"lag_s: 0.8", "lag_s: 1", "lag_s: 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++) {
        ASSERT_VERDICTS(RUN_SCRIPT(band, GO, "GO set level=5; GO+0.7 set level=40", .link = LINKS[i]), "fail");
        ASSERT_VERDICTS(RUN_SCRIPT(band, GO, "GO+0.7 set level=5", .link = LINKS[i]), "pass");
        ASSERT_VERDICTS(RUN_SCRIPT(band, GO, "GO mute POWER; GO+0.6 emit POWER level=5; GO+1.6 emit POWER level=40",
                                   .link = LINKS[i]),
                        "fail");
        ASSERT_VERDICTS(RUN_SCRIPT("GO,code,between,4|6", GO,
                                   "GO emit EVENT; GO emit EVENT code=5; GO+0.7 emit EVENT code=40", .link = LINKS[i]),
                        "fail");
        ASSERT_VERDICTS(
            RUN_SCRIPT("GO,code,between,4|6", GO, "GO emit EVENT; GO+0.7 emit EVENT code=5", .link = LINKS[i]), "pass");
    }
    /* It is in the band just as the window ends. */
    ASSERT_VERDICTS(RUN_SCRIPT(band, GO, "GO+0.9 set level=5; GO+1.3 set level=40", .link = "lag_s: 2"), "fail");
}

static void a_slow_packet_gets_one_more_turn(void)
{
#define EARLY "GO mute POWER; GO+0.1 emit POWER level=5;"
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,gt,4", GO, EARLY "GO+3 emit POWER level=5", .link = LAG), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,gt,4", GO, EARLY "GO+3 emit POWER level=1", .link = LAG), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,gt,4", GO, EARLY, .link = LAG), "error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,gt,5", GO, EARLY "GO+3 emit POWER level=6", .link = LAG), "fail");
}

static void the_rest_of_a_ramp_is_not_the_next_commands(void)
{
    const char *script = "FIRST set level=1 heater=1; FIRST+0.7 set level=2", *link = "lag_s: 0.9";
    const char *const FIRSTS[] = {"level,inc_min,1", "level,changed", "level,ne,0", "level,eq,1,once", "heater,eq,ON"};
    const char *const SECONDS[] = {"inc,1", "gt,1"};
    for (size_t i = 0; i < G_N_ELEMENTS(FIRSTS) * G_N_ELEMENTS(SECONDS); i++) {
        g_autofree char *commands = g_strdup_printf("FIRST,%s\nSECOND,level,%s", FIRSTS[i / 2], SECONDS[i % 2]);
        ASSERT_VERDICTS(RUN_SCRIPT(commands, TWO, script, .link = link), i % 2 ? "pass unproven" : "pass fail");
    }
}

static void never_and_unchanged_look_after_the_proof(void)
{
    const char *const FORBIDS[] = {"faults,gt,0,never", "faults,unchanged", "faults|level,spread,0"};
#define LATE "GO+0.06 mute POWER; GO+0.2 add accepted=1;"
    for (size_t i = 0; i < G_N_ELEMENTS(FORBIDS); i++) {
        g_autofree char *commands = g_strconcat("GO,accepted,inc,1\nGO,", FORBIDS[i], NULL);
        ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, LATE "GO+0.5 emit POWER faults=1"), "fail");
        ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, LATE "GO+0.5 emit POWER"), "pass");
        ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, LATE "GO+3 emit POWER"), "pass");
        ASSERT_VERDICTS(RUN_SCRIPT(commands, GO, LATE), "error");
    }
}

static void never_needs_its_own_packet_without_a_gap(void)
{
    const char *check = ROWS "check,,temp,gt,50,never,1";
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, check, "0 mute POWER"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, check, "0 mute POWER; 3 emit POWER"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, check, "0.2 mute POWER; 0.7 unmute", .link = "stale_after_s: 0.3"), "error");
}

static void proof_starts_from_a_packet_after_the_last_step(void)
{
    const char *script = "0 set heater=1; FIRST mute POWER; FIRST set mode=9 heater=0; FIRST+3 unmute";
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,mode,eq,9\n"
                               "SECOND,heater,eq,OFF",
                               TWO, script),
                    "pass unproven");
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,mode,eq,9\n"
                               "SECOND,heater,eq,OFF,once",
                               TWO, script),
                    "pass unproven");
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,mode,eq,9\n"
                               "SECOND,heater,eq,OFF",
                               "command,action\n"
                               "FIRST\n"
                               ",cleanup\n"
                               "SECOND",
                               "0 set heater=1; FIRST mute POWER; FIRST set mode=9 heater=0; SECOND unmute"),
                    "pass unproven");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,heater,eq,ON,once", GO, "0 set heater=1; 0 mute; 3 unmute"), "unproven");
}

static void one_fresh_criterion_is_enough_to_start(void)
{
    const ScriptedResult *result =
        RUN_SCRIPT("FIRST,mode,eq,9\n"
                   "SECOND,accepted,inc,1\n"
                   "SECOND,heater,eq,ON",
                   TWO, "FIRST mute POWER; FIRST set mode=9; SECOND add accepted=1 heater=1; SECOND unmute");
    ASSERT_VERDICTS(result, "pass pass");
    CU_ASSERT_TRUE(result->finished < 0.5);
}

static void a_command_that_starts_telemetry_passes(void)
{
    const char *const COMMANDS[] = {"GO,level,eq,0", "GO,level,eq,0,once", "GO,level,lt,1,always",
                                    "GO,level|faults,spread,1"};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        const ScriptedResult *result = RUN_SCRIPT(COMMANDS[i], GO, "0 mute; GO unmute");
        ASSERT_VERDICTS(result, "pass");
        CU_ASSERT_TRUE(result->last_sent > 10);
    }
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", GO, "0 mute; GO+0.01 lose; GO unmute"), "unproven");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", STOPPED "send,GO", "0 mute; 1 abort; GO unmute"), "unproven");
    ASSERT_VERDICTS(RUN_SCRIPT("FIRST,mode,eq,1\n"
                               "SECOND,level,eq,0",
                               ROWS "wait,,,,,,,20\n"
                                    "send,FIRST\n"
                                    "send,SECOND",
                               "0 mute POWER; FIRST set mode=1; FIRST+0.9 unmute"),
                    "pass unproven");
}

static void a_measured_delay_takes_the_place_of_the_lag(void)
{
    const ScriptedResult *result = RUN_SCRIPT("FIRST,level,eq,1\n"
                                              "GO,,none\n"
                                              "SECOND,accepted,inc,1",
                                              "command\n"
                                              "FIRST\n"
                                              "GO\n"
                                              "SECOND",
                                              "FIRST+0.65 set level=1; GO+0.6 add accepted=1", .link = "lag_s: 0.1");
    ASSERT_VERDICTS(result, "pass unjudged fail");
    ASSERT_CONTAINS(result->log->str, "no effect has shown within lag_s");
    result = RUN_SCRIPT("FIRST,level,eq,1\n"
                        "SECOND,level,eq,2",
                        TWO, "FIRST+0.65 set level=1; SECOND set level=2", .link = LAG);
    ASSERT_CONTAINS(result->log->str, "an effect has shown after");
}

static void a_guard_is_in_force_once_it_is_satisfied(void)
{
#define GUARDED(criterion) \
    ROWS "send,GO\n" \
         "guard,," criterion "\n" \
         "wait,,,,,,,3"
    const char *go = "GO,mode,eq,1", *link = "lag_s: 2", *spike = "GO set mode=1; GO+0.5 emit POWER temp=90";
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("temp,lt,50"), spike, .link = link), "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("temp,gt,50,never"), spike, .link = link), "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("temp,lt,50"), "GO set mode=1; GO+0.11 emit POWER temp=90", .link = link),
                    "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("code,eq,1,never"), "GO set mode=1; GO+0.5 emit EVENT code=1", .link = link),
                    "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("level,gt,0"), "GO set mode=1; GO+1.5 set level=1", .link = link), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("level,gt,0"), "GO set mode=1; GO+0.5 set level=1; GO+1 emit POWER level=0",
                               .link = link),
                    "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("level,gt,0"), "GO set mode=1; GO+2.5 set level=1", .link = link),
                    "pass fail");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("level,unchanged"), "GO set mode=1; GO+1.5 set level=1", .link = link),
                    "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("level,unchanged"), "GO set mode=1; GO+2.5 set level=1", .link = link),
                    "pass fail");
    ASSERT_VERDICTS(
        RUN_SCRIPT(go, GUARDED("level,unchanged"), "0 mute POWER; GO set mode=1", .link = "stale_after_s: 1"),
        "pass fail");
}

static void an_unclear_stream_is_an_error(void)
{
    const char *go = "GO,level,eq,1";
    const ScriptedResult *result = RUN_SCRIPT(go, GO, "0.1 unclear POWER; GO set level=1");
    ASSERT_VERDICTS(result, "error");
    ASSERT_TEXT(result->sent->str, "");
    ASSERT_CONTAINS(result->log->str, "`from:` on the link");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GO, "GO+0.01 unclear POWER; GO set level=1"), "error");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GO, "GO+0.01 unclear OBC; GO+0.01 other POWER; GO set level=1"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(go, GO, "0.1 unclear POWER; 0.5 clear POWER; GO set level=1"), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", GUARDED("temp,lt,50"), "1 unclear POWER"), "unjudged error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", GUARDED("temp,lt,50"), "0 unclear POWER"), "unjudged error");
    result = RUN_SCRIPT("GO,level,eq,1,before\n"
                        "GO,level,eq,0",
                        STOPPED "send,GO", "0.5 unclear POWER; 1 abort");
    ASSERT_TEXT(result->sent->str, "GO");
    CU_ASSERT_TRUE(result->finished < 1.01);
}

static void a_restart_is_no_proof_unless_it_is_the_commands_job(void)
{
    const char *script = "0 set level=1; GO+0.01 reboot OBC; GO set level=0";
    const ScriptedResult *result = RUN_SCRIPT("GO,level,eq,0", GO, script);
    ASSERT_VERDICTS(result, "error");
    ASSERT_CONTAINS(result->log->str, "`restarts`");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0,,,,yes", GO, script), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,0", ROWS "send,GO,,,,,,,pause",
                               "0 set level=1; GO+0.01 reboot OBC; GO set level=0; 2 answer judge; 4 answer abort",
                               .policy.attended = true),
                    "error error");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", GUARDED("temp,lt,50"), "1 reboot POWER"), "unjudged");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,dec,1", GO,
                               "0 set level=1; 0.16 mute POWER; 0.17 reboot OBC; 0.17 set level=0; 0.5 unmute"),
                    "fail");
}

static void no_baseline_outlives_a_restart(void)
{
    ASSERT_VERDICTS(
        RUN_SCRIPT(
            "GO,accepted,inc,1\n"
            "GO,faults,unchanged",
            GO, "0 set faults=1; 0.16 mute POWER; 0.17 reboot OBC; 0.17 set faults=0; 0.5 unmute; GO add accepted=1"),
        "pass");
}

static void one_restart_counts_once(void)
{
    const char *commands = "FIRST,mode,eq,1,,,,yes\n"
                           "SECOND,mode,eq,2";
#define REBOOTS "FIRST mute POWER; FIRST+0.01 reboot OBC; FIRST set mode=1; SECOND+0.3 set mode=2;"
    ASSERT_VERDICTS(RUN_SCRIPT(commands, TWO, REBOOTS "SECOND+0.1 reboot POWER"), "pass pass");
    ASSERT_VERDICTS(RUN_SCRIPT(commands, TWO, REBOOTS "SECOND+0.1 reboot OBC"), "pass error");
    const char *awaited = ROWS "send,GO\n"
                               "check,,mode,eq,1,,1",
               *script = "GO+0.5 reboot OBC; GO+0.5 set mode=1";
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none,,,,,yes", awaited, script), "unjudged pass");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,,none", awaited, script), "unjudged error");
}

static void only_a_settled_packet_holds_safing_back(void)
{
    const char *commands = "FIRST,heater,eq,ON\n"
                           "SECOND,heater,eq,ON,before\n"
                           "SECOND,mode,eq,0",
               *procedure = "command,action\n"
                            "FIRST\n"
                            ",cleanup\n"
                            "SECOND";
    const ScriptedResult *result = RUN_SCRIPT(commands, procedure, "0.3 abort", .link = LAG);
    ASSERT_TEXT(result->sent->str, "FIRST SECOND");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 0.3, 1e-6);
    ASSERT_TEXT(RUN_SCRIPT(commands, procedure, "0.6 abort", .link = LAG)->sent->str, "FIRST");
}

static void safing_after_a_stop_waits_for_no_proof(void)
{
    const char *const COMMANDS[] = {"GO,level,eq,0",
                                    "GO,temp,lt,5",
                                    "GO,level,eq,0,always",
                                    "GO,level,eq,0,once",
                                    "GO,level,slope,1..2",
                                    ("GO,mode,eq,0\n"
                                     "GO,faults,gt,0,never")};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        const ScriptedResult *result =
            RUN_SCRIPT(COMMANDS[i], STOPPED "send,GO", "0 set temp=9; 1 abort; GO set temp=0", .link = LAG);
        ASSERT_VERDICTS(result, "unproven");
        CU_ASSERT_DOUBLE_EQUAL(result->finished, 1.05, 1e-6);
    }
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", STOPPED "send,GO", "1 abort; GO+0.8 set level=1", .link = LAG), "pass");
}

static void safing_without_telemetry_ends_after_the_lag(void)
{
    const char *const SCRIPTS[] = {"0 mute; 1 abort", "0.9 mute; 1 abort", "0.9 mute POWER; 1 abort"};
    for (size_t i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        const ScriptedResult *result =
            RUN_SCRIPT("GO,level,eq,1", STOPPED "send,GO,,,,,10", SCRIPTS[i], .link = "lag_s: 2");
        ASSERT_VERDICTS(result, "error");
        CU_ASSERT_DOUBLE_EQUAL(result->finished, 3, 1e-6);
    }
    ASSERT_VERDICTS(RUN_SCRIPT("GO,level,eq,1", STOPPED "send,GO,,,,,10",
                               "0 mute; 0.1 emit POWER; 5 emit POWER; 6 abort; 10 emit POWER level=1",
                               .link = "lag_s: 2"),
                    "pass");
}

static void a_stop_hurries_the_cleanup_row_at_hand(void)
{
#define THEN_SAFE(row) ROWS "cleanup\n" row "\nsend,SAFE"
    const char *commands = "GO,level,eq,0\n"
                           "SAFE,,none";
    const ScriptedResult *result = RUN_SCRIPT(commands, THEN_SAFE("send,GO,,,,,300"), "2 abort", .link = LAG);
    ASSERT_VERDICTS(result, "unproven unjudged");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 2, 1e-6);
    const char *const WITHOUT_TELEMETRY[] = {THEN_SAFE("check,,level,eq,1,,300"),
                                             THEN_SAFE("check,,level,eq,1,before,300")};
    for (size_t i = 0; i < G_N_ELEMENTS(WITHOUT_TELEMETRY); i++) {
        result = RUN_SCRIPT(commands, WITHOUT_TELEMETRY[i], "0 mute; 2 abort", .link = LAG);
        ASSERT_VERDICTS(result, "error unjudged");
        CU_ASSERT(result->last_sent >= 2 && result->last_sent < 2.6);
    }
    /* A check holds the next command back for as long as telemetry comes. */
    result = RUN_SCRIPT(commands, THEN_SAFE("check,,level,eq,1,,300"), "2 abort; 9 set level=1", .link = LAG);
    ASSERT_VERDICTS(result, "pass unjudged");
}

static void after_a_stop_no_row_waits_for_a_measured_delay(void)
{
#define AFTER_A_SLOW_EFFECT(rows) \
    ROWS "send,SLOW,,,,,200\n" \
         "send,GO\n" \
         "wait,,,,,,,5\n" \
         "cleanup\n" rows
    const char *commands = "SLOW,level,eq,1\n"
                           "GO,,none\n"
                           "SAFE,,none",
               *procedure = AFTER_A_SLOW_EFFECT("if,,heater,eq,ON\n"
                                                "send,SAFE\n"
                                                "end");
    const char *const SCRIPTS[] = {"GO+1 abort", "GO+6 abort"};
    for (size_t i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autofree char *script = g_strconcat("SLOW+100 set level=1 heater=1;", SCRIPTS[i], NULL);
        const ScriptedResult *result = RUN_SCRIPT(commands, procedure, script, .link = LAG);
        ASSERT_SENT(result, "SLOW GO SAFE");
        CU_ASSERT(result->last_sent < 108);
    }
}

static void a_resume_keeps_the_measured_delay(void)
{
    const ScriptedResult *result =
        RUN_SCRIPT("FIRST,level,eq,1\n"
                   "GO,,none\n"
                   "SECOND,accepted,inc,1",
                   ROWS "send,FIRST\n"
                        "wait,,,,,,,3\n"
                        "send,GO\n"
                        "send,SECOND",
                   "FIRST+0.65 set level=1; 2 restart; GO+0.6 add accepted=1", .link = "lag_s: 0.1");
    ASSERT_VERDICTS(result, "pass unjudged fail");
}

static void a_guard_stays_in_force_across_a_resume(void)
{
    const char *go = "GO,mode,eq,1", *link = "lag_s: 2";
    ASSERT_VERDICTS(
        RUN_SCRIPT(go, GUARDED("temp,lt,50"), "GO set mode=1; 1 restart; 1 set temp=90; 2 set temp=0", .link = link),
        "pass fail");
    ASSERT_VERDICTS(
        RUN_SCRIPT(go, GUARDED("level,unchanged"), "GO set mode=1; 3 restart; 3.5 set level=1", .link = link),
        "pass fail");
    /* This one still waits for the command's effect. */
    ASSERT_VERDICTS(RUN_SCRIPT(go, GUARDED("level,gt,0"), "GO set mode=1; 1 restart; 1.5 set level=1", .link = link),
                    "pass");
}

static void a_resume_knows_which_guards_were_in_force(void)
{
    const char *go = "GO,mode,eq,1", *link = "lag_s: 2";
    const char *two = ROWS "guard,,temp,lt,50\nsend,GO\nguard,,level,gt,0\nwait,,,,,,,3";
#define RESUMED "GO set mode=1; 1 restart; 1.5 set level=1"
    ASSERT_VERDICTS(RUN_SCRIPT(go, two, RESUMED, .link = link), "pass");
    ASSERT_VERDICTS(RUN_SCRIPT(go, two, RESUMED "; 1 set temp=90; 2 set temp=0", .link = link), "pass fail");
    /* No row has ended since the guard came into force. */
    ASSERT_VERDICTS(RUN_SCRIPT(go, ROWS "guard,,temp,lt,50\nsend,GO",
                               "0 pause; 0.01 step; 1 restart; 1 set temp=90; 2 set temp=0; GO set mode=1",
                               .link = link),
                    "fail not_run");
}

static void a_called_file_ends_its_own_guard_and_not_its_callers(void)
{
#define NAMED "step,action,parameter,method,value,delay_s\n"
    const char *procedure = NAMED "hot,guard,temp,lt,50\n"
                                  ",call,,,part.csv\n"
                                  ",wait,,,,3";
    scratch_file("part.csv", NAMED "hot,guard,level,lt,5\n"
                                   ",unguard,,,hot");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, "1 set temp=90"), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, "1 set level=9"), "");
    scratch_file("part.csv", NAMED ",unguard,,,hot");
    ASSERT_VERDICTS(RUN_SCRIPT(NULL, procedure, "1 set temp=90"), "");
}

static void a_restart_that_no_command_was_to_cause_is_a_warning(void)
{
    const char *procedure = ROWS "send,GO\n"
                                 "wait,,,,,,,3",
               *script = "1 reboot OBC; 1.5 reboot POWER";
    const char *told =
        strstr(RUN_SCRIPT("GO,,none", procedure, script, .link = "lag_s: 1")->log->str, "restart on main");
    CU_ASSERT(told && !strstr(told + 1, "restart on main"));
    CU_ASSERT_PTR_NULL(
        strstr(RUN_SCRIPT("GO,,none,,,,,yes", procedure, script, .link = "lag_s: 1")->log->str, "restart on main"));
}

static void a_packet_whose_limits_are_lifted_may_stop(void)
{
    const char *limits = "parameter,red_high,set\n"
                         "temp,50,\n"
                         "temp,,off",
               *const SETS[] = {"default", "off"};
    for (size_t i = 0; i < G_N_ELEMENTS(SETS); i++) {
        g_autofree char *procedure = g_strconcat(ROWS "limits,,,,", SETS[i], "\nwait,,,,,,,20", NULL);
        const ScriptedResult *result = RUN_SCRIPT(NULL, procedure, "1 mute POWER", .limits = limits);
        CU_ASSERT_EQUAL(strstr(result->log->str, "POWER on main") != NULL, i == 0);
    }
}

static void a_relative_guard_keeps_its_baseline_across_a_resume(void)
{
#define TWICE_RESUMED(change) \
    "0 set volts=7 rate=0.1 heater=1; GO set mode=1; 1 mute; 1 restart; 1.1 " change "; 1.2 restart; 1.5 unmute"
    const char *go = "GO,mode,eq,1";
    const char *const PROCEDURES[] = {GUARDED("volts,unchanged"), GUARDED("rate,unchanged"),
                                      GUARDED("heater,unchanged"), GUARDED("volts,dec_min,0.02,never")};
    for (size_t i = 0; i < G_N_ELEMENTS(PROCEDURES); i++) {
        ASSERT_VERDICTS(RUN_SCRIPT(go, PROCEDURES[i], TWICE_RESUMED("set volts=5 rate=0.2 heater=0")), "pass fail");
        const ScriptedResult *result = RUN_SCRIPT(go, PROCEDURES[i], TWICE_RESUMED("set level=1"));
        ASSERT_VERDICTS(result, "pass");
        CU_ASSERT_PTR_NULL(strstr(result->log->str, "new baseline"));
    }
    ASSERT_LOGGED(RUN_SCRIPT(go, GUARDED("name,unchanged"), TWICE_RESUMED("set level=1")), "new baseline");
}

static void each_criterion_takes_only_its_own_links_packets(void)
{
    const char *procedure = "action,command,parameter,method,value,judge_link\n"
                            "send,GO\n"
                            "and,,level,eq,1,relay";
    ASSERT_VERDICTS(RUN_SCRIPT("GO,heater,eq,ON", procedure, "GO set heater=1 level=1", .relay = true), "fail");
    ASSERT_VERDICTS(RUN_SCRIPT("GO,heater,eq,ON", procedure, "GO set heater=1 level=1; GO+0.3 relay", .relay = true),
                    "pass");
}

SUITE(TEST(each_criterion_takes_only_its_own_links_packets), TEST(a_relative_guard_keeps_its_baseline_across_a_resume),
      TEST(a_packet_whose_limits_are_lifted_may_stop), TEST(a_restart_that_no_command_was_to_cause_is_a_warning),
      TEST(a_called_file_ends_its_own_guard_and_not_its_callers), TEST(a_resume_keeps_the_measured_delay),
      TEST(a_guard_stays_in_force_across_a_resume), TEST(a_resume_knows_which_guards_were_in_force),
      TEST(a_stop_hurries_the_cleanup_row_at_hand), TEST(after_a_stop_no_row_waits_for_a_measured_delay),
      TEST(a_short_circuit_does_not_pass_on_its_way), TEST(a_measured_value_passes_once_it_has_settled),
      TEST(a_short_window_does_not_shorten_the_lag), TEST(a_slow_packet_gets_one_more_turn),
      TEST(the_rest_of_a_ramp_is_not_the_next_commands), TEST(never_and_unchanged_look_after_the_proof),
      TEST(never_needs_its_own_packet_without_a_gap), TEST(proof_starts_from_a_packet_after_the_last_step),
      TEST(one_fresh_criterion_is_enough_to_start), TEST(a_command_that_starts_telemetry_passes),
      TEST(a_measured_delay_takes_the_place_of_the_lag), TEST(a_guard_is_in_force_once_it_is_satisfied),
      TEST(an_unclear_stream_is_an_error), TEST(a_restart_is_no_proof_unless_it_is_the_commands_job),
      TEST(no_baseline_outlives_a_restart), TEST(one_restart_counts_once),
      TEST(only_a_settled_packet_holds_safing_back), TEST(safing_after_a_stop_waits_for_no_proof),
      TEST(safing_without_telemetry_ends_after_the_lag))
