/* Stations' clocks may differ, so times in these tables are the database's. A station knows that time only to within a
 * query's round trip. The sender of a message takes the earliest that it can be, and the recipient the latest. */
#include "floor/stations.h"

#include "floor/credentials.h"
#include "floor/live_runs.h"
#include "input/exit_status.h"

#include <event2/event.h>

#define MOST_SILENCE (4 * NANOS_PER_SECOND)
#define MESSAGE_LIFE (5 * NANOS_PER_SECOND)

enum { ROUND_MICROSECONDS = 100000 };

typedef struct {
    char *recipient, *body;
    Nanos made;
} Outgoing;

struct Stations {
    Floor *floor;
    MessageReceiver receive;
    GAsyncQueue *outgoing;
    char *unpublished; /* atomic: the newest state, which the thread takes */

    /* The loop's. */
    json_t *others; /* by name: `runs`, and when it was `seen` by this station's clock */
    char *published;
    Nanos answered;

    /* The thread's. */
    char *state;
    json_t *revisions; /* by name, as they were read */
    Nanos least_offset, most_offset, next_beat;
    int64_t number;
};

static int64_t integer_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void take_round(Floor *floor, void *data)
{
    Stations *stations = floor->stations;
    g_autoptr(json_t) round = data;
    stations->answered = floor_clock();
    json_object_update_recursive(stations->others, json_object_get(round, "others"));
    const json_t *messages = json_object_get(round, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        if (floor_clock() < integer_of(message, "deadline"))
            stations->receive(floor, message_text(message, "sender"), json_object_get(message, "body"));
    }
}

static void read_clock(Stations *stations, Sql *sql)
{
    Nanos before = floor_clock();
    g_autoptr(Rows) clock = sql_query(sql, sql_driver(sql)->clock);
    if (!clock->count)
        return;
    stations->least_offset = sql_integer(rows_at(clock, 0)[0]) - floor_clock();
    stations->most_offset = sql_integer(rows_at(clock, 0)[0]) - before;
}

static char *exchange_text(char **place, char *text)
{
    return __atomic_exchange_n(place, text, __ATOMIC_ACQ_REL);
}

static void publish(Stations *stations, Sql *sql, bool beat)
{
    Words now = words_integer(floor_clock() + stations->least_offset);
    char *state = exchange_text(&stations->unpublished, NULL);
    if (state) {
        g_free(stations->state);
        stations->state = state;
    }
    if (stations->state && (state || beat))
        sql_run(sql,
                "UPDATE stations SET seen = $2, revision = revision + CASE state WHEN $3 THEN 0 ELSE 1 END, "
                "state = $3 WHERE name = $1",
                stations->floor->station, now.text, stations->state);
    if (beat)
        sql_run(sql, "DELETE FROM messages WHERE sender = $1 AND deadline < $2", stations->floor->station, now.text);
}

static void send_outgoing(Stations *stations, Sql *sql, Outgoing *one)
{
    for (; one; g_free(one), one = g_async_queue_try_pop(stations->outgoing)) {
        stations->number = MAX(stations->number + 1, floor_utc());
        sql_run(sql, "INSERT INTO messages VALUES ($1, $2, $3, $4, $5)", one->recipient, SQL_INTEGER(stations->number),
                stations->floor->station, SQL_INTEGER(one->made + stations->least_offset + MESSAGE_LIFE), one->body);
        g_free(one->recipient);
        g_free(one->body);
    }
}

static json_t *read_others(Stations *stations, Sql *sql)
{
    json_t *others = json_object();
    g_autoptr(Rows) all =
        sql_query(sql, "SELECT name, seen, revision FROM stations WHERE name <> $1", stations->floor->station);
    for (size_t i = 0; i < all->count; i++) {
        const char *const *row = rows_at(all, i);
        json_t *other = json_pack("{s:I}", "seen", (json_int_t)(sql_integer(row[1]) - stations->most_offset));
        json_object_set_new(others, row[0], other);
        if (g_str_equal(message_text(stations->revisions, row[0]), row[2]))
            continue;
        g_autoptr(Rows) state = sql_query(sql, "SELECT state FROM stations WHERE name = $1", row[0]);
        json_object_set_new(other, "runs", state->count ? json_loads(rows_at(state, 0)[0], 0, NULL) : NULL);
        json_object_set_new(stations->revisions, row[0], json_string(row[2]));
    }
    return others;
}

/* A round that fails delivers nothing, and one that succeeds has deleted what it delivers. */
static json_t *take_incoming(const Stations *stations, Sql *sql)
{
    json_t *list = json_array();
    const char *own = stations->floor->station;
    g_autoptr(Rows) rows =
        sql_query(sql, "SELECT number, sender, deadline, body FROM messages WHERE recipient = $1 ORDER BY number", own);
    for (size_t i = 0; i < rows->count; i++) {
        const char *const *row = rows_at(rows, i);
        sql_run(sql, "DELETE FROM messages WHERE recipient = $1 AND number = $2 AND sender = $3", own, row[0], row[1]);
        json_array_append_new(list, json_pack("{s:s, s:I, s:o}", "sender", row[1], "deadline",
                                              (json_int_t)(sql_integer(row[2]) - stations->most_offset), "body",
                                              json_loads(row[3], 0, NULL)));
    }
    return list;
}

static bool make_round(Stations *stations, Sql *sql, Outgoing *first, GError **error)
{
    Floor *floor = stations->floor;
    bool beat = floor_clock() >= stations->next_beat;
    if (beat)
        stations->next_beat = floor_clock() + NANOS_PER_SECOND;
    g_autoptr(json_t) round = json_object();
    if (floor->options.database) {
        sql_begin(sql);
        read_clock(stations, sql);
        publish(stations, sql, beat);
        send_outgoing(stations, sql, first);
        json_object_set_new(round, "others", read_others(stations, sql));
        json_object_set_new(round, "messages", take_incoming(stations, sql));
        if (!sql_commit(sql, error))
            return false;
    }
    floor_post(floor, take_round, g_steal_pointer(&round));
    return !beat || credentials_reload(floor->credentials, sql, error);
}

static void *work(void *data)
{
    Stations *stations = data;
    Floor *floor = stations->floor;
    language_use(floor->language);
    Sql *sql = floor_borrow(floor);
    for (;;) {
        guint64 wait = floor->options.database ? ROUND_MICROSECONDS : G_USEC_PER_SEC;
        g_autoptr(GError) error = NULL;
        bool down = !make_round(stations, sql, g_async_queue_timeout_pop(stations->outgoing, wait), &error);
        if (down != g_atomic_int_get(&floor->database_is_down))
            print_error(EXIT_FAILED, "%s", down ? error->message : _("the database answers again"));
        g_atomic_int_set(&floor->database_is_down, down);
        if (down) {
            json_object_clear(stations->revisions);
            g_usleep(G_USEC_PER_SEC);
        }
    }
    return NULL;
}

static void offer_state(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Stations *stations = data;
    g_autoptr(json_t) runs = live_runs_summary(stations->floor->live);
    g_autofree char *text = message_print(runs);
    if (g_strcmp0(text, stations->published) == 0)
        return;
    g_free(exchange_text(&stations->unpublished, g_strdup(text)));
    g_free(stations->published);
    stations->published = g_steal_pointer(&text);
}

void stations_start(Floor *floor, MessageReceiver receive)
{
    Stations *stations = floor->stations = g_new(Stations, 1);
    *stations = (Stations){floor,
                           receive,
                           g_async_queue_new(),
                           .others = json_object(),
                           .answered = floor_clock(),
                           .revisions = json_object()};
    if (floor->options.database)
        event_add(event_new(floor->base, -1, EV_PERSIST, offer_state, stations),
                  &(struct timeval){.tv_usec = ROUND_MICROSECONDS});
    g_thread_unref(g_thread_new("stations", work, stations));
}

void stations_send(Stations *stations, const char *recipient, json_t *message)
{
    Outgoing one = {g_strdup(recipient), message_print(message), floor_clock()};
    g_async_queue_push(stations->outgoing, g_memdup2(&one, sizeof one));
    json_decref(message);
}

static int silence_since(Nanos then)
{
    Nanos silence = floor_clock() - then;
    return silence > MOST_SILENCE ? (int)MIN(silence / NANOS_PER_SECOND, G_MAXINT) : 0;
}

json_t *stations_state(const Stations *stations)
{
    json_t *list = json_pack("[{s:o, s:i, s:o}]", "name", message_new_text(stations->floor->station), "stale_s", 0,
                             "runs", live_runs_summary(stations->floor->live));
    for (void *at = json_object_iter(stations->others); at; at = json_object_iter_next(stations->others, at)) {
        const json_t *other = json_object_iter_value(at);
        json_array_append_new(list, json_pack("{s:s, s:i, s:O*}", "name", json_object_iter_key(at), "stale_s",
                                              silence_since(integer_of(other, "seen")), "runs",
                                              json_object_get(other, "runs")));
    }
    return list;
}

bool stations_is_fresh(const Stations *stations, const char *name)
{
    const json_t *other = json_object_get(stations->others, name);
    return other && !silence_since(integer_of(other, "seen"));
}

const char *stations_find_run(const Stations *stations, const char *id)
{
    for (void *at = json_object_iter(stations->others); at; at = json_object_iter_next(stations->others, at)) {
        const json_t *runs = json_object_get(json_object_iter_value(at), "runs");
        for (size_t i = 0; i < json_array_size(runs); i++)
            if (g_str_equal(message_text(json_array_get(runs, i), "id"), id))
                return json_object_iter_key(at);
    }
    return NULL;
}

int stations_database_silence(const Stations *stations)
{
    return silence_since(stations->answered);
}
