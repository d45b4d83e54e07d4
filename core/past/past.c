#include "past/past.h"

#include "capture/parts.h"
#include "dictionary/derived.h"
#include "link/socket.h"
#include "past/packet_cursor.h"

#include <string.h>

typedef struct {
    PastSeries shown;
    Nanos last;
    uint64_t stretch; /* of its last value */
} Series;

/* A parameter to read from one sender's packets. The sender is `satellite`, or its equipment. */
typedef struct {
    const Satellite *satellite, *sender;
    const Parameter *parameter; /* in the sender's dictionary */
    char *name;
    const char *asked;
    Series **by_link;
} Wanted;

typedef struct {
    PacketCursor cursor;
    GPtrArray *const *wanted; /* its sitting's */
    uint64_t stretch;         /* differs after each gap, and from every other capture's */
} Source;

struct Past {
    StoredRun *run;
    const PastQuery *query;
    size_t satellite_count, sitting_count;
    GPtrArray **wanted; /* for each sitting and each of the record's satellites: Wanted, or NULL */
    GHashTable *parts, *series;
    GPtrArray *notes;
    const Host *plugin_host;
    uint64_t stretches;
};

static void wanted_free(void *wanted)
{
    g_free(((Wanted *)wanted)->name);
    g_free(((Wanted *)wanted)->by_link);
    g_free(wanted);
}

void past_free(Past *past)
{
    for (size_t i = 0; i < past->sitting_count * past->satellite_count; i++)
        g_clear_pointer(&past->wanted[i], g_ptr_array_unref);
    g_free(past->wanted);
    g_hash_table_unref(past->parts);
    g_hash_table_unref(past->series);
    g_ptr_array_unref(past->notes);
    g_free(past);
}

static void add_note(const Past *past, char *note)
{
    if (g_ptr_array_find_with_equal_func(past->notes, note, g_str_equal, NULL))
        g_free(note);
    else
        g_ptr_array_add(past->notes, note);
}

/* Only a conversion's plugin is loaded from the disk, so only that can differ from the run's. */
static bool prepare_plugins(Past *past, const Campaign *campaign, size_t index, GError **error)
{
    past->plugin_host = campaign->host;
    size_t count;
    const Sitting *sitting = &record_sittings(past->run->record, &count)[index];
    const GPtrArray *plugins = host_plugins(campaign->host);
    for (guint i = 0; i < MIN(plugins->len, sitting->plugin_count); i++) {
        const PluginInfo *plugin = plugins->pdata[i];
        g_autofree char *bytes = NULL;
        size_t size = 0;
        if (!g_file_get_contents(plugin->path, &bytes, &size, error))
            return false;
        g_autofree char *hash = record_hash((Bytes){(const uint8_t *)bytes, size});
        if (!g_str_equal(hash, sitting->plugins[i].sha256))
            add_note(
                past,
                g_strdup_printf(
                    _("The plugin %s is not the one that the run had. If it converts these values, they may differ."),
                    plugin->name));
    }
    return true;
}

static Wanted *want(const Satellite *satellite, const Parameter *parameter, const char *asked)
{
    Wanted *wanted = g_new(Wanted, 1);
    *wanted = (Wanted){satellite, satellite, parameter, parameter_full_name(parameter), asked, NULL};
    const char *alias = parameter->packet->alias;
    for (size_t i = 0; alias && i < satellite->equipment_count; i++)
        if (g_str_equal(satellite->equipment[i].alias, alias)) {
            wanted->sender = satellite->equipment[i].equipment;
            wanted->parameter = telemetry_parameter(wanted->sender->telemetry, wanted->name + strlen(alias) + 1);
        }
    wanted->by_link = g_new0(Series *, wanted->sender->link_count);
    return wanted;
}

static bool is_chosen(const PastQuery *query, const char *id)
{
    return !query->only || g_strv_contains((const char *const *)query->only, id);
}

/* `found` is for each of the query's names. */
static bool add_wanted(Past *past, const Campaign *campaign, size_t sitting, bool *found, GError **error)
{
    bool calls_plugin = false;
    for (const Satellite *satellite = campaign->satellites;
         satellite < campaign->satellites + campaign->satellite_count; satellite++) {
        for (size_t i = 0; is_chosen(past->query, satellite->id) && past->query->parameters[i]; i++) {
            const Parameter *parameter = telemetry_parameter(satellite->telemetry, past->query->parameters[i]);
            if (!parameter)
                continue;
            Wanted *wanted = want(satellite, parameter, past->query->parameters[i]);
            int sender = record_find_satellite(past->run->record, wanted->sender->id);
            if (sender == NO_SATELLITE || !wanted->parameter) {
                wanted_free(wanted);
                continue;
            }
            GPtrArray **list = &past->wanted[sitting * past->satellite_count + sender];
            *list = *list ? *list : g_ptr_array_new_with_free_func(wanted_free);
            g_ptr_array_add(*list, wanted);
            found[i] = true;
            calls_plugin |= parameter_calls_plugin(parameter);
        }
    }
    return !calls_plugin || prepare_plugins(past, campaign, sitting, error);
}

static bool fail_unknown(const Past *past, const Campaign *campaign, const char *name, GError **error)
{
    const Satellite *satellite = campaign->satellites;
    while (!is_chosen(past->query, satellite->id))
        satellite++;
    g_autoptr(Input) input = input_new();
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    telemetry_require_parameter(satellite->telemetry, (Cell){input, NOWHERE, "parameter", valid, false});
    g_autofree char *message = g_strchomp(input_messages(input));
    return fail(error, "%s",
                *message ? message + (g_str_has_prefix(message, "satrun: ") ? strlen("satrun: ") : 0)
                         : _("a parameter's name is blank"));
}

static bool is_within(const Past *past, size_t sitting)
{
    const GArray *captures = past->run->captures;
    bool began = false;
    for (guint i = 0; i < captures->len; i++) {
        const StoredCaptureFile *capture = &g_array_index(captures, StoredCaptureFile, i);
        began |= capture->sitting == sitting;
        if (capture->sitting > sitting && capture->start < past->query->from)
            return false;
    }
    return began || sitting + 1 == past->sitting_count;
}

static bool find_parameters(Past *past, GError **error)
{
    const PastQuery *query = past->query;
    for (char **id = query->only; id && *id; id++)
        if (record_find_satellite(past->run->record, *id) == NO_SATELLITE)
            return fail(error, "--only '%s': no such satellite took part in this run", *id);
    g_autofree const char **all = g_new0(const char *, past->satellite_count + 1);
    for (size_t i = 0; i < past->satellite_count; i++)
        all[i] = record_facts(past->run->record)->satellites[i].id;
    g_autofree bool *found = g_new0(bool, g_strv_length(query->parameters));
    const Campaign *campaign = NULL;
    for (size_t sitting = 0; sitting < past->sitting_count; sitting++)
        if (is_within(past, sitting) &&
            (!(campaign = stored_run_campaign(past->run, sitting, query->only ? query->only : (char **)all, error)) ||
             !add_wanted(past, campaign, sitting, found, error)))
            return false;
    for (size_t i = 0; campaign && query->parameters[i]; i++)
        if (!found[i])
            return fail_unknown(past, campaign, query->parameters[i], error);
    return true;
}

Past *past_new(StoredRun *run, const PastQuery *query, GError **error)
{
    g_autofree char *traffic = g_build_filename(run->folder, TRAFFIC_FOLDER, NULL);
    g_autoptr(Past) past = g_new(Past, 1);
    *past = (Past){run,
                   query,
                   record_facts(run->record)->satellite_count,
                   .parts = capture_parts_list(traffic),
                   .series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .notes = g_ptr_array_new_with_free_func(g_free)};
    record_sittings(run->record, &past->sitting_count);
    past->wanted = g_new0(GPtrArray *, past->sitting_count * past->satellite_count);
    return find_parameters(past, error) ? g_steal_pointer(&past) : NULL;
}

const Host *past_plugin_host(const Past *past)
{
    return past->plugin_host;
}

const GPtrArray *past_notes(const Past *past)
{
    return past->notes;
}

static Series *series_of(const Past *past, Wanted *wanted, int link)
{
    if (wanted->by_link[link])
        return wanted->by_link[link];
    const char *link_name = wanted->sender->links[link].name;
    g_autofree char *key = g_strjoin("\n", wanted->satellite->id, link_name, wanted->name, wanted->asked, NULL);
    Series *series = g_hash_table_lookup(past->series, key);
    if (!series) {
        series = g_new(Series, 1);
        *series = (Series){
            .shown = {g_hash_table_size(past->series), wanted->satellite->id, link_name, wanted->name, wanted->asked}};
        g_hash_table_insert(past->series, g_steal_pointer(&key), series);
    }
    return wanted->by_link[link] = series;
}

static bool follows_break(const Source *source, const Series *series, const Link *link, const Packet *packet)
{
    Nanos stale_after = packet->stale_after == STALE_AFTER_LINK ? link->stale_after : packet->stale_after;
    return series->stretch &&
           (series->stretch != source->stretch || (packet->kind == PACKET_PERIODIC && stale_after &&
                                                   source->cursor.packet.time - series->last > stale_after));
}

static void take_packet(Past *past, Source *source, void (*visit)(void *, const PastValue *), void *context)
{
    const CapturedPacket *got = &source->cursor.packet;
    if (got->after_gap)
        source->stretch = ++past->stretches;
    const GPtrArray *list = got->satellite < past->satellite_count ? source->wanted[got->satellite] : NULL;
    const Satellite *sender = list ? ((const Wanted *)list->pdata[0])->sender : NULL;
    if (!sender || got->link >= sender->link_count)
        return;
    const Link *link = &sender->links[got->link];
    const Packet *packet = telemetry_identify_on(sender->telemetry, link->name, got->id, got->data);
    for (guint i = 0; i < list->len; i++) {
        Wanted *wanted = list->pdata[i];
        size_t count = wanted->parameter->packet == packet ? parameter_count(wanted->parameter, got->data) : 0;
        for (size_t nth = 0; nth < count; nth++) {
            Series *series = series_of(past, wanted, got->link);
            PastValue value = {&series->shown, wanted->parameter, got->time,
                               parameter_read(wanted->parameter, got->data, nth),
                               follows_break(source, series, link, packet)};
            if (value.reading.fault && !past->notes->len)
                add_note(past,
                         g_strdup_printf(_("%s could not always be converted: %s"), wanted->name, value.reading.fault));
            series->last = got->time;
            series->stretch = source->stretch;
            visit(context, &value);
        }
    }
}

/* False if it has nothing that is wanted. */
static bool open_source(Past *past, const StoredCaptureFile *capture, Source *source)
{
    GPtrArray *const *wanted = past->wanted + capture->sitting * past->satellite_count;
    bool is_wanted = false;
    for (guint i = 0; i < capture->satellites->len; i++)
        is_wanted |= wanted[g_array_index(capture->satellites, int, i)] != NULL;
    const GArray *parts = is_wanted ? g_hash_table_lookup(past->parts, capture->name) : NULL;
    g_autofree char *plain = g_build_filename(past->run->folder, TRAFFIC_FOLDER, capture->name, NULL);
    if (is_wanted && !parts && !record_is_live(past->run->record))
        add_note(past, g_strdup(g_file_test(plain, G_FILE_TEST_EXISTS)
                                    ? _("An older satrun wrote this traffic, so only 'satrun decode' reads it.")
                                    : _("Some traffic files are not in the folder.")));
    if (parts)
        *source = (Source){{parts, past->query->from, past->query->to, past->notes, .record = past->run->record},
                           wanted,
                           ++past->stretches};
    return parts;
}

static int compare_sources(gconstpointer left, gconstpointer right, G_GNUC_UNUSED void *unused)
{
    Nanos a = ((const Source *)left)->cursor.packet.time, b = ((const Source *)right)->cursor.packet.time;
    return a != b ? (a > b) - (a < b) : (left > right) - (left < right);
}

static bool advance(const Past *past, Source *source)
{
    if (packet_cursor_next(&source->cursor))
        return true;
    if (source->cursor.lacks_some)
        add_note(
            past,
            g_strdup(_("Values are missing in this time: traffic was deleted to make room, or could not be kept.")));
    return false;
}

void past_read(Past *past, void (*visit)(void *context, const PastValue *value), void *context)
{
    socket_raise_limit();
    const GArray *captures = past->run->captures;
    g_autofree Source *sources = g_new(Source, captures->len);
    g_autoptr(GSequence) by_time = g_sequence_new(NULL);
    for (guint i = 0; i < captures->len; i++)
        if (open_source(past, &g_array_index(captures, StoredCaptureFile, i), &sources[i]) &&
            advance(past, &sources[i]))
            g_sequence_insert_sorted(by_time, &sources[i], compare_sources, NULL);
    while (!g_sequence_is_empty(by_time)) {
        GSequenceIter *first = g_sequence_get_begin_iter(by_time);
        take_packet(past, g_sequence_get(first), visit, context);
        if (advance(past, g_sequence_get(first)))
            g_sequence_sort_changed(first, compare_sources, NULL);
        else
            g_sequence_remove(first);
    }
}
