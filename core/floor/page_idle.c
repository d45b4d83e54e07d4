/* The front page's part from the database: interrupted runs, satellites that no run has, and claims. */
#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"
#include "report/format.h"
#include "report/page_markup.h"

enum { MOST_IDLE = 5000 };

static void write_first_of(Draft *out, const char *first, const char *count)
{
    markup(out, " <b>%s</b> ", first);
    if (sql_integer(count) > 1)
        markup(out, "<small>%s</small> ", phrase_format(_("and %d more"), (int)sql_integer(count) - 1).text);
}

static void write_interrupted(Request *request)
{
    g_autoptr(Rows) runs = sql_query(
        request->sql, "SELECT id, procedure, station, started, (SELECT min(satellite) FROM units WHERE run = id), "
                      "(SELECT count(*) FROM units WHERE run = id) FROM runs "
                      "WHERE outcome = 'interrupted' AND folder <> '' ORDER BY started DESC LIMIT 20");
    if (runs->count)
        markup(request->out, "<h2>%s</h2>", _("Interrupted"));
    for (size_t i = 0; i < runs->count; i++) {
        const char *const *run = rows_at(runs, i);
        markup(request->out, "<a class=\"call\" href=\"/runs/%s\">", run[0]);
        history_badge(request->out, "interrupted");
        write_first_of(request->out, run[4], run[5]);
        markup(request->out, "<span>%s</span> <small>%s</small> <small>%s %s UTC</small></a>",
               _("It waits for a resume."), run[1], run[2], layout_time(sql_integer(run[3])).text);
    }
}

static void write_satellites(Request *request)
{
    g_autoptr(Rows) units = sql_query(
        request->sql,
        "SELECT s.run, s.satellite, s.serial, u.procedure, u.phase, u.outcome, s.started, r.remark, r.outcome "
        "FROM satellites s CROSS JOIN units u CROSS JOIN runs r WHERE u.run = s.run AND u.satellite = s.satellite "
        "AND r.id = s.run AND s.serial NOT IN (SELECT serial FROM runs JOIN units ON run = id "
        "WHERE runs.outcome = 'running') ORDER BY s.started DESC, s.serial LIMIT $1",
        SQL_INTEGER(MOST_IDLE));
    if (!units->count)
        return;
    markup(request->out, "<h2>%s</h2><p class=\"note\">%s</p><div class=\"tiles\">", _("Idle"),
           _("Each with its last run, the newest first."));
    for (size_t i = 0; i < units->count; i++) {
        const char *const *unit = rows_at(units, i);
        markup(request->out,
               "<a class=\"tile\" href=\"/runs/%s\"><b>%s</b> <small>%s</small><span>%s</span><span>%s</span>"
               "<small>%s UTC</small><span>",
               unit[0], unit[1], g_str_equal(unit[1], unit[2]) ? "" : unit[2], unit[3], unit[4],
               layout_time(sql_integer(unit[6])).text);
        history_unit_badge(request->out, unit[8], unit[5]);
        markup(request->out, " <small>%s</small></span></a>", history_word(unit[7]));
    }
    markup(request->out, "</div>");
    if (units->count == MOST_IDLE)
        markup(request->out, "<p class=\"note\">%s</p>", _("Those that were tested earlier are in the history."));
}

static void write_untested(Request *request)
{
    g_autoptr(Rows) units = sql_query(request->sql,
                                      "SELECT min(satellite), serial, min(campaign) FROM roster r WHERE NOT EXISTS "
                                      "(SELECT 1 FROM satellites s WHERE s.serial = r.serial) AND serial NOT IN "
                                      "(SELECT serial FROM runs JOIN units ON run = id WHERE runs.outcome = 'running') "
                                      "GROUP BY serial ORDER BY 3, 1 LIMIT $1",
                                      SQL_INTEGER(MOST_IDLE));
    if (!units->count)
        return;
    markup(request->out, "<h2>%s</h2><div class=\"tiles\">", _("Not tested yet"));
    for (size_t i = 0; i < units->count; i++) {
        const char *const *unit = rows_at(units, i);
        markup(request->out, "<div class=\"tile\"><b>%s</b> <small>%s</small><span class=\"note\">%s</span></div>",
               unit[0], g_str_equal(unit[0], unit[1]) ? "" : unit[1], unit[2]);
    }
    markup(request->out, "</div>");
}

static void write_claims(Request *request)
{
    g_autoptr(Rows) claims =
        sql_query(request->sql, "SELECT station, folder, kind, min(name), count(*), (SELECT min(id) FROM runs r "
                                "WHERE r.station = c.station AND r.folder = c.folder) FROM claims c "
                                "GROUP BY station, folder, kind ORDER BY station, folder, kind LIMIT 200");
    if (!claims->count)
        return;
    markup(request->out, "<h2>%s</h2><p class=\"note\">%s</p>", _("Claims"),
           _("No other run can have these until their run lets them go."));
    page_table(request->out, "", _("What|Held by"));
    for (size_t i = 0; i < claims->count; i++) {
        const char *const *claim = rows_at(claims, i);
        markup(request->out, "<tr><td>%s", history_word(claim[2]));
        write_first_of(request->out, claim[3], claim[4]);
        if (*claim[5])
            markup(request->out, "<td><a href=\"/runs/%s\">%s %s</a>", claim[5], claim[0], claim[1]);
        else
            markup(request->out, "<td>%s %s", claim[0], claim[1]);
        if (request->visitor.role < ROLE_LEAD)
            continue;
        markup(request->out, "<details><summary>%s</summary><form method=\"post\" action=\"/release\"><p>%s</p>",
               _("Release"), _("This does not stop the run. Make sure that it can send no more commands."));
        layout_hidden(request, "holder", claim[0]);
        layout_hidden(request, "folder", claim[1]);
        layout_input(request, _("Reason"), "reason", "text", true);
        markup(request->out, "<button class=\"danger\">%s</button></form></details>",
               _("Release all that this run holds"));
    }
    markup(request->out, "</table>");
}

void show_idle(Request *request)
{
    write_interrupted(request);
    write_claims(request);
    write_satellites(request);
    write_untested(request);
}

void do_release(Request *request)
{
    const char *station = request_text(request, "holder"), *folder = request_text(request, "folder");
    if (!*request_text(request, "reason")) {
        layout_refuse(request, STATUS_BAD, "Give a reason.");
        return;
    }
    g_autofree char *subject = g_strjoin(" ", station, folder, NULL);
    sql_begin(request->sql);
    sql_run(request->sql, "DELETE FROM claims WHERE station = $1 AND folder = $2", station, folder);
    floor_log(request->floor, request->sql, request->visitor.name, "release claims", g_strstrip(subject),
              request_text(request, "reason"));
    if (layout_commit(request))
        request_redirect(request, "/");
}
