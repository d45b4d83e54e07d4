/* The markup that the sections of the page share. */
#include "report/page_sections.h"

const char *page_sign(Mark mark)
{
    static const char *const SIGNS[MARK_COUNT] = {
        [VERDICT_PASS] = "✓",  [VERDICT_UNPROVEN] = "?", [VERDICT_UNJUDGED] = "○", [VERDICT_FAIL] = "✕",
        [VERDICT_ERROR] = "!", [VERDICT_NOT_RUN] = "–",  [VERDICT_SKIPPED] = "»",  [MARK_ALARM] = "▲",
        [MARK_WARNING] = "△",  [MARK_ODD] = "◆",
    };
    return SIGNS[mark];
}

const char *page_word(Mark mark)
{
    return mark < VERDICT_COUNT ? words_verdict(mark) : mark_name(mark);
}

void page_badge(Draft *out, Mark mark)
{
    markup(out, "<b class=\"badge %s\">%s %s</b>", mark_name(mark), page_sign(mark), page_word(mark));
}

void page_table(Draft *out, const char *style, const char *headings)
{
    g_auto(GStrv) list = g_strsplit(headings, "|", -1);
    markup(out, "<table class=\"%s\"><thead><tr>", style);
    for (char **heading = list; *heading; heading++)
        markup(out, **heading == '>' ? "<th class=\"n\">%s" : "<th>%s", *heading + (**heading == '>'));
    markup(out, "</thead>\n");
}
