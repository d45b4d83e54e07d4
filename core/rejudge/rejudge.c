/* Goes through the record, and carries its events over. Each brings its satellite's capture player up to its time, so
 * that what is judged again takes its place among them. */
#include "rejudge/rejudge.h"

#include "capture/parts.h"
#include "procedure/step_events.h"
#include "rejudge/replay.h"
#include "report/format.h"

enum { MOST_CHANGES_SHOWN = 20, EVENTS_IN_A_COMMIT = 20000 };

typedef struct Driver Driver;
typedef struct OpenCapture OpenCapture;

/* One of the record's satellites. */
typedef struct {
    Driver *driver;
    const Satellite *satellite;
    OpenCapture *open; /* NULL between worker lifetimes, as are the others */
    const WorkerLifetime *lifetime;
    Replay *replay;
    CommandCheck *command_check;
    const Program *program;
    GuardBaselines baselines;
    bool last_step_is_clean, stop_is_lifted;
} RejudgedSatellite;

/* A capture file that is being played. */
struct OpenCapture {
    Driver *driver;
    const CaptureFile *capture;
    CapturePlayer *player;
    size_t playing;
};

struct Driver {
    const Rejudging *setup;
    RejudgedSatellite *satellites;
    size_t satellite_count;
    GHashTable *listed; /* the traffic's files */
    guint next_capture_file;
    int64_t changes;
    GString *shown;
    GError *error;
};

static void append(Driver *driver, const Event *event)
{
    if (record_append(driver->setup->writer, event) % EVENTS_IN_A_COMMIT == 0 && !driver->error)
        record_commit(driver->setup->writer, &driver->error);
}

/* Whether a stop at this row leaves out nothing: no row, no delay, and nothing that a hurried cleanup passes over. */
static bool is_last_step(const Program *program, int64_t row)
{
    const Instruction *rows = program->rows;
    if (row < 1 || row + 1 != rows[1].cleanup || !instruction_is_judged(&rows[row]) || rows[row].delay ||
        rows[row].computed_delay)
        return false;
    for (int i = rows[1].cleanup + 1; i < rows[1].last; i++)
        if (rows[i].action != ACTION_SEND && rows[i].action != ACTION_CHECK && rows[i].action != ACTION_WAIT)
            return false;
    return true;
}

/* The new record has the satellites in the order of its own campaign. */
static void emit(void *context, const Event *event)
{
    RejudgedSatellite *rejudged = context;
    if (event->kind == EVENT_RESULT && rejudged->program && is_last_step(rejudged->program, event->result.step.row))
        rejudged->last_step_is_clean = verdict_is_clean(event->result.verdict);
    if (event->kind == EVENT_STOPPED) {
        rejudged->stop_is_lifted = rejudged->last_step_is_clean && !event->stopped.all &&
                                   reason_cause(event->stopped.reason) == CAUSE_STEP_ENDED;
        if (rejudged->stop_is_lifted)
            return;
    }
    if (event->kind == EVENT_CASE && event->test_case.stopped && rejudged->stop_is_lifted)
        return;
    Event own = *event;
    if (own.kind == EVENT_FINISHED && own.finished.ending == ENDING_STOPPED && rejudged->stop_is_lifted)
        own.finished.ending = ENDING_COMPLETE;
    own.satellite = (int)rejudged->satellite->index;
    if (event_is_recorded(own.kind))
        append(rejudged->driver, &own);
}

static void note_change(void *context, const StepRef *step, const char *was, const char *is)
{
    const RejudgedSatellite *rejudged = context;
    if (rejudged->driver->changes++ >= MOST_CHANGES_SHOWN)
        return;
    g_autofree char *title = step_title(step);
    words_append_line(rejudged->driver->shown, "  %s, %s%s%s%s%s: %s -> %s", rejudged->satellite->id, title,
                      step->command ? " " : "", step->command ? step->command : "", step->round ? _(", round ") : "",
                      step->round ? step->round : "", was, is);
}

static RejudgedSatellite *satellite_in(const OpenCapture *open, size_t lifetime)
{
    return &open->driver->satellites[((const WorkerLifetime *)open->capture->lifetimes->pdata[lifetime])->recorded];
}

static void on_packet(void *context, size_t lifetime, int link, const SatrunMessage *message, Nanos now)
{
    const RejudgedSatellite *rejudged = satellite_in(context, lifetime);
    if (rejudged->open == context)
        replay_packet(rejudged->replay, link, message, now);
}

static void on_stream(void *context, size_t lifetime, int link, uint32_t id, StreamChange change, Nanos at)
{
    const RejudgedSatellite *rejudged = satellite_in(context, lifetime);
    if (rejudged->open == context)
        replay_stream(rejudged->replay, link, id, change, at);
}

static void on_loss(void *context, size_t lifetime, int link, Nanos at)
{
    const RejudgedSatellite *rejudged = satellite_in(context, lifetime);
    if (rejudged->open == context)
        replay_loss(rejudged->replay, link, at);
}

static void end_worker_lifetime(RejudgedSatellite *rejudged)
{
    OpenCapture *open = rejudged->open;
    if (!open)
        return;
    capture_player_play(open->player, NANOS_NEVER);
    g_clear_pointer(&rejudged->replay, replay_end);
    g_clear_pointer(&rejudged->command_check, command_check_free);
    rejudged->open = NULL;
    if (--open->playing == 0) {
        capture_player_free(open->player);
        g_free(open);
    }
}

static void end_worker_lifetimes(Driver *driver)
{
    for (size_t i = 0; i < driver->satellite_count; i++)
        end_worker_lifetime(&driver->satellites[i]);
}

static void begin_capture_file(Driver *driver, const CaptureFile *capture)
{
    const Rejudging *setup = driver->setup;
    const Plan *plan = setup->plans[capture->sitting], *recorded = setup->recorded_plans[capture->sitting];
    OpenCapture *open = g_new(OpenCapture, 1);
    *open = (OpenCapture){driver, capture, NULL, capture->lifetimes->len};
    open->player = capture_player_open(setup->traffic, driver->listed, capture,
                                       (CapturePlayerEvents){on_packet, on_loss, on_stream, open});
    for (guint i = 0; i < capture->lifetimes->len; i++) {
        const WorkerLifetime *lifetime = capture->lifetimes->pdata[i];
        RejudgedSatellite *rejudged = satellite_in(open, i);
        end_worker_lifetime(rejudged);
        rejudged->open = open;
        rejudged->lifetime = lifetime;
        rejudged->program = plan_program(plan);
        rejudged->command_check = plan == recorded ? NULL : command_check_new(plan, recorded, lifetime->satellite->id);
        rejudged->replay =
            replay_new(&(ReplaySetup){lifetime, open->player, plan, recorded, rejudged->command_check, setup->record,
                                      setup->schedule, &setup->schedule->last_attempt[lifetime->recorded],
                                      &rejudged->baselines, (EventSink){emit, rejudged}, note_change, &driver->error});
    }
}

static void begin_capture_files(Driver *driver, int64_t sequence)
{
    const GPtrArray *captures = driver->setup->schedule->captures;
    while (driver->next_capture_file < captures->len &&
           ((const CaptureFile *)captures->pdata[driver->next_capture_file])->first_event <= sequence)
        begin_capture_file(driver, captures->pdata[driver->next_capture_file++]);
}

static void catch_up(const RejudgedSatellite *rejudged, Nanos now)
{
    if (!rejudged->open)
        return;
    capture_player_play(rejudged->open->player, now);
    replay_advance(rejudged->replay, now);
}

static void carry(void *context, int64_t sequence, const Event *event)
{
    Driver *driver = context;
    begin_capture_files(driver, sequence);
    if (driver->error || !schedule_keeps(event))
        return;
    if (event->kind == EVENT_RUN_RESUMED || event->kind == EVENT_RUN_ENDED)
        end_worker_lifetimes(driver);
    if (event->satellite == NO_SATELLITE) {
        for (size_t i = 0; i < driver->satellite_count; i++)
            catch_up(&driver->satellites[i], event->at);
        append(driver, event);
        return;
    }
    RejudgedSatellite *rejudged = &driver->satellites[event->satellite];
    if (event->kind == EVENT_FINISHED && rejudged->open) {
        capture_player_play(rejudged->open->player, rejudged->lifetime->finish);
        replay_finish(rejudged->replay);
    }
    catch_up(rejudged, event->at);
    emit(rejudged, event);
}

static void summarise(const Driver *driver, GString *summary)
{
    if (!driver->changes) {
        words_append_line(summary, _("No verdict has changed."));
        return;
    }
    words_append_line(summary, "%s", COUNTED("%s verdict changed:", "%s verdicts changed:", driver->changes).text);
    g_string_append(summary, driver->shown->str);
    if (driver->changes > MOST_CHANGES_SHOWN)
        words_append_line(summary, _("  and %s more, whose reasons end with what the run said"),
                          words_count(driver->changes - MOST_CHANGES_SHOWN).text);
}

bool rejudge_run(const Rejudging *rejudging, GString *summary, GError **error)
{
    const RunFacts *facts = record_facts(rejudging->record);
    g_autofree RejudgedSatellite *satellites = g_new(RejudgedSatellite, facts->satellite_count);
    g_autoptr(GString) shown = g_string_new(NULL);
    g_autoptr(GHashTable) listed = capture_parts_list(rejudging->traffic);
    Driver driver = {rejudging, satellites, facts->satellite_count, listed, .shown = shown};
    for (size_t i = 0; i < facts->satellite_count; i++)
        satellites[i] = (RejudgedSatellite){
            &driver, .satellite = campaign_find(plan_campaign(rejudging->plans[0]), facts->satellites[i].id)};
    bool read = record_each(rejudging->record, SCHEDULE_KEPT_KINDS, carry, &driver, error);
    begin_capture_files(&driver, INT64_MAX);
    end_worker_lifetimes(&driver);
    if (driver.error)
        g_propagate_error(read ? error : NULL, driver.error);
    if (read && !driver.error)
        summarise(&driver, summary);
    return read && !driver.error;
}
