#include "random_run.h"

#define SECONDS(count) ((count)*NANOS_PER_SECOND)

static void take_order(VirtualWorker *worker, Bytes data)
{
    runner_order(worker->runner, (const Order *)data.data, virtual_ground_now(worker->ground));
}

static void give_order(RandomSatellite *sat, Nanos delay, Order order)
{
    virtual_ground_schedule(sat->worker, delay, take_order, BYTES_OF(order));
}

static void restore_link(VirtualWorker *worker, Bytes data)
{
    const RandomSatellite *sat = worker->context;
    int link = *(const int *)data.data;
    if (now_in(sat->run) >= sat->links[link].down_until)
        virtual_ground_set_link(worker, link, true, NULL);
}

static void cut_link_for(RandomSatellite *sat, Nanos span)
{
    int link = pick(sat->run, sat->run->link_count);
    sat->links[link].down_until = now_in(sat->run) + span;
    virtual_ground_set_link(sat->worker, link, false, "it was cut");
    virtual_ground_schedule(sat->worker, span, restore_link, BYTES_OF(link));
}

static void cut_link(RandomSatellite *sat)
{
    cut_link_for(sat, time_below(sat->run, SECONDS(3)));
}

static void cut_link_in_cleanup(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    RandomSatellite *sat = worker->context;
    sat->run->totals->cleanup_outages++;
    cut_link_for(sat, time_below(sat->run, 2 * HOLD));
}

static void fall_silent(RandomSatellite *sat)
{
    RandomRun *run = sat->run;
    sat->links[pick(run, run->link_count)].silent_until = now_in(run) + time_below(run, 2 * run->stale_after);
}

static void overflow_socket(RandomSatellite *sat)
{
    runner_loss(sat->worker->runner, pick(sat->run, sat->run->link_count), now_in(sat->run));
}

static void kill_run(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    RandomRun *run = ((RandomSatellite *)worker->context)->run;
    run->totals->resumes++;
    run->stalled_until = 0;
    virtual_ground_resume(run->ground);
    for (int i = 0; i < run->satellite_count; i++)
        random_satellite_forget(&run->satellites[i]);
}

void disturbances_resume(RandomRun *run)
{
    for (int i = 0; i < run->satellite_count; i++)
        for (int link = 0; link < run->link_count; link++)
            virtual_ground_set_link(run->satellites[i].worker, link, true, NULL);
    kill_run(run->satellites->worker, (Bytes){0});
}

static void stall_supervisor(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    RandomRun *run = ((RandomSatellite *)worker->context)->run;
    if (now_in(run) < run->stalled_until)
        return;
    Nanos span = time_below(run, SECONDS(chance(run, 0.5) ? 1 : 40));
    run->totals->stalls++;
    run->stalled_until = now_in(run) + span;
    virtual_ground_stall(run->ground, span);
}

/* The workers are held until somebody resumes the run, or until hold_s has passed and they run their cleanup. */
static void kill_supervisor(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    RandomRun *run = ((RandomSatellite *)worker->context)->run;
    if (run->stalled_until == NANOS_NEVER)
        return;
    Nanos span = time_below(run, 3 * HOLD);
    run->totals->holds++;
    run->stalled_until = NANOS_NEVER;
    virtual_ground_stall(run->ground, span + 1);
    for (RandomSatellite *sat = run->satellites; sat < run->satellites + run->satellite_count; sat++) {
        Runner *runner = sat->worker->runner;
        if (!runner_finished(runner) && safing_oracle_owes(sat->safing) && !runner_has_cleanup(runner))
            oracle_complain(sat, "it would not be held, though it owes cleanup");
        runner_hold(runner, true);
        if (span > HOLD)
            give_order(sat, HOLD, (Order){.kind = ORDER_ABORT});
    }
    virtual_ground_schedule(worker, span, kill_run, (Bytes){0});
}

static void kill_worker(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    RandomSatellite *sat = worker->context;
    if (now_in(sat->run) < sat->run->stalled_until) /* only the supervisor starts another */
        return;
    sat->run->totals->deaths++;
    virtual_ground_kill_worker(worker, "its worker died");
    random_satellite_forget(sat);
    if (chance(sat->run, 0.6))
        virtual_ground_schedule(worker, time_below(sat->run, SECONDS(1)), kill_worker, (Bytes){0});
}

static void disturb(RandomSatellite *sat)
{
    RandomRun *run = sat->run;
    int which = pick(run, 100);
    if (which == 0) {
        sat->worker->record_failure = "the disk is full";
    } else if (which < 3) {
        kill_worker(sat->worker, (Bytes){0});
    } else if (which < 5) {
        give_order(sat, 0, (Order){.kind = ORDER_ABORT});
    } else if (which < 15) {
        stall_supervisor(sat->worker, (Bytes){0});
    } else if (which < 19) {
        kill_supervisor(sat->worker, (Bytes){0});
    } else if (which < 50) {
        if (now_in(run) >= run->stalled_until) /* a long stall is to last */
            kill_run(sat->worker, (Bytes){0});
    } else {
        give_order(sat, 0, (Order){.kind = ORDER_PAUSE});
        give_order(sat, time_below(run, SECONDS(1)), (Order){.kind = ORDER_STEP});
        give_order(sat, SECONDS(1) + time_below(run, SECONDS(1)), (Order){.kind = ORDER_CONTINUE});
    }
}

static void disturb_at_random(VirtualWorker *worker, G_GNUC_UNUSED Bytes nothing)
{
    static void (*const FAULTS_OF_HARDWARE[])(RandomSatellite *) = {
        cut_link, cut_link, fall_silent, fall_silent, overflow_socket, random_satellite_reboot};
    RandomSatellite *sat = worker->context;
    RandomRun *run = sat->run;
    if (chance(run, 0.5)) {
        if (!run->healthy)
            FAULTS_OF_HARDWARE[pick(run, G_N_ELEMENTS(FAULTS_OF_HARDWARE))](sat);
    } else if (run->disturbed) {
        disturb(sat);
    }
    if (run->crowded && chance(run, 0.5))
        virtual_ground_schedule(worker, time_below(run, SECONDS(5)), other_stream_start, (Bytes){0});
    disturbances_start(sat);
}

void disturbances_start(RandomSatellite *sat)
{
    virtual_ground_schedule(sat->worker, time_below(sat->run, SECONDS(10)), disturb_at_random, (Bytes){0});
}

static void answer(RandomSatellite *sat, const Event *question)
{
    RandomRun *run = sat->run;
    Choice choice = chance(run, 0.01) ? CHOICE_ABORT : CHOICE_WITHDRAWN;
    while (!choices_offer(question->question.choices, choice))
        choice = pick(run, CHOICE_ABORT);
    give_order(sat, time_below(run, SECONDS(1)),
               (Order){ORDER_ANSWER, .question = question->question.number, .choice = choice});
}

/* Cleanup is short, so what is to go wrong in it is aimed. */
void disturbances_emitted(VirtualWorker *worker, const Event *event)
{
    RandomRun *run = ((RandomSatellite *)worker->context)->run;
    oracle_emitted(worker, event);
    if (event->kind != EVENT_STOPPED &&
        (event->kind != EVENT_NOTE || reason_cause(event->note.reason) != CAUSE_CLEANUP_STARTED))
        return;
    while (!run->healthy && chance(run, 0.25))
        virtual_ground_schedule(worker, chance(run, 0.5) ? 0 : time_below(run, SECONDS(2)), cut_link_in_cleanup,
                                (Bytes){0});
    if (run->disturbed && chance(run, 0.2))
        virtual_ground_schedule(worker, 0, chance(run, 0.5) ? stall_supervisor : kill_supervisor, (Bytes){0});
}

/* Few kills at random times would fall between two events of one moment, so these are aimed. */
void disturbances_recorded(VirtualWorker *worker, const Event *event)
{
    RandomSatellite *sat = worker->context;
    RandomRun *run = sat->run;
    oracle_recorded(sat->oracle, event);
    if (event->kind == EVENT_QUESTION)
        answer(sat, event);
    if (run->disturbed && chance(run, event->kind == EVENT_STOPPED ? 0.3 : 0.005))
        virtual_ground_schedule(worker, time_below(run, 3 * run->record_delay),
                                chance(run, 0.9) ? kill_run : kill_worker, (Bytes){0});
}
