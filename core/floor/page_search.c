/* The lists of runs and of the log's entries. */
#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"
#include "report/format.h"
#include "report/page_markup.h"

enum { ROWS_ON_A_PAGE = 50 };
enum {
    ID,
    STARTED,
    PROCEDURE,
    PHASE,
    OUTCOME,
    SIGNED,
    STATION,
    FOLDER,
    DIGEST,
    REMARK,
    SIMULATED,
    SERIAL,
    UNIT_OUTCOME,
    UNITS
};

#define HAS_SERIAL SQL_CONTAINS("serial || ' ' || satellite", "$1")
#define HAS_PROCEDURE SQL_CONTAINS("procedure", "$2")
#define HAS_PHASE SQL_CONTAINS("phase", "$3")
/* The one that a row names: of those that were asked for, one that failed if there is any. */
#define OF_NAMED_UNIT "FROM units WHERE run = id AND ($1 = '' OR " HAS_SERIAL ") ORDER BY outcome, serial LIMIT 1"

static Rows *search(const Request *request)
{
    return sql_query(
        request->sql,
        "SELECT id, started, procedure, phase, outcome, signed, station, folder, digest, remark, simulated, "
        "(SELECT serial " OF_NAMED_UNIT "), (SELECT outcome " OF_NAMED_UNIT "), "
        "(SELECT count(*) FROM units WHERE run = id) FROM runs "
        "WHERE ($1 = '' OR id IN (SELECT run FROM units WHERE " HAS_SERIAL ")) AND ($2 = '' OR " HAS_PROCEDURE ") "
        "AND ($3 = '' OR " HAS_PHASE ") AND $4 IN ('', outcome) ORDER BY started DESC LIMIT $5 OFFSET $6",
        request_text(request, "serial"), request_text(request, "procedure"), request_text(request, "phase"),
        request_text(request, "outcome"), SQL_INTEGER(ROWS_ON_A_PAGE + 1),
        SQL_INTEGER(layout_skipped(request, ROWS_ON_A_PAGE)));
}

void show_runs(Request *request)
{
    Draft *out = request->out;
    layout_begin(request, _("Runs"));
    markup(out, "<form id=\"search\">");
    layout_input(request, _("Serial"), "serial", "search", false);
    layout_input(request, _("Procedure"), "procedure", "search", false);
    layout_input(request, _("Phase"), "phase", "search", false);
    layout_select(request, _("Outcome"), "outcome", _("any"),
                  (const char *const[]){"passed", "failed", "running", "interrupted", "changed", NULL});
    markup(out, "<button>%s</button></form>", _("Search"));
    page_table(out, "stack",
               *request->floor->station ? _("Started (UTC)|Procedure|Phase|Units|Outcome|Station")
                                        : _("Started (UTC)|Procedure|Phase|Units|Outcome"));
    g_autoptr(Rows) runs = search(request);
    for (size_t i = 0; i < MIN(runs->count, ROWS_ON_A_PAGE); i++) {
        const char *const *run = rows_at(runs, i);
        markup(out, "<tr><td class=\"t\">%s<th><a href=\"/runs/%s\">%s</a><td>%s<td>%s",
               layout_time(sql_integer(run[STARTED])).text, run[ID], run[PROCEDURE], run[PHASE], run[SERIAL]);
        if (g_str_equal(run[OUTCOME], "failed") && !g_str_equal(run[UNIT_OUTCOME], "failed"))
            markup(out, " (%s)", history_word(run[UNIT_OUTCOME]));
        if (sql_integer(run[UNITS]) > 1)
            markup(out, " <small>%s</small>", phrase_format(_("and %d more"), (int)sql_integer(run[UNITS]) - 1).text);
        markup(out, "<td>");
        history_badge(out, run[OUTCOME]);
        markup(out, " <small>%s</small>", history_word(run[REMARK]));
        if (*run[SIGNED])
            markup(out, " <small>%s</small>", phrase_format(_("Signed as %s"), history_word(run[SIGNED])).text);
        if (*request->floor->station)
            markup(out, "<td>%s", run[STATION]);
    }
    markup(out, "</table><p class=\"note\">%s</p>", runs->count ? "" : _("No run was found."));
    layout_pager(request, runs->count > ROWS_ON_A_PAGE);
}

void show_runs_json(Request *request)
{
    static const char *const NAMES[] = {"id",     "started", "procedure", "phase",  "outcome",
                                        "signed", "station", "folder",    "digest", "remark"};
    g_autoptr(Rows) runs = search(request);
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(runs->count, ROWS_ON_A_PAGE); i++) {
        json_t *run = json_pack("{s:b}", "simulated", (int)sql_integer(rows_at(runs, i)[SIMULATED]));
        for (size_t column = 0; column < G_N_ELEMENTS(NAMES); column++)
            json_object_set_new(run, NAMES[column], json_string(rows_at(runs, i)[column]));
        json_array_append_new(list, run);
    }
    request_reply_json(request, json_pack("{s:o, s:b}", "runs", list, "more", runs->count > ROWS_ON_A_PAGE));
}

void show_log(Request *request)
{
    layout_begin(request, _("Log"));
    markup(request->out, "<p class=\"note\">%s</p>",
           _("What people did, the newest first. Entries are only ever added. An order to a live run is in that run's "
             "report."));
    page_table(request->out, "stack", _("Time (UTC)|Account|Action|Subject|Detail"));
    g_autoptr(Rows) entries =
        sql_query(request->sql,
                  "SELECT at, account, action, subject, detail, station FROM log "
                  "ORDER BY number DESC LIMIT $1 OFFSET $2",
                  SQL_INTEGER(ROWS_ON_A_PAGE + 1), SQL_INTEGER(layout_skipped(request, ROWS_ON_A_PAGE)));
    for (size_t i = 0; i < MIN(entries->count, ROWS_ON_A_PAGE); i++) {
        const char *const *entry = rows_at(entries, i);
        markup(request->out, "<tr><td class=\"t\">%s<th>%s<td>%s<td>%s <small>%s</small><td>%s",
               layout_time(sql_integer(entry[0])).text, entry[1], history_word(entry[2]), entry[3], entry[5], entry[4]);
    }
    markup(request->out, "</table>");
    layout_pager(request, entries->count > ROWS_ON_A_PAGE);
}
