#include "world.h"

#define SECONDS(count) ((count)*NANOS_PER_SECOND)

static void take_order(Seat *seat, Bytes data)
{
    runner_order(seat->runner, (const Order *)data.data, virtual_ground_now(seat->virtual_ground));
}

static void give_order(Craft *craft, Nanos delay, Order order)
{
    virtual_ground_cue(craft->seat, delay, take_order, BYTES_OF(order));
}

static void mend_link(Seat *seat, Bytes link)
{
    virtual_ground_set_link(seat, *(const int *)link.data, true, NULL);
}

static void cut_link(Craft *craft)
{
    int link = pick(craft->world, craft->world->link_count);
    virtual_ground_set_link(craft->seat, link, false, "it was cut");
    virtual_ground_cue(craft->seat, time_below(craft->world, SECONDS(3)), mend_link, BYTES_OF(link));
}

static void fall_silent(Craft *craft)
{
    World *world = craft->world;
    craft->radios[pick(world, world->link_count)].silent_until =
        now_in(world) + time_below(world, 2 * world->stale_after);
}

static void overflow_socket(Craft *craft)
{
    runner_loss(craft->seat->runner, pick(craft->world, craft->world->link_count), now_in(craft->world));
}

static void kill_run(Seat *seat, G_GNUC_UNUSED Bytes nothing)
{
    World *world = ((Craft *)seat->context)->world;
    world->totals->resumes++;
    virtual_ground_resume(world->virtual_ground);
    for (int i = 0; i < world->craft_count; i++)
        craft_forget(&world->craft[i]);
}

static void kill_worker(Seat *seat, G_GNUC_UNUSED Bytes nothing)
{
    Craft *craft = seat->context;
    craft->world->totals->deaths++;
    virtual_ground_kill_worker(seat, "its worker died");
    craft_forget(craft);
    if (chance(craft->world, 0.6))
        virtual_ground_cue(seat, time_below(craft->world, SECONDS(1)), kill_worker, (Bytes){0});
}

static void disturb(Craft *craft)
{
    World *world = craft->world;
    int which = pick(world, 100);
    if (which == 0) {
        craft->seat->record_failure = "the disk is full";
    } else if (which < 3) {
        kill_worker(craft->seat, (Bytes){0});
    } else if (which < 5) {
        give_order(craft, 0, (Order){.kind = ORDER_ABORT});
    } else if (which < 50) {
        kill_run(craft->seat, (Bytes){0});
    } else {
        give_order(craft, 0, (Order){.kind = ORDER_PAUSE});
        give_order(craft, time_below(world, SECONDS(1)), (Order){.kind = ORDER_STEP});
        give_order(craft, SECONDS(1) + time_below(world, SECONDS(1)), (Order){.kind = ORDER_CONTINUE});
    }
}

static void strike(Seat *seat, G_GNUC_UNUSED Bytes nothing)
{
    static void (*const FAULTS_OF_HARDWARE[])(Craft *) = {cut_link,    cut_link,        fall_silent,
                                                          fall_silent, overflow_socket, craft_reboot};
    Craft *craft = seat->context;
    World *world = craft->world;
    if (chance(world, 0.5)) {
        if (!world->healthy)
            FAULTS_OF_HARDWARE[pick(world, G_N_ELEMENTS(FAULTS_OF_HARDWARE))](craft);
    } else if (world->disturbed) {
        disturb(craft);
    }
    mishaps_start(craft);
}

void mishaps_start(Craft *craft)
{
    virtual_ground_cue(craft->seat, time_below(craft->world, SECONDS(10)), strike, (Bytes){0});
}

static void answer(Craft *craft, const Event *question)
{
    World *world = craft->world;
    g_auto(GStrv) choices = g_strsplit(question->expected, "|", -1);
    int last = (int)g_strv_length(choices) - 1; /* which is to abort */
    const char *choice = g_intern_string(choices[chance(world, 0.01) ? last : pick(world, last)]);
    give_order(craft, time_below(world, SECONDS(1)),
               (Order){ORDER_ANSWER, .question = question->number, .subject = choice});
}

/* Few kills at random times would fall between two events of one moment, so these are aimed. */
void mishaps_recorded(Seat *seat, const Event *event)
{
    Craft *craft = seat->context;
    World *world = craft->world;
    oracle_recorded(craft->oracle, event);
    if (event->kind == EVENT_QUESTION)
        answer(craft, event);
    if (world->disturbed && chance(world, event->kind == EVENT_STOPPED ? 0.3 : 0.005))
        virtual_ground_cue(seat, time_below(world, 3 * world->record_delay),
                           chance(world, 0.9) ? kill_run : kill_worker, (Bytes){0});
}
