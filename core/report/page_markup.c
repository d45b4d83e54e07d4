#include "report/page_markup.h"

#include "report/format.h"

extern const char REPORT_STYLE[];

void page_head(Draft *out, const char *title)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang=\"%s\"><head><meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<title>%s</title>\n<style>\n",
           language_tag(language_now()), title);
    g_string_append(draft_text(out), REPORT_STYLE);
    markup(out, "</style></head>\n<body>\n");
}

const char *page_sign(Mark mark)
{
    static const char *const SIGNS[MARK_COUNT] = {
        [VERDICT_PASS] = "✓",  [VERDICT_UNPROVEN] = "?", [VERDICT_UNJUDGED] = "○", [VERDICT_FAIL] = "✕",
        [VERDICT_ERROR] = "!", [VERDICT_NOT_RUN] = "–",  [VERDICT_SKIPPED] = "»",  [MARK_ALARM] = "▲",
        [MARK_WARNING] = "△",  [MARK_ODD] = "◆",         [MARK_RETRIED] = "↻",
    };
    return SIGNS[mark];
}

void page_badge(Draft *out, Mark mark)
{
    markup(out, "<b class=\"badge %s\">%s %s</b>", mark_name(mark), page_sign(mark), words_mark(mark));
}

void page_count_badge(Draft *out, Mark mark, int64_t count)
{
    if (count)
        markup(out, " <b class=\"badge %s\">%s %s</b>", mark_name(mark), words_count(count).text, words_mark(mark));
}

void page_table(Draft *out, const char *style, const char *headings)
{
    g_auto(GStrv) list = g_strsplit(headings, "|", -1);
    markup(out, "<table class=\"%s\"><thead><tr>", style);
    for (char **heading = list; *heading; heading++)
        markup(out, **heading == '>' ? "<th class=\"n\">%s" : "<th>%s", *heading + (**heading == '>'));
    markup(out, "</thead>\n");
}

void page_unprinted(Draft *out, int64_t count, const char *counted)
{
    if (count > 0)
        markup(out, "<p class=\"rest paper\">%s</p>\n",
               phrase_format(_("Not printed: %s, which the page shows on a screen."), counted).text);
}
