/* Any parameter over a whole run, from its traffic. */
#include "floor/children.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "input/exit_status.h"
#include "report/plot.h"

enum { MOST_FIGURES = 24, POINTS = 400, MOST_POINTS = 4000 };

static GArray *spans_of(const json_t *series, double start_ms)
{
    GArray *spans = plot_spans_new();
    const json_t *points = json_object_get(series, "points");
    bool after_break = false;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i), *value = json_array_get(point, 1);
        if (json_is_number(value))
            plot_add(spans, plot_point((json_number_value(json_array_get(point, 0)) - start_ms) / 1000,
                                       json_number_value(value), after_break));
        after_break = !json_is_number(value);
    }
    return spans;
}

static void write_series(Draft *out, const json_t *past, const json_t *series)
{
    double from = json_number_value(json_object_get(past, "from")), to = json_number_value(json_object_get(past, "to"));
    g_autoptr(GArray) spans = spans_of(series, from);
    g_autoptr(GString) labels = g_string_new(NULL);
    json_t *names = json_object_get(series, "labels");
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        g_string_append_printf(labels, "%s%s=%s", labels->len ? "|" : "", json_object_iter_key(at),
                               message_text(names, json_object_iter_key(at)));
    g_autofree char *whose = g_strjoin(" ", message_text(series, "satellite"), message_text(series, "link"), NULL);
    plot_write(out, &(Plot){.title = message_text(series, "parameter"),
                            .unit = message_text(series, "unit"),
                            .lines = &(PlotLine){.label = whose, .spans = spans},
                            .line_count = 1,
                            .start = (Nanos)(from * NANOS_PER_MILLI),
                            .end = (to - from) / 1000,
                            .labels = labels->len ? labels->str : NULL});
}

static ChildResult read_values(const Request *request, const char *parameters, int64_t points)
{
    g_autoptr(GPtrArray) arguments = child_arguments("values");
    child_add(arguments, "%s", request->run[RUN_FOLDER]);
    g_auto(GStrv) names = g_strsplit_set(parameters, " ,|", -1);
    /* A name must not become an option. */
    for (char **name = names; *name; name++)
        if (**name && **name != '-')
            child_add(arguments, "%s", *name);
    if (*request_text(request, "satellite"))
        child_add(arguments, "--only=%s", request_text(request, "satellite"));
    if (*request_text(request, "from"))
        child_add(arguments, "--from=@%s", request_text(request, "from"));
    if (*request_text(request, "to"))
        child_add(arguments, "--to=@%s", request_text(request, "to"));
    child_add(arguments, "--json");
    child_add(arguments, "--points=%d", (int)CLAMP(points, 1, MOST_POINTS));
    return child_call(request->floor, arguments);
}

/* For the console of a run on another station. */
void show_past_json(Request *request)
{
    g_auto(ChildResult) result =
        read_values(request, request_text(request, "parameter"), sql_integer(request_text(request, "points")));
    json_t *past = result.status == EXIT_CLEAN ? json_loads(result.output, 0, NULL) : NULL;
    request_reply_json(request, past ? past : json_pack("{s:o}", "error", message_new_text(result.errors)));
}

static int compare_satellites(const void *left, const void *right)
{
    return strverscmp(message_text(*(json_t *const *)left, "satellite"),
                      message_text(*(json_t *const *)right, "satellite"));
}

static void write_plots(Request *request)
{
    g_auto(ChildResult) result = read_values(request, request_text(request, "parameters"), POINTS);
    g_autoptr(json_t) past = result.status == EXIT_CLEAN ? json_loads(result.output, 0, NULL) : NULL;
    if (!past)
        markup(request->out, "<p class=\"notice\">%s</p>", result.errors);
    const json_t *notes = json_object_get(past, "notes"), *series = json_object_get(past, "series");
    for (size_t i = 0; i < json_array_size(notes); i++)
        markup(request->out, "<p class=\"note\">%s</p>", json_string_value(json_array_get(notes, i)));
    markup(request->out, "<div class=\"plots\">");
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(series); i++)
        g_ptr_array_add(sorted, json_array_get(series, i));
    g_ptr_array_sort(sorted, compare_satellites);
    for (guint i = 0; i < MIN(sorted->len, MOST_FIGURES); i++)
        write_series(request->out, past, sorted->pdata[i]);
    markup(request->out, "</div><p class=\"note\">%s</p>",
           json_array_size(series) > MOST_FIGURES ? _("There are more. Name a satellite, or fewer parameters.") : "");
}

void show_plot(Request *request)
{
    layout_begin(request, _("Plots"));
    markup(request->out, _("<p>From the traffic of <a href=\"/runs/%s\">%s</a>.</p>"), request->run[RUN_ID],
           request->run[RUN_PROCEDURE]);
    markup(request->out, "<form id=\"plot\">");
    g_autoptr(Rows) measured = sql_query(
        request->sql, "SELECT DISTINCT parameter FROM series WHERE procedure = $1 ORDER BY parameter LIMIT 1000",
        request->run[RUN_PROCEDURE]);
    g_autoptr(Rows) satellites =
        sql_query(request->sql, "SELECT satellite FROM units WHERE run = $1 ORDER BY satellite", request->run[RUN_ID]);
    layout_suggest(request, _("Parameters, with spaces between"), "parameters", measured);
    layout_suggest(request, _("Satellite, or blank for all"), "satellite", satellites);
    markup(request->out, "<button>%s</button></form>", _("Plot"));
    if (*request_text(request, "parameters"))
        write_plots(request);
}
