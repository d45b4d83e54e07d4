/* One run, and its report. */
#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"
#include "history/run_copy.h"
#include "report/format.h"
#include "report/page_markup.h"
#include "report/report.h"

#include <glib/gstdio.h>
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
        history_unit_badge(request->out, request->run[RUN_OUTCOME], unit[2]);
        markup(request->out, "</span></a>");
    }
    markup(request->out, "</div>");
}

static void write_resume(Request *request)
{
    markup(request->out, "<p class=\"notice\">%s</p>",
           _("The run was interrupted, so its cleanup may not have gone out. A resume sends no command twice."));
    if (request->visitor.role < ROLE_OPERATOR)
        return;
    markup(request->out,
           "<form id=\"resume\" method=\"post\" action=\"/runs/%s/resume\"><label>%s<select name=\"inputs\"><option "
           "value=\"\">%s<option value=\"recorded\">%s<option "
           "value=\"current\">%s</select></label><button>%s</button><button name=\"cleanup\" value=\"yes\" "
           "class=\"plain\">%s</button></form>",
           request->run[RUN_ID], _("If its files have changed"), _("tell me first"), _("use the recorded files"),
           _("use the current files"), _("Resume the run"), _("Run only the cleanup"));
}

static void write_heading(Request *request)
{
    const char *const *run = request->run;
    layout_begin(request, run[RUN_PROCEDURE]);
    markup(request->out, "<p id=\"about\">");
    history_badge(request->out, run[RUN_OUTCOME]);
    markup(request->out, " <b>%s</b> <span>%s</span> <small>%s UTC</small> <small>%s %s</small></p>",
           history_word(run[RUN_REMARK]), run[RUN_PHASE], layout_time(sql_integer(run[RUN_STARTED])).text,
           run[RUN_STATION], run[RUN_FOLDER]);
}

void show_removed_run(Request *request)
{
    request->status = STATUS_NOT_FOUND;
    write_heading(request);
    markup(
        request->out, "<p class=\"notice\">%s</p>",
        _("The run's files are no longer in the floor's folder. Put them back to see its report and its signatures."));
    write_units(request);
}

void show_run(Request *request)
{
    const char *const *run = request->run;
    Draft *out = request->out;
    bool running = g_str_equal(run[RUN_OUTCOME], "running");
    write_heading(request);
    markup(out, "<nav><a href=\"/runs/%s/%s\">%s</a><a href=\"/runs/%s/plot\">%s</a>", run[RUN_ID],
           running ? "" : REPORT_PAGE, running ? _("Console") : _("Report"), run[RUN_ID], _("Plots"));
    g_autofree char *proposals = g_build_filename(run[RUN_FOLDER], "proposals.csv", NULL);
    if (g_file_test(proposals, G_FILE_TEST_EXISTS))
        markup(out, "<a href=\"/runs/%s/learn\">%s</a>", run[RUN_ID], _("Proposed criteria"));
    markup(out, "</nav>");
    if (g_str_equal(run[RUN_OUTCOME], "changed"))
        markup(out, "<p class=\"notice\">%s</p>",
               _("The record has changed since it was sealed, so it proves nothing."));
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
    markup(request->out, "<meta http-equiv=\"refresh\" content=\"1\"><p>%s</p>", _("Waiting for the run to answer."));
}

static char *read_page(const char *path)
{
    char *text = NULL;
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= LARGEST_REPORT)
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static char *make_page(const Request *request, GError **error)
{
    const char *folder = request->run[RUN_FOLDER];
    g_autoptr(GArray) review = run_review(request->sql, request->run[RUN_ID], folder);
    g_autoptr(Record) record = record_open(folder, error);
    g_autofree char *scratch = record ? g_dir_make_tmp("satrun-XXXXXX", error) : NULL;
    if (!scratch)
        return NULL;
    g_autofree char *path = report_page_path(scratch, NULL);
    char *text = report_write_page(record, review, path, error) ? read_page(path) : NULL;
    g_remove(path);
    g_rmdir(scratch);
    return text;
}

/* Never the run's own file, which no seal covers. */
void show_report(Request *request)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = record_is_being_written(request->run[RUN_FOLDER]) ? NULL : make_page(request, &error);
    if (error) {
        layout_refuse(request, STATUS_CONFLICT, "%s", error->message);
    } else if (!text) {
        layout_refuse(request, STATUS_NOT_FOUND, "The run has no report yet, or it is larger than %d MiB.",
                      LARGEST_REPORT >> 20);
    } else {
        request->content = CONTENT_REPORT;
        g_string_assign(draft_text(request->out), text);
    }
}
