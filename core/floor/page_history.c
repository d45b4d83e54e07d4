#include "floor/layout.h"
#include "floor/pages.h"
#include "history/history_page.h"

enum { UNITS_ON_A_PAGE = 50, COLUMNS_ON_A_PAGE = 12, FIGURES_ON_A_PAGE = 12, MOST_VALUES = 200 };

static HistoryPage begin(Request *request, const char *title, int64_t most)
{
    layout_begin(request, title);
    static const char *const PARTS[][2] = {{"/history", N_("Units")},
                                           {"/history/requirements", N_("Requirements")},
                                           {"/history/measurements", N_("Measurements")}};
    markup(request->out, "<nav>");
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++)
        markup(request->out, "<a href=\"%s\" aria-current=\"%s\">%s</a>", PARTS[i][0],
               g_str_equal(request->path, PARTS[i][0]) ? "page" : "false", _(PARTS[i][1]));
    markup(request->out, "</nav>");
    return (HistoryPage){request->sql,
                         request->out,
                         .serial = request_text(request, "serial"),
                         .text = request_text(request, "text"),
                         .skip = layout_skipped(request, most),
                         .most = most,
                         .most_values = MOST_VALUES};
}

static void ask_for_serial(Request *request)
{
    g_autoptr(Rows) serials = sql_query(request->sql, "SELECT serial FROM satellites ORDER BY started DESC LIMIT 2000");
    layout_suggest(request, _("Serial"), "serial", serials);
    markup(request->out, "<button>%s</button></form>", _("Search"));
}

void show_history(Request *request)
{
    HistoryPage page = begin(request, _("History"), UNITS_ON_A_PAGE);
    markup(request->out, "<form id=\"search\" action=\"/history/unit\">");
    ask_for_serial(request);
    if (!page.skip) {
        history_yield(&page);
        history_failures(&page);
    }
    history_units(&page);
    layout_pager(request, page.more);
}

void show_unit(Request *request)
{
    const char *serial = request_text(request, "serial");
    HistoryPage page = begin(request, *serial ? serial : _("History"), FIGURES_ON_A_PAGE);
    if (!page.skip) {
        history_units(&page);
        history_requirements(&page);
    }
    history_measurements(&page);
    layout_pager(request, page.more);
}

void show_measurements(Request *request)
{
    HistoryPage page = begin(request, _("History"), FIGURES_ON_A_PAGE);
    markup(request->out, "<form id=\"search\">");
    layout_input(request, _("Parameter, step or procedure"), "text", "search", false);
    ask_for_serial(request);
    history_measurements(&page);
    layout_pager(request, page.more);
}

void show_requirements(Request *request)
{
    HistoryPage page = begin(request, _("History"), COLUMNS_ON_A_PAGE);
    history_requirements(&page);
    layout_pager(request, page.more);
}
