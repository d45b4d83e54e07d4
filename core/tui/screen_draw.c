#include "tui/screen_private.h"

#include "control/keywords.h"
#include "link/clock.h"

enum { FEWEST_LINES_FOR_DETAIL = 12 };
#define SILENCE (3 * NANOS_PER_SECOND)

static char *item_line(const char *word, const char *age, const char *text)
{
    g_autofree char *first = view_pad(word, 8, false), *second = view_pad(age, 6, true);
    return g_strjoin(" ", first, second, text, NULL);
}

static char *action_text(const json_t *action, const char *age)
{
    const char *subject = message_text(action, "subject"), *step = message_text(action, "step"),
               *reason = message_text(action, "reason"), *whom = message_text(action, "whom");
    g_autofree char *what = *subject ? g_strdup_printf(_("%s for %s"), subject, whom) : g_strdup(whom);
    g_autofree char *where = *step ? g_strdup_printf(_("%s at %s"), what, step) : g_strdup(what);
    g_autofree char *done = g_strdup_printf(_("%s, by %s"), where, message_text(action, "user"));
    g_autofree char *text = g_strconcat(done, *reason ? ": " : "", reason, NULL);
    return item_line(keyword_words(message_text(action, "what")), age, text);
}

static char *item_text(const Screen *screen, const Item *item, Tone *tone)
{
    const json_t *json = item->json;
    g_autofree char *age = view_span(message_number(screen->view, "now") - message_number(json, "at"));
    if (item->kind == ITEM_ACTION) {
        *tone = TONE_PLAIN;
        return action_text(json, age);
    }
    const char *course = message_text(json, "course");
    const char *word = _("QUESTION"), *subject = message_text(json, "step"), *text = message_text(json, "text");
    const char *remark = "";
    *tone = TONE_ASKING;
    if (item->kind == ITEM_FAILURE) {
        word = keyword_words(message_text(json, "verdict"));
        text = message_text(json, "reason");
        const char *later = message_text(json, "later");
        remark = !*later ? "" : g_str_equal(later, "pass") ? _(" (passed later)") : _(" (tried again)");
        *tone = *later ? TONE_QUIET : TONE_TROUBLE;
    } else if (item->kind == ITEM_ALARM) {
        bool red = g_str_equal(message_text(json, "level"), "alarm"), seen = message_flag(json, "acknowledged");
        word = seen ? keyword_words(message_text(json, "level")) : red ? _("ALARM") : _("WARNING");
        remark = seen ? _(" (acknowledged)") : message_flag(json, "active") ? "" : _(" (cleared)");
        subject = message_text(json, "title");
        *tone = seen ? TONE_QUIET : red ? TONE_TROUBLE : TONE_WARNING;
    }
    g_autofree char *rest = g_strdup_printf("%s%s%s%s: %s%s%s", view_whose(json), remark, *subject ? " " : "", subject,
                                            text, *course ? ". " : "", course);
    return item_line(word, age, rest);
}

static void put_lines(int first, const GPtrArray *lines, Tone tone)
{
    for (guint i = 0; i < lines->len; i++)
        window_put(first + (int)i, tone, false, lines->pdata[i]);
}

/* Returns its first line. */
static int put_above(int end, const char *text, Tone tone)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    view_wrap(lines, text, window_width());
    put_lines(end - (int)lines->len, lines, tone);
    return end - (int)lines->len;
}

static char *ending(const Screen *screen)
{
    const json_t *run = json_object_get(screen->view, "run");
    const char *why = message_text(run, "why");
    if (!view_is_over(screen->view))
        return g_strdup(
            _("The connection is lost: the run was killed, or this console fell behind. Press q to leave."));
    const json_t *outcome = json_object_get(run, "outcome");
    const char *report = message_text(outcome, "report");
    GString *text = g_string_new(NULL);
    if (json_is_object(outcome))
        g_string_printf(text, _("The run is over. %s: %s."), message_text(outcome, "headline"),
                        message_text(outcome, "counts"));
    else
        g_string_assign(text, _("The run is over. Its outcome is not known: see 'satrun report'."));
    if (*why)
        g_string_append_printf(g_string_append_c(text, ' '), _("Stopped: %s"), why);
    if (*report)
        g_string_append_printf(g_string_append_c(text, '\n'), _("Report: %s"), report);
    g_string_append_printf(text, "\n%s", _("Press q to leave."));
    return g_string_free(text, FALSE);
}

/* Returns its first line. */
static int draw_foot(Screen *screen)
{
    size_t width = window_width();
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    Tone tone = TONE_ASKING;
    if (!screen->connected) {
        g_autofree char *text = ending(screen);
        view_wrap(lines, text, width);
    } else if (screen_is_waiting(screen)) {
        view_wrap(lines, "...", width);
    } else if (screen->prompt) {
        g_ptr_array_extend_and_steal(lines, prompt_lines(screen->prompt, width, MAX(window_height() - 1, 1)));
        char *typed = g_ptr_array_steal_index(lines, lines->len - 1);
        g_ptr_array_add(lines, g_strconcat(typed, "_", NULL));
        g_free(typed);
        g_ptr_array_insert(lines, 0, g_strdup(_("-- Esc goes back --")));
    } else {
        tone = TONE_QUIET;
        view_wrap(lines, _("p pause  s step  c continue  x abort  a acknowledge  (capitals: all satellites)"), width);
        view_wrap(lines, _("Enter answer  Tab other list  arrows move  q leave (the run goes on)"), width);
    }
    int first = window_height() - (int)lines->len;
    put_lines(first, lines, tone);
    if (screen->notice)
        first = put_above(first, screen->notice, TONE_WARNING);
    if (screen->connected && !view_is_over(screen->view) && clock_now() - screen->heard > SILENCE) {
        g_autofree char *age = view_span(clock_now() - screen->heard);
        g_autofree char *text = g_strdup_printf(_("No news from the run for %s: this screen is out of date."), age);
        first = put_above(first, text, TONE_TROUBLE);
    }
    return first;
}

/* The selected item in full, if one line cuts it. Returns the first line. */
static int draw_detail(const Screen *screen, int end)
{
    if (!screen->in_items || screen->prompt)
        return end;
    Tone tone;
    g_autofree char *text = item_text(screen, screen_selected_item(screen), &tone);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    view_wrap(lines, text, window_width());
    if (lines->len < 2 || end < FEWEST_LINES_FOR_DETAIL)
        return end;
    int most = end - FEWEST_LINES_FOR_DETAIL / 2;
    if ((int)lines->len > most) {
        g_ptr_array_set_size(lines, most - 1);
        g_ptr_array_add(lines, g_strdup(_("(Enlarge the window to read on.)")));
    }
    put_lines(end - (int)lines->len, lines, TONE_PLAIN);
    return end - (int)lines->len;
}

static char *place_in_list(const Scroll *list, size_t count)
{
    if ((size_t)list->shown == count)
        return g_strdup("");
    return g_strdup_printf(_("[%d-%d of %zu]  "), list->first + 1, list->first + list->shown, count);
}

static void draw_items(Screen *screen, int first, int lines)
{
    Scroll *list = &screen->item_list;
    scroll_fit(list, (int)screen->items->len, lines - 1);
    g_autofree char *place = place_in_list(list, screen->items->len);
    g_autofree char *heading = g_strconcat(place, _("QUESTIONS, ALARMS, FAILURES AND ACTIONS"), NULL);
    window_put(first, TONE_QUIET, false, heading);
    for (int i = list->first; i < list->first + list->shown; i++) {
        Tone tone;
        g_autofree char *text = item_text(screen, &g_array_index(screen->items, Item, i), &tone);
        window_put(++first, tone, screen->in_items && i == list->selected, g_strdelimit(text, "\r\n", ' '));
    }
}

static void draw_satellites(Screen *screen, int lines)
{
    const json_t *satellites = view_satellites(screen->view);
    Scroll *list = &screen->satellite_list;
    scroll_fit(list, (int)json_array_size(satellites), lines);
    Tone tone;
    g_autofree char *totals = view_totals(screen->view, &tone);
    g_autofree char *place = place_in_list(list, json_array_size(satellites));
    g_autofree char *head =
        g_strdup_printf("%s%s  %s", place, totals, message_text(json_object_get(screen->view, "run"), "title"));
    window_put(0, tone, true, head);

    ViewTable table = view_table(screen->view, window_width());
    g_autofree char *headings = view_row(&table, NULL);
    if (lines >= 0)
        window_put(1, TONE_QUIET, false, headings);
    for (int i = list->first; i < list->first + list->shown; i++) {
        const json_t *satellite = json_array_get(satellites, i);
        g_autofree char *row = view_row(&table, satellite);
        window_put(2 + i - list->first, view_satellite_tone(satellite), !screen->in_items && i == list->selected, row);
    }
}

void screen_draw(Screen *screen)
{
    if (screen_is_waiting(screen) && clock_now() >= prompt_due(screen->prompt)) {
        window_discard_keys();
        prompt_show(screen->prompt);
    }
    window_erase();
    int end = draw_detail(screen, draw_foot(screen));
    int room = end - 2, satellites = (int)json_array_size(view_satellites(screen->view));
    int wanted = screen->items->len ? (int)screen->items->len + 1 : 0;
    int item_lines = MIN(wanted, MAX(room - satellites - 1, screen->in_items ? room / 2 : room / 3));
    if (item_lines < 2)
        item_lines = 0;
    if (end > 0)
        draw_satellites(screen, room - item_lines);
    if (item_lines)
        draw_items(screen, MIN(end - item_lines, 3 + satellites), item_lines);
    window_show();
}
