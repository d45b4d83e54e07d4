/* Starting a run, in three pages: the files, the choices, and what `check` says of those. Also a resume. */
#include "floor/children.h"
#include "floor/copier.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "floor/roster.h"
#include "history/run_search.h"
#include "input/exit_status.h"
#include "input/folder.h"
#include "record/reader.h"
#include "report/format.h"
#include "report/page_markup.h"
#include "report/review_file.h"

#include <errno.h>
#include <glib/gstdio.h>

#define RUNS_FOLDER "./satrun-runs"
#define INPUT_PREFIX "input."

enum { NAME_SECRET_LENGTH = 6, LONGEST_HEADER = 1024 };

typedef struct {
    GPtrArray *campaigns, *procedures;
} Files;

static void files_clear(Files *files)
{
    g_ptr_array_unref(files->campaigns);
    g_ptr_array_unref(files->procedures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

/* Only orders the list, as a procedure's columns can have other names. */
static bool looks_like_procedure(const char *path)
{
    char line[LONGEST_HEADER] = "";
    FILE *file = fopen(path, "re");
    bool read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return read && strstr(line, "action") && !g_str_has_suffix(path, ".sim.csv");
}

static void note_file(void *data, const char *path)
{
    Files *files = data;
    path += strlen("./");
    if (*path == '-' || !g_utf8_validate(path, -1, NULL))
        return;
    if (roster_is_campaign(path))
        g_ptr_array_add(files->campaigns, g_strdup(path));
    else if ((g_str_has_suffix(path, ".csv") && !g_str_has_suffix(path, ".sim.csv")) || g_str_has_suffix(path, ".xlsx"))
        g_ptr_array_add(files->procedures, g_strdup(path));
}

/* Only these can be chosen. A campaign names plugins, so no file that a run or a visitor wrote may stand for one. */
static Files find_files(void)
{
    Files files = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    run_search(".", NULL, note_file, &files);
    g_ptr_array_add(files.campaigns, NULL);
    g_ptr_array_add(files.procedures, NULL);
    return files;
}

static void write_stations(Request *request)
{
    g_autoptr(Rows) stations = sql_query(request->sql, "SELECT name FROM stations ORDER BY name");
    if (stations->count < 2)
        return;
    markup(request->out, "<form id=\"stations\"><p>%s</p>", _("Station"));
    for (size_t i = 0; i < stations->count; i++) {
        const char *name = rows_at(stations, i)[0];
        markup(request->out, "<button name=\"station\" value=\"%s\" class=\"%s\">%s</button>", name,
               g_str_equal(name, request->floor->station) ? "" : "plain", name);
    }
    markup(request->out, "</form>");
}

static void write_files(Request *request)
{
    g_auto(Files) files = find_files();
    write_stations(request);
    if (!files.campaigns->pdata[0] || !files.procedures->pdata[0]) {
        markup(request->out,
               _("<p>There is nothing to run yet. Put a campaign and a procedure in <code>%s</code>.</p>"),
               request->floor->folder);
        return;
    }
    markup(request->out, "<form id=\"files\" class=\"column\">");
    layout_hidden(request, "station", request->floor->station);
    layout_select(request, _("Campaign"), "campaign", NULL, (const char *const *)files.campaigns->pdata);
    markup(request->out, "<label>%s<select name=\"procedure\">", _("Procedure"));
    bool has_workbook = false;
    for (char **path = (char **)files.procedures->pdata; *path; path++)
        has_workbook |= g_str_has_suffix(*path, ".xlsx");
    for (int others = 0; others <= 1; others++) {
        markup(request->out, "<optgroup label=\"%s\">", others ? _("Other tables") : _("Procedures"));
        for (char **path = (char **)files.procedures->pdata; *path; path++)
            if (looks_like_procedure(*path) != others)
                markup(request->out, "<option value=\"%s\">%s", *path, *path);
    }
    markup(request->out, "</select></label>");
    if (has_workbook)
        layout_input(request, _("Sheet, if it is a workbook with several"), "sheet", "text", false);
    markup(request->out, "<button>%s</button></form>", _("Continue"));
}

static void add_each(GPtrArray *arguments, const Request *request, const char *name)
{
    const char *value;
    for (size_t i = 0; (value = request_text_at(request, name, i)); i++)
        if (*value)
            child_add(arguments, "--%s=%s", name, value);
}

static void add_inputs(GPtrArray *arguments, const Request *request)
{
    for (void *at = json_object_iter(request->form); at; at = json_object_iter_next(request->form, at)) {
        const char *name = json_object_iter_key(at);
        if (g_str_has_prefix(name, INPUT_PREFIX) && *request_text(request, name))
            child_add(arguments, "--set=%s=%s", name + strlen(INPUT_PREFIX), request_text(request, name));
    }
}

/* NULL after a refusal. */
static GPtrArray *arguments_for(Request *request, const char *subcommand, bool with_choices)
{
    g_auto(Files) files = find_files();
    const char *campaign = request_text(request, "campaign"), *procedure = request_text(request, "procedure");
    if (!g_strv_contains((const char *const *)files.campaigns->pdata, campaign) ||
        !g_strv_contains((const char *const *)files.procedures->pdata, procedure)) {
        layout_refuse(request, STATUS_BAD, "Choose a campaign and a procedure from the floor's folder.");
        return NULL;
    }
    /* No tick must never mean all. */
    if (with_choices &&
        (!*request_text(request, "only") || (*request_text(request, "cases") && !*request_text(request, "case")))) {
        layout_refuse(request, STATUS_BAD, "Choose at least one satellite and, if there are cases, one case.");
        return NULL;
    }
    GPtrArray *arguments = child_arguments(subcommand);
    const char *sheet = g_str_has_suffix(procedure, ".xlsx") ? request_text(request, "sheet") : "";
    child_add(arguments, "%s", campaign);
    child_add(arguments, "%s%s%s", procedure, *sheet ? "#" : "", sheet);
    if (with_choices) {
        add_each(arguments, request, "only");
        add_inputs(arguments, request);
    }
    return arguments;
}

/* What `check` says; NULL after a refusal. */
static json_t *check(Request *request, bool with_choices)
{
    g_autoptr(GPtrArray) arguments = arguments_for(request, "check", with_choices);
    if (!arguments)
        return NULL;
    child_add(arguments, "--json");
    g_auto(ChildResult) result = child_call(request->floor, arguments);
    json_t *outline = result.status == EXIT_CLEAN ? json_loads(result.output, 0, NULL) : NULL;
    if (outline)
        json_object_set_new(outline, "warnings", json_string(result.errors));
    else
        layout_refuse(request, STATUS_BAD, "%s", result.errors);
    return outline;
}

static void write_ticks(Request *request, const char *title, const char *name, const json_t *list)
{
    if (!json_array_size(list))
        return;
    markup(request->out, "<fieldset><legend>%s</legend>", title);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *one = json_array_get(list, i);
        markup(request->out,
               "<label class=\"tick\"><input type=\"checkbox\" name=\"%s\" value=\"%s\" checked> %s <small>%s</small>"
               "</label>",
               name, message_text(one, "name"), message_text(one, "name"), message_text(one, "serial"));
    }
    if (json_array_size(list) > 1)
        markup(request->out, "<button type=\"button\" class=\"plain toggle\">%s</button>", _("All or none"));
    markup(request->out, "</fieldset>");
}

static void carry_form(Request *request, const char *title, const char *method)
{
    markup(request->out,
           "<p><b>%s</b> · %s <small>%s</small></p><form id=\"%s\" class=\"column\" method=\"%s\" "
           "action=\"/start\">",
           request_text(request, "procedure"), request_text(request, "campaign"), request->floor->station, title,
           method);
    const char *value;
    for (void *at = json_object_iter(request->form); at; at = json_object_iter_next(request->form, at))
        for (size_t i = 0; (value = request_text_at(request, json_object_iter_key(at), i)); i++)
            layout_hidden(request, json_object_iter_key(at), value);
}

static void write_choices(Request *request, const json_t *outline)
{
    const json_t *cases = json_object_get(outline, "cases"), *inputs = json_object_get(outline, "inputs");
    carry_form(request, "choices", "get");
    layout_hidden(request, "step", "check");
    if (json_array_size(cases))
        layout_hidden(request, "cases", words_integer(json_array_size(cases)).text);
    write_ticks(request, _("Satellites"), "only", json_object_get(outline, "satellites"));
    write_ticks(request, _("Cases"), "case", cases);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        markup(request->out, "<label>%s<input name=\"" INPUT_PREFIX "%s\" placeholder=\"%s\"></label>",
               message_text(input, "name"), message_text(input, "name"), message_text(input, "default"));
    }
    g_autoptr(Rows) phases = sql_query(request->sql, "SELECT DISTINCT phase FROM standings ORDER BY phase LIMIT 100");
    layout_suggest(request, _("Test phase, such as vibration"), "phase", phases);
    markup(request->out,
           "<label class=\"tick\"><input type=\"checkbox\" name=\"learn\"> %s</label><button>%s</button></form>",
           _("Send commands that have no criteria, and propose some"), _("Check the choices"));
}

static void write_choice(const Request *request, const char *title, const char *name)
{
    const char *value;
    for (size_t i = 0; (value = request_text_at(request, name, i)) && *value; i++)
        markup(request->out, i ? ", %s%s" : "<tr><th>%s<td>%s", i ? "" : title, value);
}

static void write_approval(Draft *out, const json_t *approval)
{
    bool hazardous = message_flag(approval, "hazardous");
    markup(out,
           "<p class=\"approval\"><b class=\"badge %s\">%s</b> <b>%s</b> <small>%s</small> <span>%s</span> <small>",
           hazardous ? "alarm" : "warning", hazardous ? _("hazardous") : _("no criteria"),
           message_text(approval, "command"), message_text(approval, "place"), message_text(approval, "description"));
    if (hazardous)
        markup(out, "%s ",
               message_flag(approval, "two_people") ? _("It needs a yes from two different accounts.")
                                                    : _("The run asks before it sends this command."));
    if (message_flag(approval, "in_cleanup"))
        markup(out, "%s", _("It is in the cleanup, so the question comes before the run starts."));
    markup(out, "</small></p>");
}

static void write_check(Request *request, const json_t *outline)
{
    Draft *out = request->out;
    carry_form(request, "start", "post");
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%d-%H%M%S-"), *secret = secret_new(NAME_SECRET_LENGTH);
    g_autofree char *name = g_strconcat(time, secret, NULL);
    layout_hidden(request, "name", name);
    markup(out, "<table>");
    write_choice(request, _("Satellites"), "only");
    write_choice(request, _("Cases"), "case");
    write_choice(request, _("Phase"), "phase");
    for (void *at = json_object_iter(request->form); at; at = json_object_iter_next(request->form, at))
        if (g_str_has_prefix(json_object_iter_key(at), INPUT_PREFIX))
            write_choice(request, json_object_iter_key(at) + strlen(INPUT_PREFIX), json_object_iter_key(at));
    markup(out, "</table><p><b class=\"badge pass\">✓ %s</b> %s</p>", _("checked"),
           _("No faults in the campaign or the procedure."));
    g_auto(GStrv) warnings = g_strsplit(message_text(outline, "warnings"), "\n", -1);
    for (char **line = warnings; *line; line++)
        markup(out, "<p><b class=\"badge warning\">%s</b> %s</p>", _("warning"), *line);
    const json_t *approvals = json_object_get(outline, "approvals");
    for (size_t i = 0; i < json_array_size(approvals); i++)
        write_approval(out, json_array_get(approvals, i));
    if (*request_text(request, "learn"))
        markup(out, "<p>%s</p>", _("Commands that have no criteria will be sent, to learn some."));
    markup(out, "<button>%s</button></form>", _("Start the run"));
}

void show_start(Request *request)
{
    bool has_choices = *request_text(request, "step");
    layout_begin(request, _("Start a run"));
    if (!*request_text(request, "campaign")) {
        write_files(request);
        return;
    }
    g_autoptr(json_t) outline = check(request, has_choices);
    if (outline)
        (has_choices ? write_check : write_choices)(request, outline);
}

static bool log_start(Request *request, const char *action, const char *folder, const char *detail)
{
    sql_begin(request->sql);
    floor_log(request->floor, request->sql, request->visitor.name, action, folder, detail);
    return layout_commit(request);
}

/* Only while it has no record, so that the same form can be sent again once the fault is mended. */
static void remove_unused(const char *folder)
{
    g_autofree char *record = g_build_filename(folder, RECORD_FILE, NULL);
    g_autofree char *log = g_build_filename(folder, CHILD_LOG, NULL);
    g_autofree char *review = g_build_filename(folder, REVIEW_FILE, NULL);
    if (g_file_test(record, G_FILE_TEST_EXISTS))
        return;
    g_remove(log);
    g_remove(review);
    g_rmdir(folder);
}

static void launch(Request *request, GPtrArray *arguments, const char *folder, bool resumes)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 2; i < arguments->len; i++)
        g_string_append_printf(words, "%s%s", words->len ? " " : "", (const char *)arguments->pdata[i]);
    if (!log_start(request, resumes ? "resume" : "start", folder, words->str))
        return;
    child_add(arguments, "--attended");
    child_add(arguments, resumes ? "%s" : "--out=%s", folder);
    g_autoptr(GError) error = NULL;
    if (!(resumes ||
          review_add(folder, &(ReviewEntry){REVIEW_START, request->visitor.name, .at = floor_utc()}, &error)) ||
        !child_start_run(request->floor, arguments, folder, &error)) {
        /* Without the reason, which is in the browser's language. */
        if (log_start(request, "refused", folder, ""))
            layout_refuse(request, STATUS_CONFLICT, "%s", error->message);
        return;
    }

    copier_copy(request->floor, request->sql, folder, NULL);
    g_autoptr(Record) record = record_open_unchecked(folder, NULL);
    request_redirect(request, record ? "/runs/%s/" : "/%s", record ? record_facts(record)->id : "");
}

void do_start(Request *request)
{
    g_autoptr(GPtrArray) arguments = arguments_for(request, "run", true);
    if (!arguments)
        return;
    const char *name = request_text(request, "name");
    if (!g_regex_match_simple("\\A[A-Za-z0-9][A-Za-z0-9_-]{0,99}\\z", name, 0, 0)) {
        layout_refuse(request, STATUS_BAD, "A run's name has up to 100 letters, digits, - and _.");
        return;
    }
    /* The form names the folder, so that sending it twice starts one run. */
    g_autofree char *folder = g_build_filename(RUNS_FOLDER, name, NULL);
    if (!folder_make(RUNS_FOLDER, NULL) || g_mkdir(folder, 0777) != 0) {
        if (errno == EEXIST)
            layout_refuse(request, STATUS_CONFLICT, "The run %s was started before. Look for it on the floor.", name);
        else
            layout_refuse(request, STATUS_CONFLICT, "The folder %s cannot be made: %s", folder, g_strerror(errno));
        return;
    }
    if (sql_integer(request_text(request, "cases")) != (int64_t)json_array_size(json_object_get(request->form, "case")))
        add_each(arguments, request, "case");
    add_each(arguments, request, "phase");
    if (*request_text(request, "learn"))
        child_add(arguments, "--learn");
    launch(request, arguments, folder, false);
    if (request->status != STATUS_SEE_OTHER)
        remove_unused(folder);
}

void do_resume(Request *request)
{
    const char *folder = request->run[RUN_FOLDER];
    if (record_is_being_written(folder)) {
        layout_refuse(request, STATUS_CONFLICT, "The run is already going on.");
        return;
    }
    g_autoptr(GPtrArray) arguments = child_arguments("resume");
    add_each(arguments, request, "inputs");
    if (*request_text(request, "cleanup"))
        child_add(arguments, "--cleanup");
    launch(request, arguments, folder, true);
}
