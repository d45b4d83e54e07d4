/* What the operator tells a run: orders, signals, and answers to its own questions. */
#include "link/clock.h"
#include "run/supervisor_private.h"

#include <event2/event.h>
#include <signal.h>

/* `timeout` and `sudo` pass one signal on twice: to the process, and to its group. */
#define SIGNAL_ECHO (100 * NANOS_PER_MILLI)

static const int STOP_SIGNALS[STOP_SIGNAL_COUNT] = {SIGINT, SIGTERM};

/* Orders that are recorded as such. */
static const char *const ORDER_NAMES[ORDER_KIND_COUNT] = {
    [ORDER_PAUSE] = "pause",
    [ORDER_STEP] = "step",
    [ORDER_CONTINUE] = "continue",
    [ORDER_ABORT] = "abort",
    [ORDER_ACKNOWLEDGE] = "acknowledge",
};

static void close_question(Supervisor *supervisor, const char *status, const char *user, const char *reason)
{
    relay_announce(
        supervisor,
        (Event){.kind = EVENT_ANSWER, .number = supervisor->question, .status = status, .name = user, .text = reason});
    supervisor->choices = NULL;
}

static void take_answer(Supervisor *supervisor, const Order *order)
{
    for (int i = 0; order->question == supervisor->question && supervisor->choices && supervisor->choices[i]; i++)
        if (g_strcmp0(order->subject, supervisor->choices[i]) == 0) {
            supervisor->choice = i;
            close_question(supervisor, order->subject, order->user, order->reason);
        }
}

void supervisor_order(Supervisor *supervisor, const Order *order)
{
    if (order->satellite < NO_SATELLITE || order->satellite >= (int)satellite_count(supervisor))
        return;
    if (ORDER_NAMES[order->kind])
        relay_take(supervisor, &(Event){EVENT_ORDER, order->satellite, clock_now(), .status = ORDER_NAMES[order->kind],
                                        .name = order->user, .text = order->reason, .expected = order->subject});
    if (order->kind == ORDER_ABORT && order->satellite == NO_SATELLITE)
        relay_note_stop(supervisor, order->reason && order->reason[0] ? order->reason : "aborted by the operator");
    if (order->kind == ORDER_ANSWER && order->satellite == NO_SATELLITE)
        take_answer(supervisor, order);
    else if (order->kind != ORDER_ACKNOWLEDGE)
        relay_order(supervisor, order);
}

static void on_signal(evutil_socket_t number, G_GNUC_UNUSED short what, void *context)
{
    Supervisor *supervisor = context;
    if (!supervisor->signalled_at) {
        supervisor->signalled_at = clock_now();
        supervisor_order(supervisor,
                         &(Order){ORDER_ABORT, NO_SATELLITE, .user = g_get_user_name(),
                                  .reason = number == SIGINT ? "interrupted (SIGINT)" : "terminated (SIGTERM)"});
    } else if (clock_now() - supervisor->signalled_at > SIGNAL_ECHO && supervisor->busy_managers > 0) {
        supervisor->undone = g_string_new("a second signal stopped the run before its cleanup was done");
        for (size_t i = 0; i < supervisor->managers->len; i++)
            worker_manager_abandon(supervisor->managers->pdata[i], "a second signal stopped the run at once");
    }
}

void orders_take_signals(Supervisor *supervisor)
{
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* A parent may have left it ignored, and then no worker's status could be read. */
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        supervisor->signals[i] = evsignal_new(supervisor->base, STOP_SIGNALS[i], on_signal, supervisor);
        event_add(supervisor->signals[i], NULL);
    }
}

int supervisor_ask(Supervisor *supervisor, const char *kind, const char *text, const char *const *choices)
{
    g_autofree char *listed = g_strjoinv("|", (char **)choices);
    supervisor->choices = choices;
    relay_announce(
        supervisor,
        (Event){
            .kind = EVENT_QUESTION, .number = ++supervisor->question, .name = kind, .text = text, .expected = listed});
    while (supervisor->choices && !supervisor->stopped)
        event_base_loop(supervisor->base, EVLOOP_ONCE);
    if (supervisor->choices)
        close_question(supervisor, "withdrawn", NULL, NULL);
    return supervisor->stopped ? -1 : supervisor->choice;
}

void orders_recall(Supervisor *supervisor, const Event *event)
{
    if (event->kind == EVENT_QUESTION && event->satellite == NO_SATELLITE)
        supervisor->question = event->number;
    else if (event->kind == EVENT_ORDER && g_strcmp0(event->status, ORDER_NAMES[ORDER_ABORT]) == 0)
        g_hash_table_add(supervisor->aborted, GINT_TO_POINTER(event->satellite));
    else if (event->kind == EVENT_RUN_ENDED) /* it was called off before any satellite went on */
        g_hash_table_remove_all(supervisor->aborted);
}

void orders_repeat_aborts(Supervisor *supervisor)
{
    static const char REASON[] = "it was told to stop before the run was interrupted";
    GHashTableIter each;
    g_hash_table_iter_init(&each, supervisor->aborted);
    for (void *satellite; g_hash_table_iter_next(&each, &satellite, NULL);)
        relay_order(supervisor, &(Order){ORDER_ABORT, GPOINTER_TO_INT(satellite), .reason = REASON});
}
