/* One run, and its report. */
#include "floor/children.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"
#include "input/exit_status.h"
#include "report/format.h"
#include "report/page_markup.h"
#include "report/report.h"
#include "report/review_file.h"

#include <sys/stat.h>

enum { LARGEST_REPORT = 64 << 20 };

static void write_units(Request *request)
{
    g_autoptr(Rows) units = sql_query(request->sql,
                                      "SELECT satellite, serial, outcome FROM units WHERE run = $1 "
                                      "ORDER BY satellite LIMIT 1000",
                                      request->run[RUN_ID]);
    markup(request->out, "<div class=\"tiles\">");
    for (size_t i = 0; i < units->count; i++) {
        const char *const *unit = rows_at(units, i);
        g_autofree char *serial = g_uri_escape_string(unit[1], NULL, false);
        markup(request->out, "<a class=\"tile\" href=\"/history/unit?serial=%s\"><b>%s</b> <small>%s</small><span>",
               serial, unit[0], g_str_equal(unit[0], unit[1]) ? "" : unit[1]);
        history_badge(request->out, g_str_equal(request->run[RUN_OUTCOME], "running") ? "running" : unit[2]);
        markup(request->out, "</span></a>");
    }
    markup(request->out, "</div>");
}

static void write_resume(Request *request)
{
    markup(
        request->out,
        "<p class=\"notice\">The run was interrupted, so its cleanup may not have gone out. A resume sends no command "
        "twice.</p>");
    if (request->visitor.role < ROLE_OPERATOR)
        return;
    markup(request->out,
           "<form id=\"resume\" method=\"post\" action=\"/runs/%s/resume\"><label>If its files have changed"
           "<select name=\"inputs\"><option value=\"\">refuse<option value=\"recorded\">use the recorded files"
           "<option value=\"current\">use the current files</select></label><button>Resume</button>"
           "<button name=\"cleanup\" value=\"yes\" class=\"plain\">Run only the cleanup</button></form>",
           request->run[RUN_ID]);
}

static void write_heading(Request *request)
{
    const char *const *run = request->run;
    layout_begin(request, run[RUN_PROCEDURE]);
    markup(request->out, "<p id=\"about\">");
    history_badge(request->out, run[RUN_OUTCOME]);
    markup(request->out, " <b>%s</b> <span>%s</span> <small>%s UTC</small> <small>%s %s</small></p>", run[RUN_REMARK],
           run[RUN_PHASE], layout_time(sql_integer(run[RUN_STARTED])).text, run[RUN_STATION], run[RUN_FOLDER]);
}

void show_removed_run(Request *request)
{
    request->status = STATUS_NOT_FOUND;
    write_heading(request);
    markup(request->out,
           "<p class=\"notice\">The run's files are no longer in the floor's folder. Put them back to see "
           "its report and its signatures.</p>");
    write_units(request);
}

void show_run(Request *request)
{
    const char *const *run = request->run;
    Draft *out = request->out;
    bool running = g_str_equal(run[RUN_OUTCOME], "running");
    write_heading(request);
    markup(out, "<nav><a href=\"/runs/%s/%s\">%s</a><a href=\"/runs/%s/plot\">Plots</a>", run[RUN_ID],
           running ? "" : REPORT_PAGE, running ? "Console" : "Report", run[RUN_ID]);
    g_autofree char *proposals = g_build_filename(run[RUN_FOLDER], "proposals.csv", NULL);
    if (g_file_test(proposals, G_FILE_TEST_EXISTS))
        markup(out, "<a href=\"/runs/%s/learn\">Proposed criteria</a>", run[RUN_ID]);
    markup(out, "</nav>");
    if (g_str_equal(run[RUN_OUTCOME], "changed"))
        markup(out, "<p class=\"notice\">The record has changed since it was sealed, so it proves nothing.</p>");
    if (g_str_equal(run[RUN_OUTCOME], "interrupted"))
        write_resume(request);
    write_units(request);
    if (!running)
        write_review(request);
}

/* A run that has only just started is not followed yet. */
void show_ended_console(Request *request)
{
    if (!g_str_equal(request->run[RUN_OUTCOME], "running")) {
        request_redirect(request, "/runs/%s", request->run[RUN_ID]);
        return;
    }
    layout_begin(request, request->run[RUN_PROCEDURE]);
    markup(request->out, "<meta http-equiv=\"refresh\" content=\"1\"><p>Waiting for the run to answer.</p>");
}

static Nanos changed_at(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat file;
    return stat(path, &file) == 0 ? file.st_mtim.tv_sec * NANOS_PER_SECOND + file.st_mtim.tv_nsec : 0;
}

/* A live run writes its own report at its end. */
static bool is_outdated(const char *const *run)
{
    Nanos written = changed_at(run[RUN_FOLDER], REPORT_PAGE);
    return !record_is_being_written(run[RUN_FOLDER]) &&
           (g_strv_contains((const char *const[]){"interrupted", "changed", NULL}, run[RUN_OUTCOME]) ||
            written < changed_at(run[RUN_FOLDER], RECORD_FILE) || written < changed_at(run[RUN_FOLDER], REVIEW_FILE));
}

void show_report(Request *request)
{
    const char *folder = request->run[RUN_FOLDER];
    if (is_outdated(request->run)) {
        g_autoptr(GPtrArray) arguments = child_arguments("report");
        child_add(arguments, "%s", folder);
        g_auto(ChildResult) result = child_call(request->floor, arguments);
        if (*result.errors) {
            layout_refuse(request, STATUS_CONFLICT, "%s", result.errors);
            return;
        }
    }
    g_autofree char *path = g_build_filename(folder, REPORT_PAGE, NULL), *text = NULL;
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > LARGEST_REPORT ||
        !g_file_get_contents(path, &text, NULL, NULL)) {
        layout_refuse(request, STATUS_NOT_FOUND, "The run has no report yet, or it is larger than %d MiB.",
                      LARGEST_REPORT >> 20);
        return;
    }
    request->content = CONTENT_REPORT;
    g_string_assign(draft_text(request->out), text);
}
