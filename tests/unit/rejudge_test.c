/* Records runs in virtual time, with their traffic, and judges them again. */
#include "capture/capture.h"
#include "rejudge/rejudge.h"
#include "support/stored_capture.h"
#include "support/suite.h"
#include "support/virtual_ground.h"

#include <glib/gstdio.h>

#define PERIOD (100 * NANOS_PER_MILLI)
#define COLUMNS "step,action,command,parameter,method,value,when,delay_s,on_fail,arguments,description\n"

enum { PING = 1, SAFE, DEAD, DROP, KICK, LATE, TELEMETRY_PORT = 2 };

/* The satellite sends `count` and `mode` every 0.1 s. PING raises `count`, SAFE sets `mode` to 9, and 0.3 s after DROP
 * some telemetry is lost. KICK sets `mode` to 9 for 0.5 s, and LATE does so after 0.5 s. The packet's name is like that
 * of a link's alarm. */
static const char TELEMETRY[] = "packet,packet_id,parameter,bit_offset,bit_length,type,conversion\n"
                                "link status,1,count,48,8,counter\n"
                                "link status,1,mode,56,8,uint\n";
static const char COMMANDS[] = "command,command_id,timeout_s,parameter,method,value\n"
                               "PING,1,1,count,inc,1\n"
                               "SAFE,2,1,mode,eq,9\n"
                               "DEAD,3,1,mode,eq,77\n"
                               "DROP,4,1,,none,\n"
                               "KICK,5,1,,none,\n"
                               "LATE,6,1,,none,\n";
static const char LIMITS[] = "parameter,red_high,set\n"
                             "mode,100,\n"
                             "mode,200,hot\n";
static const char CAMPAIGN[] =
    "plugins: [ccsds]\n"
    "satellites:\n"
    "- {id: A, vars: {most: 20}, "
    "commands: commands.csv, telemetry: telemetry.csv, limits: limits.csv, links: {main:\n"
    "   {adapter: ccsds, command: 'udp://127.0.0.1:1', telemetry: 'udp://127.0.0.1:2', lag_s: 0}}}\n";

/* A change to whichever file has the text. */
typedef struct {
    const char *from, *to;
} Edit;

typedef struct {
    const char *procedure;
    Edit in_run, afterwards;
    double recorded_until; /* in seconds; 0 for the whole run */
    double aborted_at;     /* likewise */
    double resumed_at;     /* likewise */
    const char *only_case;
    Nanos read_after; /* how long each packet waits in the socket, beyond a microsecond */
} Setup;

typedef struct {
    const Setup *setup;
    RecordWriter *record;
    StoredCapture capture;
    uint16_t sent;
    uint8_t count, mode;
} Recording;

static const char *write_edited(const char *name, const char *text, Edit edit)
{
    g_autoptr(GString) edited = g_string_new(text);
    if (edit.from)
        g_string_replace(edited, edit.from, edit.to, 0);
    return scratch_file(name, edited->str);
}

static Plan *load(Input *input, const char *procedure, Edit edit)
{
    write_edited("telemetry.csv", TELEMETRY, edit);
    write_edited("commands.csv", COMMANDS, edit);
    write_edited("limits.csv", LIMITS, edit);
    const Campaign *campaign = campaign_load(input, write_edited("campaign.yaml", CAMPAIGN, edit), NULL);
    Plan *plan = plan_load(input, campaign, write_edited("procedure.csv", procedure, edit));
    campaign_verify(campaign);
    CU_ASSERT_FATAL(input_report(input));
    return plan;
}

/* As on a socket, something has come a little before it is read. */
static Nanos arrival(const VirtualWorker *worker)
{
    return virtual_ground_now(worker->ground) - 1000 - ((const Recording *)worker->context)->setup->read_after;
}

static void keep(const Recording *recording, Nanos now, uint16_t port, Bytes datagram)
{
    CaptureEnd end = {{[10] = 0xFF, 0xFF, 127, 0, 0, 1}, port};
    double until = recording->setup->recorded_until;
    if (!until || (double)(now - VIRTUAL_GROUND_START) < until * NANOS_PER_SECOND)
        capture_write(recording->capture.writer, &(CaptureItem){CAPTURE_DATAGRAM, now, end, end, .data = datagram});
}

static void send_packet(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    Recording *recording = worker->context;
    uint16_t number = ++recording->sent;
    const uint8_t packet[] = {0, 1, 0xC0 | number >> 8, number & 0xFF, 0, 1, recording->count, recording->mode};
    keep(recording, arrival(worker), TELEMETRY_PORT, BYTES_OF(packet));
    runner_packet(worker->runner, 0, 1, BYTES_OF(packet), arrival(worker));
    virtual_ground_schedule(worker, PERIOD, send_packet, (Bytes){0});
}

static void lose_telemetry(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    keep(worker->context, arrival(worker), TELEMETRY_PORT, (Bytes){0});
    runner_loss(worker->runner, 0, arrival(worker));
}

static void become_safe(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    ((Recording *)worker->context)->mode = 9;
}

static void abort_run(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    runner_order(worker->runner, &(Order){.kind = ORDER_ABORT}, virtual_ground_now(worker->ground));
}

static void end_kick(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    ((Recording *)worker->context)->mode = 0;
}

static void transmit(VirtualWorker *worker, int link, uint32_t id, G_GNUC_UNUSED Bytes data)
{
    Recording *recording = worker->context;
    recording->count += id == PING;
    recording->mode = id == SAFE || id == KICK ? 9 : recording->mode;
    if (id == KICK || id == LATE)
        virtual_ground_schedule(worker, 5 * PERIOD, id == KICK ? end_kick : become_safe, (Bytes){0});
    if (id == DROP)
        virtual_ground_schedule(worker, 3 * PERIOD, lose_telemetry, (Bytes){0});
    virtual_ground_reply(worker, NANOS_PER_MILLI, link, DELIVERY_SENT);
}

static void record_event(VirtualWorker *worker, const Event *event)
{
    record_append(((Recording *)worker->context)->record, event);
}

static RecordWriter *create_record(const char *folder)
{
    g_mkdir(folder, 0777);
    RunFacts facts = {.satellites = &(RecordedSatellite){.id = "A"}, .satellite_count = 1};
    RecordWriter *writer = record_create(folder, &facts, &(Sitting){.command_line = "", .campaign = ""}, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(writer);
    return writer;
}

static void begin_capture(Recording *recording, const char *file, Nanos now)
{
    record_append(recording->record,
                  &(Event){EVENT_CAPTURE, 0, now, .capture = {"main", file, "127.0.0.1:1", "127.0.0.1:2", 0}});
}

/* A worker ends its capture with a mark, which shows how long it listened. */
static void end_capture(Recording *recording, Nanos now)
{
    keep(recording, now + 1, 0, (Bytes){0});
}

/* A packet is waiting in the socket when the new worker starts. */
static void resume_run(VirtualWorker *worker, Bytes nothing)
{
    Recording *recording = worker->context;
    Nanos now = virtual_ground_now(worker->ground);
    end_capture(recording, now);
    record_append(recording->record, &(Event){EVENT_RUN_RESUMED, NO_SATELLITE, .at = now});
    capture_writer_free(recording->capture.writer);
    recording->capture.writer = capture_writer_new(spools_get(recording->capture.spools, 0), 2);
    begin_capture(recording, "A.2.pcap", now);
    virtual_ground_resume(worker->ground);
    send_packet(worker, nothing);
}

static void record_run(const Setup *setup, const Plan *plan, const char *folder)
{
    Recording recording = {setup, .record = create_record(folder)};
    recording.capture = stored_capture_begin((TrafficPolicy){folder, 0}, 64 << 20);
    begin_capture(&recording, "A.pcap", VIRTUAL_GROUND_START);
    g_autoptr(GHashTable) cases = setup->only_case ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    if (cases)
        g_hash_table_add(cases, (char *)setup->only_case);
    g_autoptr(VirtualGround) ground = virtual_ground_new(
        &(VirtualGroundSetup){plan, &(RunnerPolicy){0}, cases, .transmit = transmit, .emitted = record_event});
    VirtualWorker *worker = virtual_ground_worker(ground, 0);
    worker->context = &recording;
    virtual_ground_schedule(worker, PERIOD / 2, send_packet, (Bytes){0});
    if (setup->aborted_at)
        virtual_ground_schedule(worker, (Nanos)(setup->aborted_at * NANOS_PER_SECOND), abort_run, (Bytes){0});
    if (setup->resumed_at)
        virtual_ground_schedule(worker, (Nanos)(setup->resumed_at * NANOS_PER_SECOND), resume_run, (Bytes){0});
    CU_ASSERT(virtual_ground_run(ground, 600 * NANOS_PER_SECOND));
    end_capture(&recording, virtual_ground_now(ground));
    stored_capture_end(&recording.capture);
    CU_ASSERT(record_close(recording.record, NULL));
}

static void list_event(void *list, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->kind == EVENT_RESULT)
        g_string_append_printf(list, " %s:%s", event->result.step.label, VERDICT_NAMES[event->result.verdict]);
    else if (event->kind == EVENT_CASE)
        g_string_append_printf(list, " [%s]", event->test_case.name);
    else if (event->kind == EVENT_SAMPLE)
        g_string_append_printf(list, " %s=%s", event->sample.step.label, event->sample.observed);
    else if (event->alarm.source != SOURCE_STEP)
        g_string_append_printf(list, " %s-%s", SOURCE_NAMES[event->alarm.source], LEVEL_NAMES[event->alarm.level]);
}

static void list_events(GString *list, const char *folder)
{
    g_autoptr(Record) record = record_open(folder, NULL);
    EventKinds kinds =
        EVENT_BIT(EVENT_RESULT) | EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_ALARM) | EVENT_BIT(EVENT_CASE);
    CU_ASSERT(record && record_each(record, kinds, list_event, list, NULL));
}

/* The results, samples and alarms of the run, then "|", then those of judging it again. It lasts until the next call.
 */
static const char *run_and_rejudge(Setup setup)
{
    static char text[1024];
    static int runs;
    g_autofree char *name = g_strdup_printf("run-%d", ++runs), *out = g_strconcat(scratch_path(name), "-again", NULL);
    const char *folder = scratch_path(name);
    g_autoptr(Input) input = input_new();
    g_autoptr(Input) corrected_input = input_new();
    g_autoptr(Plan) plan = load(input, setup.procedure, setup.in_run);
    g_autoptr(Plan) corrected = load(corrected_input, setup.procedure, setup.afterwards);
    record_run(&setup, plan, folder);

    const Plan *plans[] = {corrected}, *recorded_plans[] = {plan};
    g_autoptr(Record) record = record_open(folder, NULL);
    g_autoptr(Schedule) schedule = schedule_read(record, plans, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(schedule);
    RecordWriter *writer = create_record(out);
    g_autoptr(GString) list = g_string_new(NULL);
    CU_ASSERT(rejudge_run(&(Rejudging){record, folder, schedule, plans, recorded_plans, writer}, list, NULL));
    CU_ASSERT(record_close(writer, NULL));
    list_events(g_string_truncate(list, 0), folder);
    list_events(g_string_append(list, " |"), out);
    g_strlcpy(text, list->str + 1, sizeof text);
    return text;
}

#define REJUDGE(rows, ...) run_and_rejudge((Setup){COLUMNS rows, __VA_ARGS__})

static void the_same_files_give_the_same_verdicts(void)
{
    ASSERT_TEXT(REJUDGE("g,guard,,mode,lt,5,,,warn\n"
                        ",repeat,,,,2,,,\n"
                        "p,,PING,,,,,,\n"
                        ",end,,,,,,,\n"
                        "r,record,,count,,,,,\n"
                        "d,,DEAD,,,,,,warn\n"
                        "c,check,,mode,eq,0,,,\n"
                        "x,,DEAD,,,,,,\n"
                        "n,,PING,,,,,,\n"
                        ",cleanup,,,,,,,\n"
                        "s,,SAFE,,,,,,\n",
                        .recorded_until = 0),
                "p:pass p:pass r=2 d:fail c:pass x:fail n:not_run s:pass | "
                "p:pass p:pass r=2 d:fail c:pass x:fail n:not_run s:pass");
}

static void a_corrected_criterion_passes_and_the_course_stands(void)
{
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,,\n"
                        "p,,PING,,,,,,\n",
                        .in_run = {"mode,eq,9", "mode,eq,8"}),
                "s:fail p:not_run | s:pass p:not_run");
}

static void a_tighter_criterion_fails_only_on_its_whole_window(void)
{
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,2,\n"
                        "p,,PING,,,,,,\n",
                        .afterwards = {"mode,eq,9", "mode,eq,8"}),
                "s:pass p:pass | s:fail p:pass");
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,,\n"
                        "p,,PING,,,,,2,\n",
                        .afterwards = {"mode,eq,9", "mode,eq,8"}),
                "s:pass p:pass | s:error p:pass");
}

static void the_next_commands_effect_is_no_evidence(void)
{
    ASSERT_TEXT(REJUDGE("p,,PING,,,,,,\n"
                        "s,,SAFE,,,,,2,\n",
                        .afterwards = {"count,inc,1", "mode,eq,9"}),
                "p:pass s:pass | p:error s:pass");
}

static void other_bytes_are_no_pass(void)
{
    ASSERT_TEXT(REJUDGE("s,,SAFE,,,,,,\n", .afterwards = {"SAFE,2", "SAFE,7"}), "s:pass | s:error");
}

static void a_guard_is_judged_from_its_row_to_its_unguard(void)
{
#define ROWS \
    "g,guard,,count,lt,100,,,warn\n" \
    "p,,PING,,,,,1,\n" \
    ",unguard,,,,g,,,\n" \
    "s,,SAFE,,,,,1,\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"count,lt,100", "mode,lt,5"}), "p:pass s:pass | p:pass s:pass");
    const char *broke = REJUDGE(ROWS, .afterwards = {"count,lt,100", "count,lt,1"});
    CU_ASSERT(strstr(broke, "g:fail") > strchr(broke, '|'));
    const char *held =
        REJUDGE(ROWS, .in_run = {"count,lt,100", "count,lt,1"}, .afterwards = {"count,lt,100", "mode,lt,5"});
    ASSERT_CONTAINS(held, "g:fail");
    ASSERT_TEXT(strchr(held, '|'), "| p:pass s:pass");
#undef ROWS
}

static void a_guard_takes_new_values_as_in_the_run(void)
{
#define ROUNDS(values) \
    REJUDGE(",for,,,," values ",,,,x\n" \
            "g,guard,,mode,lt,$x,,,warn\n" \
            "k,,KICK,,,,,,\n" \
            ",end,,,,,,,\n" \
            ",wait,,,,,,1,\n", \
            .in_run = {"lag_s: 0", "lag_s: 2"}, .afterwards = {"lag_s: 0", "lag_s: 2"})
    ASSERT_TEXT(ROUNDS("5|6"), "k:unjudged g:fail k:unjudged | k:unjudged g:fail k:unjudged");
    ASSERT_TEXT(ROUNDS("5|10"), "k:unjudged k:unjudged | k:unjudged k:unjudged");
    ASSERT_TEXT(ROUNDS("10|5"), "k:unjudged k:unjudged g:fail | k:unjudged k:unjudged g:fail");
#undef ROUNDS
}

static void limits_are_judged_again_in_their_sets(void)
{
#define ROWS \
    "s,,SAFE,,,,,1,\n" \
    ",limits,,,,hot,,,\n" \
    ",wait,,,,,,1,\n"
    const char *mended = REJUDGE(ROWS, .in_run = {"mode,100", "mode,8"});
    ASSERT_CONTAINS(mended, "limit-alarm");
    ASSERT_TEXT(strchr(mended, '|'), "| s:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,200", "mode,8"}), "s:pass | s:pass limit-alarm");
#undef ROWS
}

static void the_limit_set_holds_for_the_first_packet_after_a_resume(void)
{
    Edit lower_default = {"mode,100", "mode,8"};
    ASSERT_TEXT(REJUDGE(",limits,,,,hot\n"
                        "s,,SAFE,,,,,2\n",
                        .in_run = lower_default, .afterwards = lower_default, .resumed_at = 1),
                "s:pass | s:pass");
}

static void a_loss_in_the_window_still_counts(void)
{
    ASSERT_TEXT(REJUDGE("d,,DROP,,,,,,\n"
                        "c,check,,mode,eq,5,,,warn\n"
                        ",wait,,,,,,1,\n",
                        .afterwards = {"mode,eq,5,", "mode,eq,0,always"}),
                "d:unjudged c:fail | d:unjudged c:error");
}

static void nothing_passes_after_the_recording_ends(void)
{
    ASSERT_TEXT(REJUDGE("a,,PING,,,,,2,\n"
                        "b,,PING,,,,,,\n",
                        .recorded_until = 1),
                "a:pass b:pass | a:pass capture-alarm b:error");
}

static void a_variable_that_corrected_files_would_change_is_not_used(void)
{
#define SAVED(values) \
    ",,PING\n" \
    ",set,,,,,,,," values "\n" \
    ",set,,,,,,,,copy=$old+0\n" \
    "c,check,,mode,gt,$copy,,,warn\n" \
    "k,check,,count,eq,$kept,,,warn\n"
    /* `mode` never rises. It only seems to, if it is read from the byte of `count` after the correction alone. */
    ASSERT_CONTAINS(REJUDGE(SAVED("old=@mode|kept=@count"), .afterwards = {"mode,56", "mode,48"}), "c:error k:pass");
    ASSERT_CONTAINS(REJUDGE(SAVED("old=@mode|kept=@count"), .afterwards = {"mode,gt", "mode,ge"}), "c:pass k:pass");
    ASSERT_CONTAINS(REJUDGE(SAVED("old=@mode|kept=1") "r,record,,$old\n", .afterwards = {"mode,56", "mode,48"}),
                    "c:error k:pass sample-warning");
    ASSERT_TEXT(REJUDGE(",input,,,,,,,,most\n"
                        ",,SAFE,,,,,,\n"
                        "c,check,,mode,lt,$most,,,\n",
                        .afterwards = {"most: 20", "most: 5"}),
                "procedure.csv:3:pass c:pass | procedure.csv:3:pass c:error");
}

static void the_cases_are_carried_over_for_a_repeat(void)
{
    ASSERT_TEXT(REJUDGE("one,case\np,,PING\n", .recorded_until = 0), "[one] p:pass | [one] p:pass");
}

static void a_stop_hurries_the_cleanup_step_as_it_did_in_the_run(void)
{
    ASSERT_TEXT(REJUDGE(",cleanup\n"
                        "s,,SAFE\n"
                        "t,,SAFE\n"
                        "p,,PING\n",
                        .aborted_at = 0.5),
                "s:pass t:unproven p:pass | s:pass t:unproven p:pass");
}

static void a_branch_that_would_go_the_other_way_is_an_error(void)
{
#define ROWS \
    "p,,PING\n" \
    "hot,if,,mode,gt,5\n" \
    "f,fail,,,,,,,,,too hot\n" \
    ",end\n" \
    "one,if,,count,eq,1\n" \
    ",wait,,,,,,1\n" \
    ",end\n" \
    "two,if,,count,eq,2\n" \
    ",else\n" \
    "q,,PING\n" \
    ",end\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,gt,5", "mode,gt,0"}), "p:pass q:pass | p:pass q:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,gt,5", "mode,lt,5"}), "p:pass q:pass | p:pass hot:error q:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"count,48,8,counter", "count,48,8,counter,poly(1|1)"}),
                "p:pass q:pass | p:pass one:error two:error q:pass");
#undef ROWS
    ASSERT_CONTAINS(REJUDGE(",set,,,,,,,,old=@mode\n"
                            "i,if,,$old,eq,0\n"
                            "p,,PING\n"
                            ",end\n",
                            .afterwards = {"mode,56", "mode,40"}),
                    "| i:error p:pass");
}

static void a_loops_end_is_judged_in_each_round(void)
{
#define ROWS(loop, value) loop "\np,,PING\ne,end,,count,ge," value "\nq,,PING\n"
#define RUN "p:pass p:pass p:pass q:pass"
    ASSERT_TEXT(REJUDGE(ROWS(",repeat,,,,5,,1", "3"), .afterwards = {"ge,3", "eq,3"}), RUN " | " RUN);
    ASSERT_TEXT(REJUDGE(ROWS(",repeat,,,,5,,1", "3"), .afterwards = {"ge,3", "ge,9"}),
                RUN " | p:pass p:pass p:pass e:error q:pass");
    ASSERT_TEXT(REJUDGE(ROWS(",repeat,,,,5", "3"), .afterwards = {"ge,3", "ge,2"}),
                RUN " | p:pass p:pass e:error p:pass q:pass");
    /* With the next round's value, the second would be true. */
    ASSERT_TEXT(REJUDGE(ROWS(",for,,,,9|8|1|0,,,,n", "$n"), .recorded_until = 0), RUN " | " RUN);
#undef RUN
#undef ROWS
    /* It is true when the period is over, but was false when the run looked. */
    ASSERT_TEXT(REJUDGE("s,,LATE\n"
                        ",repeat,,,,5,,1\n"
                        "e,end,,mode,eq,9\n",
                        .recorded_until = 0),
                "s:unjudged | s:unjudged");
}

static void rounds_that_were_counted_by_a_corrected_parameter_are_an_error(void)
{
#define ROWS \
    ",set,,,,,,,,n=@mode+2\n" \
    "r,repeat,,,,$n\n" \
    "p,,PING\n" \
    ",end\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,56", "mode,40"}), "p:pass p:pass | r:error p:pass p:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,100", "mode,99"}), "p:pass p:pass | p:pass p:pass");
#undef ROWS
}

static void a_loop_without_rounds_is_an_error_if_a_corrected_parameter_counted_them(void)
{
#define ROWS \
    ",set,,,,,,,,n=@mode\n" \
    "r,repeat,,,,$n\n" \
    "i,if,,count,eq,0\n" \
    "f,fail,,,,,,,,,it ran\n" \
    ",end\n" \
    ",end\n" \
    "p,,PING\n"
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,56", "mode,40"}), "p:pass | r:error p:pass");
    ASSERT_TEXT(REJUDGE(ROWS, .afterwards = {"mode,100", "mode,99"}), "p:pass | p:pass");
#undef ROWS
}

static void the_first_row_of_a_counted_loop_keeps_its_verdict(void)
{
#define ROWS(first) ",set,,,,,,,,n=2\nc,check,,mode,eq,0\n,repeat,,,,$n\n" first ",end\n"
    ASSERT_TEXT(REJUDGE(ROWS("p,,PING\n"), .recorded_until = 0), "c:pass p:pass p:pass | c:pass p:pass p:pass");
    ASSERT_TEXT(REJUDGE(ROWS("g,guard,,mode,lt,5,,,warn\ns,,SAFE,,,,,1\n,break\n"), .recorded_until = 0),
                "c:pass g:fail s:pass | c:pass g:fail s:pass");
#undef ROWS
}

static void a_delay_from_a_corrected_value_is_an_error(void)
{
#define ROWS(delay) ",set,,,,,,,,n=@mode+2\nw,wait,,,,,," delay "\np,,PING,,,,," delay "\nq,,PING\n"
    const char *error = "p:pass q:pass | w:error p:error q:pass", *same = "p:pass q:pass | p:pass q:pass";
    ASSERT_TEXT(REJUDGE(ROWS("$n"), .afterwards = {"mode,56", "mode,40"}), error);
    ASSERT_TEXT(REJUDGE(ROWS("@mode+1"), .afterwards = {"mode,56", "mode,40"}), error);
    ASSERT_TEXT(REJUDGE(ROWS("$most"), .afterwards = {"most: 20", "most: 30"}), error);
    ASSERT_TEXT(REJUDGE(ROWS("$n"), .afterwards = {"most: 20", "most: 30"}), same);
    ASSERT_TEXT(REJUDGE(ROWS("$most+@mode"), .afterwards = {"mode,100", "mode,99"}), same);
#undef ROWS
}

/* The packet with the new `mode` comes at 0.53 s, and is read at 0.55 s. */
static void a_packet_that_the_run_had_not_read_yet_turns_no_branch(void)
{
#define ROWS(value) "s,,LATE\n,wait,,,,,,0.54\ni,if,,mode,ge," value "\nf,fail,,,,,,,,,too late\n,end\n,wait,,,,,,1\n"
#define SLOW .read_after = (20 * NANOS_PER_MILLI)
    ASSERT_TEXT(REJUDGE(ROWS("5"), SLOW, .afterwards = {"mode,100", "mode,99"}), "s:unjudged | s:unjudged");
    ASSERT_TEXT(REJUDGE(ROWS("$most-15"), SLOW), "s:unjudged | s:unjudged");
    ASSERT_TEXT(REJUDGE(ROWS("$most"), SLOW, .afterwards = {"most: 20", "most: 0"}), "s:unjudged | s:unjudged i:error");
#undef SLOW
#undef ROWS
}

static void a_return_in_a_case_that_was_left_out_hides_no_branch(void)
{
    ASSERT_TEXT(REJUDGE("one,case\n,return\ntwo,case\ni,if,,mode,gt,5\n,end\n", .only_case = "two",
                        .afterwards = {"mode,gt", "mode,lt"}),
                "[two] | [two] i:error");
}

/* Each of these rows would go the other way, had the run come to it. */
static void a_branch_that_the_run_passed_over_is_not_judged(void)
{
    ASSERT_TEXT(REJUDGE(",repeat,,,,5\n"
                        ",if,,count,eq,1\n"
                        ",break\n"
                        ",end\n"
                        "p,,PING\n"
                        ",end,,count,eq,7\n"
                        ",if,,count,eq,1\n"
                        ",return\n"
                        ",end\n"
                        ",if,,count,eq,1\n"
                        ",end\n"
                        ",cleanup\n"
                        "s,,SAFE\n",
                        .recorded_until = 0),
                "p:pass s:pass | p:pass s:pass");
    ASSERT_TEXT(REJUDGE("d,,DEAD\n"
                        ",if,,count,eq,0\n"
                        ",end\n"
                        ",cleanup\n"
                        "s,,SAFE\n",
                        .recorded_until = 0),
                "d:fail s:pass | d:fail s:pass");
    ASSERT_TEXT(REJUDGE(",repeat,,,,2\n"
                        ",repeat,,,,5\n"
                        ",break\n"
                        ",end,,count,eq,7\n"
                        "p,,PING\n"
                        ",end\n",
                        .recorded_until = 0),
                "p:pass p:pass | p:pass p:pass");
}

SUITE(TEST(a_return_in_a_case_that_was_left_out_hides_no_branch),
      TEST(a_packet_that_the_run_had_not_read_yet_turns_no_branch),
      TEST(the_first_row_of_a_counted_loop_keeps_its_verdict),
      TEST(a_loop_without_rounds_is_an_error_if_a_corrected_parameter_counted_them),
      TEST(a_delay_from_a_corrected_value_is_an_error),
      TEST(rounds_that_were_counted_by_a_corrected_parameter_are_an_error),
      TEST(the_limit_set_holds_for_the_first_packet_after_a_resume),
      TEST(a_branch_that_would_go_the_other_way_is_an_error), TEST(a_loops_end_is_judged_in_each_round),
      TEST(a_branch_that_the_run_passed_over_is_not_judged), TEST(a_stop_hurries_the_cleanup_step_as_it_did_in_the_run),
      TEST(the_cases_are_carried_over_for_a_repeat), TEST(a_variable_that_corrected_files_would_change_is_not_used),
      TEST(the_same_files_give_the_same_verdicts), TEST(a_corrected_criterion_passes_and_the_course_stands),
      TEST(a_tighter_criterion_fails_only_on_its_whole_window), TEST(the_next_commands_effect_is_no_evidence),
      TEST(other_bytes_are_no_pass), TEST(a_guard_takes_new_values_as_in_the_run),
      TEST(a_guard_is_judged_from_its_row_to_its_unguard), TEST(limits_are_judged_again_in_their_sets),
      TEST(a_loss_in_the_window_still_counts), TEST(nothing_passes_after_the_recording_ends))
