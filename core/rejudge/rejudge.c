/* Goes through the record, and carries its events over. Each brings its satellite's tape up to its time, so that what
 * is judged again takes its place among them. */
#include "rejudge/rejudge.h"

#include "rejudge/replay.h"
#include "report/words.h"

enum { MOST_CHANGES_SHOWN = 20, EVENTS_IN_A_COMMIT = 20000 };

typedef struct Driver Driver;
typedef struct Deck Deck;

/* One of the record's satellites. */
typedef struct {
    Driver *driver;
    const Satellite *satellite;
    Deck *deck; /* NULL between stints, as are the others */
    const Stint *stint;
    Replay *replay;
    Framer *framer;
} Unit;

/* A reel that is being played. */
struct Deck {
    Driver *driver;
    const Reel *reel;
    Tape *tape;
    size_t playing;
};

struct Driver {
    const Rejudging *setup;
    Unit *units;
    size_t unit_count;
    guint next_reel;
    int64_t changes;
    GString *shown;
    GError *error;
};

static void append(Driver *driver, const Event *event)
{
    if (record_append(driver->setup->writer, event) % EVENTS_IN_A_COMMIT == 0 && !driver->error)
        record_commit(driver->setup->writer, &driver->error);
}

/* The new record has the satellites in the order of its own campaign. */
static void emit(void *context, const Event *event)
{
    const Unit *unit = context;
    Event own = *event;
    own.satellite = (int)unit->satellite->index;
    if (event_is_recorded(own.kind))
        append(unit->driver, &own);
}

static void note_change(void *context, const Event *result, const char *was, const char *is)
{
    const Unit *unit = context;
    if (unit->driver->changes++ >= MOST_CHANGES_SHOWN)
        return;
    g_autofree char *title = step_title(result);
    words_append_line(unit->driver->shown, "  %s, %s%s%s%s%s: %s -> %s", unit->satellite->id, title,
                      result->command ? " " : "", result->command ? result->command : "",
                      result->round ? ", round " : "", result->round ? result->round : "", was, is);
}

static Unit *unit_on(const Deck *deck, size_t stint)
{
    return &deck->driver->units[((const Stint *)deck->reel->stints->pdata[stint])->recorded];
}

static void on_packet(void *context, size_t stint, int link, const SatrunMessage *message)
{
    const Unit *unit = unit_on(context, stint);
    if (unit->deck == context)
        replay_packet(unit->replay, link, message);
}

static void on_loss(void *context, size_t stint, int link, Nanos at)
{
    const Unit *unit = unit_on(context, stint);
    if (unit->deck == context)
        replay_loss(unit->replay, link, at);
}

static void end_stint(Unit *unit)
{
    Deck *deck = unit->deck;
    if (!deck)
        return;
    tape_play(deck->tape, unit->stint->finish);
    g_clear_pointer(&unit->replay, replay_end);
    g_clear_pointer(&unit->framer, framer_free);
    unit->deck = NULL;
    if (--deck->playing == 0) {
        tape_free(deck->tape);
        g_free(deck);
    }
}

static void end_stints(Driver *driver)
{
    for (size_t i = 0; i < driver->unit_count; i++)
        end_stint(&driver->units[i]);
}

static void begin_reel(Driver *driver, const Reel *reel)
{
    const Rejudging *setup = driver->setup;
    const Plan *plan = setup->plans[reel->sitting], *recorded = setup->recorded_plans[reel->sitting];
    Deck *deck = g_new(Deck, 1);
    *deck = (Deck){driver, reel, NULL, reel->stints->len};
    deck->tape = tape_open(setup->traffic, reel, (TapeEvents){on_packet, on_loss, deck});
    for (guint i = 0; i < reel->stints->len; i++) {
        const Stint *stint = reel->stints->pdata[i];
        Unit *unit = unit_on(deck, i);
        end_stint(unit);
        unit->deck = deck;
        unit->stint = stint;
        unit->framer = plan == recorded ? NULL : framer_new(plan, recorded, stint->satellite->id);
        unit->replay = replay_new(&(ReplaySetup){stint, deck->tape, plan, unit->framer, setup->record,
                                                 setup->script->parts, &setup->script->last_attempt[stint->recorded],
                                                 (EventSink){emit, unit}, note_change, &driver->error});
    }
}

static void begin_reels(Driver *driver, int64_t sequence)
{
    const GPtrArray *reels = driver->setup->script->reels;
    while (driver->next_reel < reels->len && ((const Reel *)reels->pdata[driver->next_reel])->first_event <= sequence)
        begin_reel(driver, reels->pdata[driver->next_reel++]);
}

static void catch_up(const Unit *unit, Nanos now)
{
    if (!unit->deck)
        return;
    tape_play(unit->deck->tape, now);
    replay_advance(unit->replay, now);
}

static void carry(void *context, int64_t sequence, const Event *event)
{
    Driver *driver = context;
    begin_reels(driver, sequence);
    if (driver->error || !script_keeps(event))
        return;
    if (event->kind == EVENT_RUN_RESUMED || event->kind == EVENT_RUN_ENDED)
        end_stints(driver);
    if (event->satellite == NO_SATELLITE) {
        for (size_t i = 0; i < driver->unit_count; i++)
            catch_up(&driver->units[i], event->at);
        append(driver, event);
        return;
    }
    Unit *unit = &driver->units[event->satellite];
    if (event->kind == EVENT_FINISHED)
        end_stint(unit);
    catch_up(unit, event->at);
    emit(unit, event);
}

static void summarise(const Driver *driver, GString *summary)
{
    if (!driver->changes) {
        words_append_line(summary, "No verdict has changed.");
        return;
    }
    words_append_line(summary, "%s changed:", words_counted(driver->changes, "verdict").text);
    g_string_append(summary, driver->shown->str);
    if (driver->changes > MOST_CHANGES_SHOWN)
        words_append_line(summary, "  and %s more, whose reasons end with what the run said",
                          words_count(driver->changes - MOST_CHANGES_SHOWN).text);
}

bool rejudge_run(const Rejudging *rejudging, GString *summary, GError **error)
{
    const RunFacts *facts = record_facts(rejudging->record);
    g_autofree Unit *units = g_new(Unit, facts->satellite_count);
    g_autoptr(GString) shown = g_string_new(NULL);
    Driver driver = {rejudging, units, facts->satellite_count, .shown = shown};
    for (size_t i = 0; i < facts->satellite_count; i++)
        units[i] =
            (Unit){&driver, .satellite = campaign_find(plan_campaign(rejudging->plans[0]), facts->satellites[i].id)};
    bool read = record_each(rejudging->record, SCRIPT_KEPT_KINDS, carry, &driver, error);
    begin_reels(&driver, INT64_MAX);
    end_stints(&driver);
    if (driver.error)
        g_propagate_error(read ? error : NULL, driver.error);
    if (read && !driver.error)
        summarise(&driver, summary);
    return read && !driver.error;
}
