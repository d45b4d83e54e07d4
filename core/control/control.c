#include "control/control.h"

#include "control/message.h"
#include "control/parameter_names.h"
#include "link/clock.h"

#include <event2/event.h>

enum { CONTROL_LONGEST_VALUE = 4096, CONTROL_LONGEST_ID = 64 };

struct Control {
    ControlSetup setup;
    struct event *tick;
    Nanos published;
    Language language; /* the run's own */
    GQueue subscriptions;
    GPtrArray *names;    /* made at the first search */
    GArray *breaches;    /* Watch: the parameters in alarm, while there is a console */
    GHashTable *replies; /* by the request's id */
    GQueue ids;          /* of those, oldest first */
};

struct Subscription {
    Control *control;
    UpdateReceiver receive;
    void *context;
    GArray *watches; /* Watch */
    Language language;
    bool wants_snapshot;
};

const char *update_text(Update *update)
{
    if (!update->text)
        update->text = message_print(update->json);
    return update->text;
}

static void update_clear(Update *update)
{
    json_decref(update->json);
    g_free(update->text);
}

void control_publish(Control *control)
{
    LiveState *live = control->setup.live;
    control->published = clock_now();
    Language before = language_now();
    Update updates[LIVE_STATE_LANGUAGES] = {0};
    for (GList *link = control->subscriptions.head, *next; link; link = next) {
        next = link->next;
        Subscription *subscription = link->data;
        language_use(subscription->language);
        Update *update = &updates[subscription->language], snapshot = {0};
        if (!update->json)
            update->json = live_state_changes(live, control->published);
        if (subscription->wants_snapshot) {
            subscription->wants_snapshot = false;
            snapshot.json = live_state_snapshot(live, control->published);
            json_object_update_missing(snapshot.json, update->json); /* the values */
        }
        subscription->receive(subscription->context, snapshot.json ? &snapshot : update);
        update_clear(&snapshot);
    }
    language_use(before);
    live_state_forget_changes(live);
    for (size_t i = 0; i < LIVE_STATE_LANGUAGES; i++)
        update_clear(&updates[i]);
}

static void watch_clear(void *data)
{
    g_free(((Watch *)data)->parameter);
}

static GArray *watches_new(void)
{
    GArray *watches = g_array_new(FALSE, FALSE, sizeof(Watch));
    g_array_set_clear_func(watches, watch_clear);
    return watches;
}

/* What the run then prints must not be in the language of whoever asked. */
static void pass_order(const Control *control, int satellite, const Order *order)
{
    Language before = language_use(control->language);
    control->setup.order(control->setup.context, satellite, order);
    language_use(before);
}

static void order_watch(const Control *control, const Watch *watch, OrderKind kind)
{
    pass_order(control, watch->satellite, &(Order){.kind = kind, .subject = watch->parameter});
}

static void order_watches(const Control *control, const GArray *watches, OrderKind kind)
{
    for (guint i = 0; i < watches->len; i++)
        order_watch(control, &g_array_index(watches, Watch, i), kind);
}

static bool has_watch(const GArray *watches, const Watch *watch)
{
    for (guint i = 0; i < watches->len; i++) {
        const Watch *other = &g_array_index(watches, Watch, i);
        if (other->satellite == watch->satellite && g_str_equal(other->parameter, watch->parameter))
            return true;
    }
    return false;
}

static void watch_breaches(Control *control, size_t most)
{
    g_autoptr(GArray) old = g_steal_pointer(&control->breaches);
    control->breaches = watches_new();
    live_state_find_breaches(control->setup.live, most, control->breaches);
    for (guint i = 0; i < control->breaches->len; i++)
        if (!has_watch(old, &g_array_index(control->breaches, Watch, i)))
            order_watch(control, &g_array_index(control->breaches, Watch, i), ORDER_WATCH);
    for (guint i = 0; i < old->len; i++) {
        const Watch *watch = &g_array_index(old, Watch, i);
        if (has_watch(control->breaches, watch))
            continue;
        order_watch(control, watch, ORDER_UNWATCH);
        live_state_forget_latest(control->setup.live, watch);
    }
}

static void on_tick(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Control *control = data;
    watch_breaches(control, CONTROL_MOST_BREACHES);
    if (live_state_has_changes(control->setup.live) || clock_now() - control->published > 900 * NANOS_PER_MILLI)
        control_publish(control);
}

static void reply_free(void *reply)
{
    json_decref(reply);
}

Control *control_new(const ControlSetup *setup)
{
    Control *control = g_new0(Control, 1);
    control->setup = *setup;
    control->language = language_now();
    control->breaches = watches_new();
    control->replies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, reply_free);
    control->tick = event_new(setup->base, -1, EV_PERSIST, on_tick, control);
    return control;
}

void control_free(Control *control)
{
    event_free(control->tick);
    g_array_unref(control->breaches);
    g_hash_table_unref(control->replies);
    g_queue_clear(&control->ids);
    g_clear_pointer(&control->names, g_ptr_array_unref);
    g_free(control);
}

Subscription *control_subscribe(Control *control, UpdateReceiver receive, void *context)
{
    Subscription *subscription = g_new(Subscription, 1);
    *subscription = (Subscription){control, receive, context, watches_new(), .language = language_now()};
    if (g_queue_is_empty(&control->subscriptions)) {
        /* An update costs more with each satellite, so a large fleet gets fewer. */
        Nanos period = (200 + (Nanos)control->setup.campaign->satellite_count) * NANOS_PER_MILLI;
        struct timeval span = clock_span(MIN(period, NANOS_PER_SECOND));
        event_add(control->tick, &span);
    }
    g_queue_push_tail(&control->subscriptions, subscription);
    Update snapshot = {.json = live_state_snapshot(control->setup.live, clock_now())};
    receive(context, &snapshot);
    update_clear(&snapshot);
    return subscription;
}

void control_unsubscribe(Subscription *subscription)
{
    Control *control = subscription->control;
    order_watches(control, subscription->watches, ORDER_UNWATCH);
    g_array_unref(subscription->watches);
    g_queue_remove(&control->subscriptions, subscription);
    g_free(subscription);
    if (g_queue_is_empty(&control->subscriptions)) {
        event_del(control->tick);
        watch_breaches(control, 0);
    }
}

/* A request on its way through. */
typedef struct {
    Control *control;
    Requester requester;
    const json_t *request;
    json_t *reply;
    int satellite;
    Order order;
} Call;

/* `satellite` is never optional, so that a slip cannot widen an order to the whole fleet. */
static bool read_satellite(Call *call, GError **error)
{
    const json_t *id = json_object_get(call->request, "satellite");
    call->satellite = NO_SATELLITE;
    if (json_is_null(id))
        return true;
    if (!json_is_string(id))
        return fail(error, "'satellite' must be an id, or null for all");
    const Campaign *campaign = call->control->setup.campaign;
    for (size_t i = 0; i < campaign->satellite_count; i++)
        if (g_str_equal(campaign->satellites[i].id, json_string_value(id))) {
            call->satellite = (int)i;
            return true;
        }
    return fail(error, "no satellite '%s' is in this run", json_string_value(id));
}

static bool give_order(Call *call, GError **error)
{
    const char *reason = message_text(call->request, "reason");
    call->order.user = call->requester.user;
    LiveState *live = call->control->setup.live;
    gint64 seen = INT64_MAX;
    if (json_object_get(call->request, "seen") &&
        !g_ascii_string_to_signed(message_text(call->request, "seen"), 10, 0, INT64_MAX, &seen, NULL))
        return fail(error, "'seen' must be a revision, as text");
    if (!live_state_check_seen(live, call->satellite, &call->order, seen, error) ||
        !live_state_admit(live, call->satellite, &call->order, call->requester.identity, error))
        return false;
    g_autoptr(GString) stated = *reason ? reason_add(NULL, CAUSE_STATED, reason) : NULL;
    call->order.reason = reason_in(stated);
    pass_order(call->control, call->satellite, &call->order);
    json_object_set_new(call->reply, "revision", message_new_number(live_state_revision(live)));
    return true;
}

static bool answer(Call *call, GError **error)
{
    Order *order = &call->order;
    const char *choice = message_text(call->request, "choice");
    order->value = json_string_value(json_object_get(call->request, "value"));
    order->choice = order->value && !*choice ? CHOICE_VALUE : MAX(term_find(CHOICE_NAMES, choice), CHOICE_WITHDRAWN);
    if (choice_takes_text(order->choice) != (order->value != NULL))
        return fail(error, "'value' goes with the choices value and command, and with no other");
    if (order->value && strlen(order->value) > CONTROL_LONGEST_VALUE)
        return fail(error, "'value' can have at most %d bytes", CONTROL_LONGEST_VALUE);
    if (!g_ascii_string_to_signed(message_text(call->request, "question"), 10, 0, INT64_MAX, &order->question, NULL))
        return fail(error, "'question' must be the question's number, as text");
    return give_order(call, error);
}

static bool acknowledge(Call *call, GError **error)
{
    call->order.subject = json_string_value(json_object_get(call->request, "alarm"));
    return give_order(call, error);
}

static bool add_watches(const Call *call, const char *name, GArray *watches, GError **error)
{
    const Campaign *campaign = call->control->setup.campaign;
    guint before = watches->len;
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        if (call->satellite != NO_SATELLITE && call->satellite != (int)i)
            continue;
        const Parameter *parameter = telemetry_parameter(campaign->satellites[i].telemetry, name);
        if (parameter)
            g_array_append_vals(watches, &(Watch){(int)i, parameter_full_name(parameter)}, 1);
    }
    if (watches->len > CONTROL_MOST_WATCHED)
        return fail(error, "a console can watch %d values; choose one satellite, or fewer parameters",
                    CONTROL_MOST_WATCHED);
    if (watches->len == before)
        json_array_append_new(json_object_get(call->reply, "missing"), message_new_text(name));
    return true;
}

static bool watch(Call *call, GError **error)
{
    Subscription *subscription = call->requester.subscription;
    if (!subscription)
        return fail(error, "'watch' needs a connection that gets updates");
    g_autoptr(GArray) watches = watches_new();
    json_object_set_new(call->reply, "missing", json_array());
    g_auto(GStrv) names = g_strsplit(message_text(call->request, "parameters"), "|", -1);
    for (char **name = names; *name; name++)
        if (!add_watches(call, *name, watches, error))
            return false;
    if (*names && !watches->len)
        return fail(error, "no parameter is called '%s'", *names);
    order_watches(call->control, watches, ORDER_WATCH);
    order_watches(call->control, subscription->watches, ORDER_UNWATCH);
    g_array_unref(subscription->watches);
    subscription->watches = g_steal_pointer(&watches);
    return true;
}

static bool search(Call *call, GError **error)
{
    enum { MOST_WORDS = 8 };
    Control *control = call->control;
    g_auto(GStrv) words = g_strsplit(message_text(call->request, "text"), " ", -1);
    if (g_strv_length(words) > MOST_WORDS)
        return fail(error, "a search has at most %d words", MOST_WORDS);
    if (!control->names)
        control->names = parameter_names_list(control->setup.campaign);
    json_t *found = json_array();
    for (guint i = 0; i < control->names->len && json_array_size(found) < CONTROL_MOST_FOUND; i++)
        if (parameter_name_matches(control->names->pdata[i], words))
            json_array_append_new(found, message_new_text(control->names->pdata[i]));
    json_object_set_new(call->reply, "names", found);
    return true;
}

typedef struct {
    const char *name;
    bool (*carry_out)(Call *call, GError **error);
    OrderKind order;        /* ORDER_WATCH for those that change nothing in the run */
    const char *members[6]; /* besides `request` */
} RequestKind;

static const RequestKind REQUESTS[] = {
    {"answer", answer, ORDER_ANSWER, {"satellite", "question", "choice", "value", "reason"}},
    {"pause", give_order, ORDER_PAUSE, {"satellite", "reason"}},
    {"step", give_order, ORDER_STEP, {"satellite", "reason"}},
    {"continue", give_order, ORDER_CONTINUE, {"satellite", "reason"}},
    {"abort", give_order, ORDER_ABORT, {"satellite", "reason"}},
    {"acknowledge", acknowledge, ORDER_ACKNOWLEDGE, {"satellite", "alarm", "reason"}},
    {"watch", watch, ORDER_WATCH, {"satellite", "parameters"}},
    {"search", search, ORDER_WATCH, {"text"}},
};

static bool check_members(const RequestKind *kind, const json_t *request, GError **error)
{
    static const char *const COMMON[] = {"request", "id", "deadline", "seen", "language", NULL};
    for (void *at = json_object_iter((json_t *)request); at; at = json_object_iter_next((json_t *)request, at)) {
        const char *key = json_object_iter_key(at);
        if (g_str_equal(key, "account"))
            continue;
        if (!g_strv_contains(COMMON, key) && !g_strv_contains(kind->members, key))
            return fail(error, "'%s' has no member '%s'", kind->name, key);
        if (!g_str_equal(key, "satellite") && !json_is_string(json_object_iter_value(at)))
            return fail(error, "'%s' must be text", key);
    }
    return true;
}

static bool is_in_time(const json_t *request, GError **error)
{
    if (!json_object_get(request, "deadline"))
        return true;
    gint64 deadline;
    if (!g_ascii_string_to_signed(message_text(request, "deadline"), 10, 0, INT64_MAX, &deadline, NULL))
        return fail(error, "'deadline' must be a time, as text");
    return clock_now() <= deadline ||
           fail(error, "it reached the run too late; look again, and repeat it if it is still right");
}

static bool carry_out(Call *call, GError **error)
{
    const char *name = message_text(call->request, "request");
    const RequestKind *kind = REQUESTS;
    while (!g_str_equal(kind->name, name))
        if (++kind == REQUESTS + G_N_ELEMENTS(REQUESTS))
            return fail(error, "unknown request '%s'", name);
    if (json_object_get(call->request, "account") && call->requester.identity != IDENTITY_RELAY)
        return fail(error, "only the service of this run's folder can vouch for an account");
    if (kind->order != ORDER_WATCH && !call->requester.user)
        return fail(error, "this console may only watch");
    call->order.kind = kind->order;
    if (strlen(message_text(call->request, "id")) > CONTROL_LONGEST_ID)
        return fail(error, "'id' can have at most %d bytes", CONTROL_LONGEST_ID);
    return check_members(kind, call->request, error) && is_in_time(call->request, error) &&
           (!g_strv_contains(kind->members, "satellite") || read_satellite(call, error)) &&
           kind->carry_out(call, error);
}

static void remember(Control *control, const char *id, const json_t *reply)
{
    if (control->ids.length == CONTROL_MOST_REMEMBERED)
        g_hash_table_remove(control->replies, g_queue_pop_head(&control->ids));
    g_queue_push_tail(&control->ids, g_strdup(id));
    g_hash_table_insert(control->replies, g_queue_peek_tail(&control->ids), json_deep_copy(reply));
}

static json_t *reply_to(Control *control, const Requester *requester, const json_t *request)
{
    const char *id = message_text(request, "id");
    const json_t *earlier = g_hash_table_lookup(control->replies, id);
    if (earlier)
        return json_deep_copy(earlier);
    g_autoptr(GError) error = NULL;
    Call call = {control, *requester, request, .reply = json_pack("{s:s}", "type", "reply")};
    const char *account = message_text(request, "account");
    g_autofree char *vouched = *account ? g_strconcat(account, " (account)", NULL) : NULL;
    if (requester->identity == IDENTITY_RELAY)
        call.requester.user = vouched;
    if (!carry_out(&call, &error))
        json_object_set_new(call.reply, "error", message_new_text(error->message));
    if (*id && strlen(id) <= CONTROL_LONGEST_ID && call.requester.user)
        remember(control, id, call.reply);
    return call.reply;
}

/* A connection keeps the language that it last asked for. */
static Language take_language(Control *control, Subscription *subscription, const json_t *request)
{
    const char *list = message_text(request, "language");
    Language language = *list ? language_among(list) : subscription ? subscription->language : language_now();
    if (subscription && subscription->language != language) {
        subscription->language = language;
        subscription->wants_snapshot = true;
        control->published = 0;
    }
    return language;
}

json_t *control_request(Control *control, const Requester *requester, const json_t *request)
{
    Language before = language_use(take_language(control, requester->subscription, request));
    json_t *reply = reply_to(control, requester, request);
    language_use(before);
    return reply;
}

json_t *control_request_text(Control *control, const Requester *requester, const char *text, size_t length)
{
    json_error_t fault;
    g_autoptr(json_t) request = json_loadb(text, length, JSON_REJECT_DUPLICATES, &fault);
    if (request)
        return control_request(control, requester, request);
    g_autofree char *message = g_strdup_printf(_("not JSON: %s"), fault.text);
    return json_pack("{s:s, s:o}", "type", "reply", "error", message_new_text(message));
}
