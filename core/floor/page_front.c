/* The front page's live part. It is made from memory, so it works while the database is down. */
#include "codec/said.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "floor/stations.h"
#include "history/history_page.h"
#include "report/format.h"
#include "report/page_markup.h"

extern const char REPORT_STYLE[], FLOOR_STYLE[], FLOOR_SCRIPT[], CONSOLE_ICON[];

void serve_style(Request *request)
{
    request->content = CONTENT_STYLE;
    g_string_printf(draft_text(request->out), "%s%s%s", REPORT_STYLE, HISTORY_STYLE, FLOOR_STYLE);
}

void serve_script(Request *request)
{
    request->content = CONTENT_SCRIPT;
    g_string_assign(draft_text(request->out), FLOOR_SCRIPT);
}

void serve_icon(Request *request)
{
    request->content = CONTENT_ICON;
    g_string_assign(draft_text(request->out), CONSOLE_ICON);
}

static int stale_seconds(const json_t *station)
{
    return (int)json_integer_value(json_object_get(station, "stale_s"));
}

static void write_calls(Draft *out, const json_t *station, const json_t *run)
{
    const json_t *lists[] = {json_object_get(run, "questions"), json_object_get(run, "alarms")};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < json_array_size(lists[list]); i++) {
            const json_t *one = json_array_get(lists[list], i);
            const char *level = message_text(one, "level"), *satellite = message_text(one, "satellite");
            markup(out, "<a class=\"call\" href=\"/runs/%s/\"><b class=\"badge %s\">%s</b> <b>%s</b> <span>",
                   message_text(run, "id"), *level ? level : "odd", *level ? _(level) : _("question"),
                   *satellite ? satellite : _("The run"));
            const char *causes = message_text(one, "causes");
            g_autofree char *text = reason_words((Reason){*causes ? causes : NULL});
            layout_lines(out, *text ? text : message_text(one, "text"));
            markup(out, "</span> <small>%s</small> <small>%s</small> <small>%s</small> <small>%s</small></a>",
                   message_text(station, "name"), message_text(run, "procedure"),
                   message_flag(one, "acknowledged") ? _("acknowledged") : "",
                   stale_seconds(station) || message_flag(run, "silent") ? _("stale") : "");
        }
}

static void write_satellite(Draft *out, const json_t *run, const json_t *satellite)
{
    const char *step = message_text(satellite, "step");
    g_autofree char *in_round = strstr(step, " (round ") ? said_translated(step) : NULL;
    markup(out,
           "<a class=\"tile\" href=\"/runs/%s/\"><b>%s</b> <small>%s</small><span>%s</span><span class=\"note\">%s"
           "</span><progress max=\"100\" value=\"%d\"></progress><span>",
           message_text(run, "id"), message_text(satellite, "id"), message_text(satellite, "serial"),
           translate_in("keyword", message_text(satellite, "state")), in_round ? in_round : step,
           (int)json_integer_value(json_object_get(satellite, "percent")));
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const char *count = message_text(json_object_get(satellite, "counts"), VERDICT_NAMES[verdict]);
        if (*count)
            markup(out, "<b class=\"badge %s\">%s %s</b> ", VERDICT_NAMES[verdict], count, words_mark(verdict));
    }
    markup(out, "</span></a>");
}

static void write_run(Draft *out, const json_t *station, const json_t *run)
{
    bool stale = stale_seconds(station) || message_flag(run, "silent");
    markup(out, "<div class=\"run%s\"><h3><a href=\"/runs/%s/\">%s</a> <span>%s</span> <small>%s</small> ",
           stale ? " stale" : "", message_text(run, "id"), message_text(run, "procedure"), message_text(run, "phase"),
           message_text(station, "name"));
    if (message_flag(run, "simulated"))
        markup(out, "<b class=\"badge odd\">%s</b> ", _("simulated"));
    if (stale)
        markup(out, "<b class=\"badge warning\">%s</b>",
               stale_seconds(station) ? _("stale") : _("stale: the run does not answer"));
    markup(out, "</h3><div class=\"tiles\">");
    const json_t *satellites = json_object_get(run, "satellites");
    for (size_t i = 0; i < json_array_size(satellites); i++)
        write_satellite(out, run, json_array_get(satellites, i));
    markup(out, "</div></div>");
}

static void write_each_run(Draft *out, const json_t *stations, const char *title, const char *otherwise,
                           void (*write)(Draft *out, const json_t *station, const json_t *run))
{
    markup(out, "<h2>%s</h2>", title);
    size_t before = draft_text(out)->len;
    for (size_t i = 0; i < json_array_size(stations); i++) {
        const json_t *station = json_array_get(stations, i), *runs = json_object_get(station, "runs");
        for (size_t k = 0; k < json_array_size(runs); k++)
            write(out, station, json_array_get(runs, k));
    }
    if (draft_text(out)->len == before)
        markup(out, "<p class=\"note\">%s</p>", otherwise);
}

void show_live(Request *request)
{
    Draft *out = request->out;
    g_autoptr(json_t) stations = stations_state(request->floor->stations);
    int silence = stations_database_silence(request->floor->stations);
    if (silence)
        markup(out,
               _("<p class=\"notice\">The database has not answered for %s. Runs go on. Only this station's live runs "
                 "are current: all else is stale.</p>"),
               words_span(silence * NANOS_PER_SECOND).text);
    for (size_t i = 0; !silence && i < json_array_size(stations); i++) {
        const json_t *station = json_array_get(stations, i);
        if (stale_seconds(station))
            markup(out,
                   _("<p class=\"notice\">The station %s has not answered for %s. What is shown of it is stale.</p>"),
                   message_text(station, "name"), words_span(stale_seconds(station) * NANOS_PER_SECOND).text);
    }
    write_each_run(out, stations, _("Questions and alarms"), _("None is open."), write_calls);
    write_each_run(out, stations, _("Running"), _("No run is going on."), write_run);
}

void show_front(Request *request)
{
    layout_begin(request, _("Test floor"));
    markup(request->out, "<p id=\"lost\" class=\"notice\" hidden>%s</p><div id=\"live\">",
           _("The service does not answer, so this page is stale. Runs go on without it."));
    show_live(request);
    markup(request->out, "</div><div id=\"idle\" data-stale=\"%s\"></div>", _("What follows is stale."));
}

void show_live_json(Request *request)
{
    request_reply_json(request,
                       json_pack("{s:i, s:o}", "database_stale_s", stations_database_silence(request->floor->stations),
                                 "stations", stations_state(request->floor->stations)));
}
