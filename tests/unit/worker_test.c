/* What a worker sends while its supervisor is slow or dead, in virtual time. */
#include "run/worker_events.h"
#include "run/worker_hold.h"
#include "support/suite.h"

#define START (INT64_C(1800000000) * NANOS_PER_SECOND)
#define TICK (10 * NANOS_PER_MILLI)
#define HEADER "action,command,value,delay_s\n"

typedef struct {
    Input *input;
    Plan *plan;
    Topology *topology;
    RunnerPolicy policy;
    SupervisorSetup run;
    WorkerSetup setup;
    Worker worker;
    WorkerSatellite satellite;
    GString *sent; /* the commands' ids */
    uint32_t framed;
    Nanos now;
} Bench;

static Bench bench;

static bool frame(G_GNUC_UNUSED void *context, G_GNUC_UNUSED int link, uint32_t id, G_GNUC_UNUSED Bytes data,
                  Framed *framed, G_GNUC_UNUSED GError **error)
{
    bench.framed = id;
    *framed = (Framed){0};
    return true;
}

static Nanos transmit(G_GNUC_UNUSED void *context, int link)
{
    g_string_append_printf(bench.sent, "%u", bench.framed);
    runner_delivered(bench.satellite.runner, link, 0, DELIVERY_ACCEPTED, NULL, bench.now);
    return bench.now;
}

static void pass_on(void *satellite, const Event *event)
{
    satellite_pass_on(satellite, event);
}

static void begin(const char *procedure)
{
    static const char *const ALLOWED[] = {"FIRE", NULL};
    scratch_file("commands.csv", "command,command_id,method,hazardous\n"
                                 "ON,1,none,\n"
                                 "OFF,2,none,\n"
                                 "FIRE,3,none,yes\n");
    scratch_file("telemetry.csv", "packet,packet_id,parameter,bit_offset,bit_length,type\n"
                                  "HK,1,level,0,8,uint\n");
    const char *path = scratch_file(
        "campaign.yaml", "plugins: [frame500]\n"
                         "defaults: {commands: commands.csv, telemetry: telemetry.csv}\n"

                         "hold_s: 60\n"
                         "satellites:\n"
                         "  - id: A\n"
                         "    links:\n"
                         "      main: {adapter: frame500, command: 'tcp://127.0.0.1:1',\n"
                         "             telemetry: 'tcp://127.0.0.1:1', lag_s: 0, options: {satellite: 1}}\n");
    bench = (Bench){input_new(), .policy = {.allowed = ALLOWED}, .sent = g_string_new(NULL), .now = START};
    const Campaign *campaign = campaign_load(bench.input, path, &(CampaignOptions){0});
    bench.plan = campaign ? plan_load(bench.input, campaign, scratch_file("procedure.csv", procedure)) : NULL;
    g_assert(input_report(bench.input) && campaign);
    bench.topology = topology_offline(campaign->satellites, 1);
    bench.run = (SupervisorSetup){campaign, bench.plan, .policy = &bench.policy};
    bench.setup =
        (WorkerSetup){&bench.run, .spec = bench.topology->worker_specs, .journal = journal_new((size_t[]){1}, 1, NULL),
                      .shared = g_malloc0(sizeof(SharedState) + sizeof(int64_t))};
    bench.worker = (Worker){&bench.setup,
                            .socket = -1,
                            .satellites = &bench.satellite,
                            .satellite_count = 1,
                            .journal = journal_writer_new(bench.setup.journal, 0),
                            .stop_at = NANOS_NEVER};
    RunnerSetup runner = {bench.plan,
                          campaign->satellites,
                          &bench.policy,
                          {NULL, frame, transmit, NULL, NULL, NULL},
                          .events = {pass_on, &bench.satellite}};
    bench.satellite =
        (WorkerSatellite){&bench.worker, campaign->satellites, .runner = runner_new(&runner, START, NULL)};
    runner_link(bench.satellite.runner, 0, true, NULL, START);
}

static void end(void)
{
    runner_free(bench.satellite.runner);
    g_clear_pointer(&bench.worker.stop_for, reason_free);
    journal_writer_free(bench.worker.journal);
    journal_free(bench.setup.journal, true);
    g_free(bench.setup.shared);
    topology_free(bench.topology);
    plan_free(bench.plan);
    input_free(bench.input);
    g_string_free(bench.sent, true);
}

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Event *event)
{
}

static void pass_time(int seconds, bool supervised)
{
    for (Nanos until = bench.now + seconds * NANOS_PER_SECOND; bench.now < until; bench.now += TICK) {
        worker_hold_advance(&bench.worker, bench.now);
        worker_events_advance(&bench.worker, bench.now);
        runner_advance(bench.satellite.runner, bench.now);
        if (!supervised)
            continue;
        CU_ASSERT(journal_read(bench.setup.journal, 0, (EventSink){ignore, NULL}));
        journal_begin_commit(bench.setup.journal, 0);
        journal_end_commit(bench.setup.journal, true);
    }
}

static void only_a_hazardous_command_waits_for_the_disk(void)
{
    begin(HEADER ",ON\n"
                 ",FIRE\n"
                 "cleanup\n"
                 ",FIRE");
    pass_time(5, true);
    ASSERT_TEXT(bench.sent->str, "1");
    runner_committed(bench.satellite.runner, (Reason){0});
    pass_time(1, false);
    ASSERT_TEXT(bench.sent->str, "133");
    end();
}

static void commands_wait_for_a_supervisor_that_lags_but_cleanup_does_not(void)
{
    begin(HEADER ",ON\n"
                 "wait,,,2\n"
                 ",ON\n"
                 "wait,,,20\n"
                 "cleanup\n"
                 ",OFF");
    pass_time(10, false);
    ASSERT_TEXT(bench.sent->str, "1");
    pass_time(1, true);
    ASSERT_TEXT(bench.sent->str, "11");
    pass_time(30, false);
    ASSERT_TEXT(bench.sent->str, "112");
    end();
}

static void half_of_the_ring_is_kept_for_cleanup(void)
{
    begin(HEADER "repeat,,100000\n"
                 ",ON\n"
                 "end\n"
                 "cleanup\n"
                 ",OFF");
    pass_time(1, false);
    CU_ASSERT(journal_writer_has_filled(bench.worker.journal, 2));
    runner_order(bench.satellite.runner, &(Order){.kind = ORDER_ABORT}, bench.now);
    pass_time(1, false);
    CU_ASSERT(g_str_has_suffix(bench.sent->str, "12"));
    CU_ASSERT_EQUAL(journal_writer_flush(bench.worker.journal), 0);
    end();
}

static void a_stop_of_all_arrives_without_the_supervisor(void)
{
    begin(HEADER "wait,,,600\n"
                 "cleanup\n"
                 ",OFF");
    pass_time(5, false);
    ASSERT_TEXT(bench.sent->str, "");
    journal_head(bench.setup.journal)->stops_all = 1;
    pass_time(1, false);
    ASSERT_TEXT(bench.sent->str, "2");
    end();
}

SUITE(TEST(only_a_hazardous_command_waits_for_the_disk),
      TEST(commands_wait_for_a_supervisor_that_lags_but_cleanup_does_not), TEST(half_of_the_ring_is_kept_for_cleanup),
      TEST(a_stop_of_all_arrives_without_the_supervisor))
