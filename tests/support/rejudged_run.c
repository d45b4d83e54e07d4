#include "support/rejudged_run.h"

#include "capture/capture.h"
#include "rejudge/rejudge.h"
#include "support/stored_capture.h"
#include "support/suite.h"
#include "support/virtual_ground.h"

#include <glib/gstdio.h>

#define PERIOD (100 * NANOS_PER_MILLI)

enum { PING = 1, SAFE, DEAD, DROP, KICK, LATE, TELEMETRY_PORT = 2 };

/* The packet's name is like that of a link's alarm. */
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

typedef struct {
    const RejudgedRunSetup *setup;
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

static Plan *load(Input *input, const RejudgedRunSetup *setup, Edit edit)
{
    if (setup->called)
        write_edited("called.csv", setup->called, edit);
    write_edited("telemetry.csv", TELEMETRY, edit);
    write_edited("commands.csv", COMMANDS, edit);
    write_edited("limits.csv", LIMITS, edit);
    const Campaign *campaign = campaign_load(input, write_edited("campaign.yaml", CAMPAIGN, edit), NULL);
    Plan *plan = plan_load(input, campaign, write_edited("procedure.csv", setup->procedure, edit));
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

static void record_run(const RejudgedRunSetup *setup, const Plan *plan, const char *folder)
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

const char *run_and_rejudge(RejudgedRunSetup setup)
{
    static char text[8192];
    static int runs;
    g_autofree char *name = g_strdup_printf("run-%d", ++runs), *out = g_strconcat(scratch_path(name), "-again", NULL);
    const char *folder = scratch_path(name);
    g_autoptr(Input) input = input_new();
    g_autoptr(Input) corrected_input = input_new();
    g_autoptr(Plan) plan = load(input, &setup, setup.in_run);
    g_autoptr(Plan) corrected = load(corrected_input, &setup, setup.afterwards);
    record_run(&setup, plan, folder);

    const Plan *plans[] = {corrected}, *recorded_plans[] = {plan};
    g_autoptr(Record) record = record_open(folder, NULL);
    g_autoptr(Schedule) schedule = schedule_read(record, plans, true, NULL);
    CU_ASSERT_PTR_NOT_NULL_FATAL(schedule);
    RecordWriter *writer = create_record(out);
    g_autoptr(GString) list = g_string_new(NULL);
    CU_ASSERT(rejudge_run(&(Rejudging){record, folder, schedule, plans, recorded_plans, writer}, list, NULL));
    CU_ASSERT(record_close(writer, NULL));
    list_events(g_string_truncate(list, 0), folder);
    list_events(g_string_append(list, " |"), out);
    CU_ASSERT(g_strlcpy(text, list->str + 1, sizeof text) < sizeof text);
    return text;
}
