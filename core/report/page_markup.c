/* The markup that the sections of the page share. */
#include "report/page_sections.h"

#include <string.h>

const char *page_sign(const char *kind)
{
    static const char *const SIGNS[][2] = {
        {"pass", "✓"},    {"unproven", "?"}, {"unjudged", "○"}, {"fail", "✕"},    {"error", "!"},
        {"not_run", "–"}, {"skipped", "»"},  {"alarm", "▲"},    {"warning", "△"}, {"odd", "◆"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS); i++) {
        if (strcmp(kind, SIGNS[i][0]) == 0)
            return SIGNS[i][1];
    }
    return "";
}

void page_badge(Draft *out, const char *kind)
{
    int verdict = term_find(VERDICT_NAMES, kind);
    markup(out, "<b class=\"badge %s\">%s %s</b>", kind, page_sign(kind), verdict < 0 ? kind : words_verdict(verdict));
}

void page_table(Draft *out, const char *style, const char *headings)
{
    g_auto(GStrv) list = g_strsplit(headings, "|", -1);
    markup(out, "<table class=\"%s\"><thead><tr>", style);
    for (char **heading = list; *heading; heading++)
        markup(out, **heading == '>' ? "<th class=\"n\">%s" : "<th>%s", *heading + (**heading == '>'));
    markup(out, "</thead>\n");
}
