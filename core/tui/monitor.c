#include "tui/monitor.h"

#include "control/keywords.h"
#include "dictionary/names.h"
#include "input/text.h"
#include "link/clock.h"
#include "tui/log_line.h"
#include "tui/window.h"

#include <event2/event.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const Satellite *satellite;
    const Parameter *parameter;
    char *name, *value; /* NULL until one comes */
    const char *limit;
    AlarmLevel level;
    Nanos at;
} MonitorRow;

struct Monitor {
    const Campaign *campaign;
    GPtrArray *rows;
    GHashTable *rows_by_key;
    size_t id_width, name_width;

    Supervisor *supervisor;
    MonitorOptions options;
    bool leaving;
    Scroll list;
};

static void row_free(void *data)
{
    MonitorRow *row = data;
    g_free(row->name);
    g_free(row->value);

    g_free(row);
}

static char *row_key(size_t satellite, const char *name)
{
    return g_strdup_printf("%zu %s", satellite, name);
}

static void add_row(Monitor *monitor, const Satellite *satellite, const Parameter *parameter, const char *name)
{
    g_autofree char *key = row_key(satellite->index, name);
    if (g_hash_table_contains(monitor->rows_by_key, key))
        return;
    MonitorRow *row = g_new(MonitorRow, 1);
    *row = (MonitorRow){.satellite = satellite, .parameter = parameter, .name = g_strdup(name)};
    g_ptr_array_add(monitor->rows, row);
    g_hash_table_insert(monitor->rows_by_key, g_steal_pointer(&key), row);
    monitor->id_width = MAX(monitor->id_width, text_width(satellite->id));
    monitor->name_width = MAX(monitor->name_width, text_width(name));
}

/* Whether any parameter matched. Equipment has rows of its own, so its users get them only by a pattern with the alias.
 */
static bool add_matching(Monitor *monitor, const Satellite *satellite, const char *pattern)
{
    bool matched = false;
    const Parameter *named = telemetry_parameter(satellite->telemetry, pattern);
    for (size_t p = 0; p < satellite->telemetry->packet_count; p++) {
        const Packet *packet = satellite->telemetry->packets[p];
        if (packet->alias && !name_after_alias(pattern, packet->alias))
            continue;
        for (size_t i = 0; i < packet->parameter_count && monitor->rows->len <= MONITOR_MOST_VALUES; i++) {
            const Parameter *parameter = &packet->parameters[i];
            g_autofree char *name = parameter_full_name(parameter);
            if (g_pattern_match_simple(pattern, name) || g_pattern_match_simple(pattern, parameter->name) ||
                g_str_equal(pattern, packet->name) || parameter == named) {
                add_row(monitor, satellite, parameter, name);
                matched = true;
            }
        }
    }
    return matched;
}

static const char *nearest_name(Input *input, const Telemetry *telemetry, const char *pattern)
{
    /* The satellites' dictionaries differ little, so the first one's names will do. */
    const char *dot = strrchr(pattern, '.');
    Hint hint = hint_start(input, dot ? dot + 1 : pattern);
    for (size_t p = 0; p < telemetry->packet_count; p++)
        for (size_t i = 0; i < telemetry->packets[p]->parameter_count; i++)
            hint_offer(&hint, telemetry->packets[p]->parameters[i].name);
    return hint_text(&hint);
}

Monitor *monitor_new(Input *input, const Campaign *campaign, char *const *patterns)
{
    static char *const EVERYTHING[] = {"*", NULL};
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){.campaign = campaign,
                         .rows = g_ptr_array_new_with_free_func(row_free),
                         .rows_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .id_width = text_width(_("SATELLITE")),
                         .name_width = text_width(_("PARAMETER"))};
    for (char *const *pattern = *patterns ? patterns : EVERYTHING; *pattern; pattern++) {
        bool matched = false;
        for (size_t i = 0; i < campaign->satellite_count; i++)
            matched |= add_matching(monitor, &campaign->satellites[i], *pattern);
        if (monitor->rows->len > MONITOR_MOST_VALUES) {
            input_fault(input, NOWHERE, "more than %d values; name parameters, or satellites with --only",
                        MONITOR_MOST_VALUES);
            break;
        }
        if (!matched)
            input_fault(input, NOWHERE, "no parameter matches '%s'%s", *pattern,
                        nearest_name(input, campaign->satellites[0].telemetry, *pattern));
    }
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    g_ptr_array_unref(monitor->rows);
    g_hash_table_unref(monitor->rows_by_key);
    g_free(monitor);
}

static void on_event(void *context, const Event *event)
{
    if (event->kind != EVENT_VALUE)
        return;
    g_autofree char *key = row_key(event->satellite, event->value.parameter);
    MonitorRow *row = g_hash_table_lookup(((Monitor *)context)->rows_by_key, key);
    g_free(row->value);
    row->value = g_strdup(event->value.observed);
    row->limit = live_value_limit_name(&event->value);
    row->level = event->value.level;
    row->at = event->at;
}

static bool is_stale(const MonitorRow *row, Nanos now)
{
    Nanos allowed = row->parameter->packet->stale_after;
    if (allowed == STALE_AFTER_LINK) {
        allowed = 0;
        for (size_t i = 0; i < row->satellite->link_count; i++)
            if (row->satellite->links[i].telemetry.transport != TRANSPORT_NONE)
                allowed = MAX(allowed, row->satellite->links[i].stale_after);
    }
    return allowed && now - row->at > allowed;
}

/* An old value says nothing of now, so its limit state is not shown. */
static const char *row_state(const MonitorRow *row, Nanos now)
{
    return !row->value ? "none" : is_stale(row, now) ? "stale" : row->limit ? row->limit : "-";
}

static char *format_cells(const Monitor *monitor, size_t name_width, const char *const cells[5])
{
    g_autofree char *id = text_fit(cells[0], monitor->id_width);
    g_autofree char *name = text_fit(cells[1], name_width);
    g_autofree char *value = text_safe(cells[4]);
    g_autofree char *age = view_pad(cells[2], 10, true), *state = view_pad(cells[3], 7, false);
    return g_strchomp(g_strjoin("  ", id, name, age, state, value, NULL));
}

static char *format_row(const Monitor *monitor, size_t name_width, const MonitorRow *row, Nanos now)
{
    g_autofree char *age = row->value ? view_span(now - row->at) : g_strdup("-");
    const char *const cells[] = {row->satellite->id, row->name, age, keyword_words(row_state(row, now)),
                                 row->value ? row->value : ""};
    return format_cells(monitor, name_width, cells);
}

static void leave(Monitor *monitor)
{
    if (!monitor->leaving)
        supervisor_order(monitor->supervisor, NO_SATELLITE, &(Order){.kind = ORDER_ABORT});
    monitor->leaving = true;
}

static void print_lines(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Monitor *monitor = data;
    if (monitor->leaving)
        return;
    Nanos now = clock_now();
    g_autoptr(GString) time = g_string_new(NULL);
    log_append_time(time, now);
    for (guint i = 0; i < monitor->rows->len; i++) {
        g_autofree char *line = format_row(monitor, monitor->name_width, monitor->rows->pdata[i], now);
        printf("%s  %s\n", time->str, line);
    }
    if (fflush(stdout) != 0 || (monitor->options.count && --monitor->options.count == 0))
        leave(monitor);
}

static Tone row_tone(const MonitorRow *row, Nanos now)
{
    static const Tone TONES[] = {
        [LEVEL_CLEARED] = TONE_PLAIN, [LEVEL_WARNING] = TONE_WARNING, [LEVEL_ALARM] = TONE_TROUBLE};
    return !row->value || is_stale(row, now) ? TONE_QUIET : row->limit ? TONES[row->level] : TONE_PLAIN;
}

static void draw_table(Monitor *monitor)
{
    const char *const names[] = {_("SATELLITE"), _("PARAMETER"), _("AGE"), _("STATE"), _("VALUE")};
    Nanos now = clock_now();
    Scroll *list = &monitor->list;
    size_t name_width = MIN(monitor->name_width, (size_t)window_width() * 2 / 5);
    g_autofree char *headings = format_cells(monitor, name_width, names);
    window_erase();
    window_put(1, TONE_QUIET, false, headings);
    int tones[TONE_COUNT] = {0};
    for (int i = 0; i < (int)monitor->rows->len; i++) {
        Tone tone = row_tone(monitor->rows->pdata[i], now);
        tones[tone]++;
        if (i < list->first || i >= list->first + list->shown)
            continue;
        g_autofree char *line = format_row(monitor, name_width, monitor->rows->pdata[i], now);
        window_put(2 + i - list->first, tone, i == list->selected, line);
    }
    g_autofree char *head =
        g_strdup_printf(_("%u values: %d alarm, %d warning, %d stale or missing"), monitor->rows->len,
                        tones[TONE_TROUBLE], tones[TONE_WARNING], tones[TONE_QUIET]);
    window_put(0, tones[TONE_TROUBLE] ? TONE_TROUBLE : TONE_PLAIN, true, head);
    window_put(window_height() - 1, TONE_QUIET, false, _("arrows move  q leave"));
    window_show();
}

static void serve_window(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data)
{
    Monitor *monitor = data;
    if (window_is_gone())
        leave(monitor);
    int key;
    do {
        key = window_key();
        if (key == 'q' || key == 'Q' || key == WINDOW_INTERRUPT)
            leave(monitor);
        scroll_key(&monitor->list, key);
        scroll_fit(&monitor->list, (int)monitor->rows->len, window_height() - 3);
    } while (key != WINDOW_NO_KEY);
    draw_table(monitor);
}

bool monitor_run(Monitor *monitor, Supervisor *supervisor, const MonitorOptions *options, GError **error)
{
    bool plain = options->plain || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
    if (!plain && !window_open(error))
        return false;
    monitor->supervisor = supervisor;
    monitor->options = *options;
    struct event_base *base = supervisor_base(supervisor);
    struct event *tick = plain ? event_new(base, -1, EV_PERSIST, print_lines, monitor)
                               : event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, serve_window, monitor);
    struct timeval period = clock_span(plain ? options->every : NANOS_PER_SECOND / 5);
    event_add(tick, &period);

    supervisor_observe(supervisor, (EventSink){on_event, monitor});
    supervisor_begin(supervisor);
    for (guint i = 0; i < monitor->rows->len; i++) {
        const MonitorRow *row = monitor->rows->pdata[i];
        Order watch = {.kind = ORDER_WATCH, .subject = row->name};
        supervisor_order(supervisor, (int)row->satellite->index, &watch);
    }
    bool done = supervisor_run(supervisor, error);
    event_free(tick);
    if (!plain)
        window_close();
    return done;
}
