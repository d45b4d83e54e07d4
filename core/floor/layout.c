#include "floor/layout.h"

#include "history/history_page.h"
#include "report/format.h"

enum { MOST_PAGES = 1000000 };

static void write_menu(const Request *request)
{
    static const struct {
        const char *path, *title;
        Role role;
    } LINKS[] = {{"/", N_("Floor"), ROLE_VIEWER},    {"/start", N_("Start"), ROLE_OPERATOR},
                 {"/runs", N_("Runs"), ROLE_VIEWER}, {"/history", N_("History"), ROLE_VIEWER},
                 {"/log", N_("Log"), ROLE_VIEWER},   {"/accounts", N_("Accounts"), ROLE_LEAD}};
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++) {
        bool here = i ? g_str_has_prefix(request->path, LINKS[i].path) : g_str_equal(request->path, "/");
        if (request->visitor.role >= LINKS[i].role)
            markup(request->out, here ? "<a href=\"%s\" aria-current=\"page\">%s</a>" : "<a href=\"%s\">%s</a>",
                   LINKS[i].path, _(LINKS[i].title));
    }
    markup(request->out,
           "<form id=\"who\" method=\"post\" action=\"/sign-out\"><a href=\"/account\">%s</a> <small>(%s)</small> "
           "<button class=\"plain\">%s</button></form>",
           request->visitor.name, history_word(ROLE_NAMES[request->visitor.role]), _("Sign out"));
}

void layout_begin(Request *request, const char *title)
{
    g_string_truncate(draft_text(request->out), 0);
    markup(request->out,
           "<!DOCTYPE html><html lang=\"%s\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
           "content=\"width=device-width, initial-scale=1\"><title>%s · satrun</title><link rel=\"icon\" "
           "href=\"/icon.svg\"><link rel=\"stylesheet\" href=\"/floor.css\"><script type=\"module\" "
           "src=\"/floor.js\"></script><body><div id=\"menu\" role=\"navigation\"><b>satrun</b>",
           language_tag(language_now()), title);
    if (request->visitor.role != ROLE_CLOSED)
        write_menu(request);
    markup(request->out, "</div><main><h1>%s</h1>\n", title);
    if (request->floor->options.demo)
        markup(request->out, "<p class=\"note\">%s</p>",
               _("This is a demo: its satellites and its history are simulated."));
}

void layout_lines(Draft *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        markup(out, line == lines ? "%s" : "<br>%s", *line);
}

void layout_refuse(Request *request, int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *why = g_strdup_vprintf(_(format), values);
    va_end(values);
    request->status = status;
    request->content = CONTENT_PAGE;
    g_clear_pointer(&request->location, g_free);
    layout_begin(request, request->is_post ? _("That did not work") : _("This cannot be shown"));
    markup(request->out, "<p class=\"notice\" role=\"alert\">");
    layout_lines(request->out, why);
    markup(request->out, "</p><p><button id=\"back\" class=\"plain\">%s</button></p>", _("Go back"));
}

bool layout_commit(Request *request)
{
    g_autoptr(GError) error = NULL;
    if (!sql_commit(request->sql, &error))
        layout_refuse(request, STATUS_UNAVAILABLE, "%s", error->message);
    return !error;
}

void layout_input(Request *request, const char *label, const char *name, const char *type, bool required)
{
    bool secret = g_str_has_suffix(type, "password");
    markup(request->out, "<label>%s<input name=\"%s\" type=\"%s\" autocomplete=\"%s\" value=\"%s\"%s></label>", label,
           name, secret ? "password" : type, secret ? type : "on", secret ? "" : request_text(request, name),
           required ? " required" : "");
}

void layout_suggest(Request *request, const char *label, const char *name, const Rows *suggestions)
{
    markup(request->out,
           "<label>%s<input name=\"%s\" value=\"%s\" list=\"known-%s\"></label><datalist id=\"known-%s\">", label, name,
           request_text(request, name), name, name);
    for (size_t i = 0; i < suggestions->count; i++)
        markup(request->out, "<option value=\"%s\">", rows_at(suggestions, i)[0]);
    markup(request->out, "</datalist>");
}

void layout_select(Request *request, const char *label, const char *name, const char *blank, const char *const *choices)
{
    markup(request->out, "<label>%s<select name=\"%s\">", label, name);
    if (blank)
        markup(request->out, "<option value=\"\">%s", blank);
    for (; *choices; choices++)
        markup(request->out, "<option value=\"%s\"%s>%s", *choices,
               g_str_equal(*choices, request_text(request, name)) ? " selected" : "", history_word(*choices));
    markup(request->out, "</select></label>");
}

void layout_hidden(Request *request, const char *name, const char *value)
{
    markup(request->out, "<input type=\"hidden\" name=\"%s\" value=\"%s\">", name, value);
}

int64_t layout_skipped(const Request *request, int64_t rows_on_a_page)
{
    int64_t page = sql_integer(request_text(request, "page"));
    return (CLAMP(page, 1, MOST_PAGES) - 1) * rows_on_a_page;
}

void layout_pager(Request *request, bool has_more)
{
    int page = (int)layout_skipped(request, 1) + 1;
    if (page == 1 && !has_more)
        return;
    markup(request->out, "<form class=\"pager\">");
    for (void *at = json_object_iter(request->form); at; at = json_object_iter_next(request->form, at))
        if (!g_str_equal(json_object_iter_key(at), "page"))
            layout_hidden(request, json_object_iter_key(at), request_text(request, json_object_iter_key(at)));
    markup(
        request->out,
        "<button name=\"page\" value=\"%d\"%s>%s</button> %s <button name=\"page\" value=\"%d\"%s>%s</button></form>",
        page - 1, page > 1 ? "" : " disabled", _("Previous"), phrase_format(_("Page %d"), page).text, page + 1,
        has_more ? "" : " disabled", _("Next"));
}

Words layout_time(Nanos at)
{
    Words time = words_time(at);
    time.text[sizeof "2027-01-31 14:05:09" - 1] = '\0';
    return time;
}
