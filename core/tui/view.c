#include "tui/view.h"

#include "codec/words.h"
#include "control/keywords.h"
#include "event/terms.h"
#include "input/text.h"

void view_merge(json_t *view, json_t *message)
{
    const char *type = message_text(message, "type");
    if (!g_str_equal(type, "snapshot") && !g_str_equal(type, "update"))
        return;
    json_t *known = json_object_get(view, "satellites"), *changed = json_object_get(message, "satellites");
    g_autoptr(json_t) satellites = known ? json_incref(known) : json_copy(changed);
    for (size_t i = 0; i < json_array_size(changed); i++) {
        json_t *satellite = json_array_get(changed, i);
        json_array_set(satellites, json_integer_value(json_object_get(satellite, "index")), satellite);
    }
    json_object_update(view, message);
    json_object_set(view, "satellites", satellites);
}

const json_t *view_satellites(const json_t *view)
{
    return json_object_get(view, "satellites");
}

const json_t *view_questions(const json_t *view)
{
    return json_object_get(view, "questions");
}

const json_t *view_alarms(const json_t *view)
{
    return json_object_get(json_object_get(view, "alarms"), "list");
}

const json_t *view_failures(const json_t *view)
{
    return json_object_get(view, "failures");
}

const json_t *view_actions(const json_t *view)
{
    return json_object_get(view, "actions");
}

bool view_is_over(const json_t *view)
{
    const json_t *run = json_object_get(view, "run");
    return run && !g_str_equal(message_text(run, "state"), "running");
}

static int64_t count_of(const json_t *satellite, const char *verdict)
{
    return message_number(json_object_get(satellite, "counts"), verdict);
}

static int64_t failures_of(const json_t *satellite)
{
    return count_of(satellite, "fail") + count_of(satellite, "error");
}

Tone view_satellite_tone(const json_t *satellite)
{
    const char *state = message_text(satellite, "state");
    if (g_str_equal(state, "asking"))
        return TONE_ASKING;
    if (failures_of(satellite) || g_str_equal(state, ENDING_NAMES[ENDING_UNSAFE]))
        return TONE_TROUBLE;
    if (g_str_equal(state, "paused") || g_str_equal(state, "stopped") || count_of(satellite, "skipped"))
        return TONE_WARNING;
    return message_flag(satellite, "finished") ? TONE_GOOD : TONE_PLAIN;
}

/* A line that is drawn again and again must stay short, and should not flicker. */
static Nanos shown_unit(Nanos span)
{
    if (span < 10 * NANOS_PER_SECOND)
        return NANOS_PER_SECOND / 10;
    if (span < 600 * NANOS_PER_SECOND)
        return NANOS_PER_SECOND;
    if (span < 36000 * NANOS_PER_SECOND)
        return 60 * NANOS_PER_SECOND;
    return 3600 * NANOS_PER_SECOND;
}

char *view_span(Nanos span)
{
    Nanos unit = shown_unit(span);
    return g_strdup(words_span(MAX(span, 0) / unit * unit).text);
}

static char *id_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    return g_strdup(message_text(satellite, "id"));
}

static char *state_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    /* What is awaited must survive the narrow column. */
    static const char *const SHORT[ACTIVITY_COUNT] = {[ACTIVITY_AWAITING_TELEMETRY] = N_("telemetry?"),
                                                      [ACTIVITY_AWAITING_LOCK] = N_("lock?"),
                                                      [ACTIVITY_AWAITING_SYNC] = N_("sync?")};
    const char *state = message_text(satellite, "state");
    const char *pending = message_text(satellite, "pending");
    if (*pending && !g_str_equal(state, "asking"))
        return g_strdup(g_str_equal(pending, "pause") ? _("pausing") : _("aborting"));
    int activity = term_find(ACTIVITY_NAMES, state);
    return g_strdup(activity >= 0 && SHORT[activity] ? _(SHORT[activity]) : keyword_words(state));
}

static char *step_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    return g_strdup(message_flag(satellite, "equipment") ? _("(equipment)") : message_text(satellite, "step"));
}

static int percent_done(const json_t *satellite)
{
    double share = json_number_value(json_object_get(satellite, "progress"));
    return (int)(100 * CLAMP(share, 0, 1));
}

static char *bar_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    int tenths = percent_done(satellite) / 10;
    return g_strdup_printf("%.*s%.*s", tenths, "##########", 10 - tenths, "..........");
}

static char *done_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    return g_strdup_printf("%d%%", percent_done(satellite));
}

static char *left_cell(Nanos now, const json_t *satellite)
{
    Nanos until = message_number(satellite, "until");
    return until ? view_span(until - now) : g_strdup("");
}

static char *age_cell(Nanos now, const json_t *satellite)
{
    Nanos heard = message_number(satellite, "heard");
    return message_flag(satellite, "finished") ? g_strdup("")
           : heard                             ? view_span(now - heard)
                                               : g_strdup(keyword_words("none"));
}

static char *count_cell(int64_t count)
{
    return count < 100000 ? g_strdup_printf("%d", (int)count) : g_strdup_printf("%" G_GINT64_FORMAT "k", count / 1000);
}

static char *passed_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    return count_cell(count_of(satellite, "pass"));
}

static char *failed_cell(G_GNUC_UNUSED Nanos now, const json_t *satellite)
{
    return count_cell(failures_of(satellite));
}

enum { WIDTH_OF_IDS = 0, WIDTH_LEFT_OVER = 1000, WIDEST_STEP = 60 };

typedef struct {
    const char *heading;
    char *(*make)(Nanos now, const json_t *satellite);
    size_t width;
    size_t needs; /* cells of the window beside the ids */
    bool number;
    bool of_procedure; /* so equipment has nothing in it */
} TableColumn;

static const TableColumn COLUMNS[] = {
    {N_("SATELLITE"), id_cell, WIDTH_OF_IDS, 0, false, false},
    {N_("STATE"), state_cell, 10, 22, false, false},
    {N_("STEP"), step_cell, WIDTH_LEFT_OVER, 34, false, false},
    {N_("PROGRESS"), bar_cell, 10, 88, false, true},
    {N_("DONE"), done_cell, 4, 0, true, true},
    {N_("LEFT"), left_cell, 10, 58, true, true},
    {N_("TM AGE"), age_cell, 10, 69, true, false},
    {N_("PASS"), passed_cell, 5, 46, true, true},
    {N_("FAIL"), failed_cell, 5, 0, true, true},
};

ViewTable view_table(const json_t *view, size_t width)
{
    size_t widest = text_width(_(COLUMNS[0].heading));
    for (size_t i = 0; i < json_array_size(view_satellites(view)); i++) {
        g_autofree char *id = text_safe(message_text(json_array_get(view_satellites(view), i), "id"));
        widest = MAX(widest, text_width(id));
    }
    return (ViewTable){width, MIN(widest, width / 3), message_number(view, "now")};
}

static size_t width_of(const TableColumn *column)
{
    return MAX(column->width, text_width(_(column->heading)));
}

char *view_pad(const char *text, size_t width, bool before)
{
    int missing = (int)(width - MIN(text_width(text), width));
    return g_strdup_printf("%*s%s%*s", before ? missing : 0, "", text, before ? 0 : missing, "");
}

static size_t left_over(const ViewTable *table)
{
    size_t room = table->width - table->id_width, left = room - 1;
    for (const TableColumn *column = COLUMNS + 1; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++)
        if (column->needs <= room && column->width != WIDTH_LEFT_OVER)
            left -= width_of(column) + 1;
    return MIN(left, WIDEST_STEP);
}

char *view_row(const ViewTable *table, const json_t *satellite)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (const TableColumn *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++) {
        if (column->needs > table->width - table->id_width)
            continue;
        size_t width = column->width == WIDTH_OF_IDS      ? table->id_width
                       : column->width == WIDTH_LEFT_OVER ? left_over(table)
                                                          : width_of(column);
        bool blank = column->of_procedure && message_flag(satellite, "equipment");
        g_autofree char *text =
            satellite && !blank ? column->make(table->now, satellite) : g_strdup(blank ? "" : _(column->heading));
        g_autofree char *cell = column->number ? view_pad(text, width, true) : text_fit(text, width);
        g_string_append_printf(row, "%s%s", column == COLUMNS ? "" : " ", cell);
    }
    return text_fit(row->str, table->width);
}

char *view_totals(const json_t *view, Tone *tone)
{
    const json_t *satellites = view_satellites(view);
    int64_t passed = 0, failed = 0, unproven = 0, running = 0, tested = 0;
    for (size_t i = 0; i < json_array_size(satellites); i++) {
        const json_t *satellite = json_array_get(satellites, i);
        if (message_flag(satellite, "equipment"))
            continue;
        tested++;
        running += !message_flag(satellite, "finished");
        passed += count_of(satellite, "pass");
        unproven += count_of(satellite, "unproven");
        failed += failures_of(satellite);
    }
    int64_t alarms = json_integer_value(json_object_get(json_object_get(view, "alarms"), "unacknowledged"));
    GString *out = g_string_new(NULL);
    g_string_printf(out, _("%d of %d running"), (int)running, (int)tested);
    size_t questions = json_array_size(view_questions(view));
    if (questions)
        g_string_append_printf(out, translate_counted(", %zu question", ", %zu questions", questions), questions);
    if (alarms)
        g_string_append_printf(out, translate_counted(", %lld new alarm", ", %lld new alarms", alarms),
                               (long long)alarms);
    if (failed)
        g_string_append_printf(out, _(", %lld failed"), (long long)failed);
    if (unproven)
        g_string_append_printf(out, _(", %lld unproven"), (long long)unproven);
    if (passed)
        g_string_append_printf(out, _(", %lld passed"), (long long)passed);
    *tone = failed || alarms ? TONE_TROUBLE : TONE_PLAIN;
    return g_string_free(out, FALSE);
}

const char *view_whose(const json_t *item)
{
    const char *id = message_text(item, "satellite");
    return *id ? id : _("Run");
}

static void wrap_line(GPtrArray *lines, const char *text, size_t width)
{
    g_autofree char *safe = text_safe(text);
    const char *start = safe;
    do {
        const char *end = start, *space = NULL;
        for (size_t used = 0; *end; end = g_utf8_next_char(end)) {
            char one[8] = "";
            used += text_width(g_utf8_strncpy(one, end, 1));
            /* Chinese has no spaces, and breaks before any of its characters. */
            gunichar letter = g_utf8_get_char(end);
            space = letter == ' ' || (g_unichar_iswide(letter) && !g_unichar_ispunct(letter)) ? end : space;
            if (used > width && end > start)
                break;
        }
        if (*end && space && space > start)
            end = space;
        g_ptr_array_add(lines, g_strndup(start, end - start));
        start = end + (*end == ' ');
    } while (*start);
}

void view_wrap(GPtrArray *lines, const char *text, size_t width)
{
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", "\n", -1);
    for (char **part = parts; *part; part++)
        wrap_line(lines, g_strchomp(*part), width);
}
