#include "history/history_page.h"

#include "history/run_findings.h"
#include "report/format.h"
#include "report/page_markup.h"
#include "report/report.h"

enum { MOST_FAILING_STEPS = 15 };

#define NC_(context, text) text

/* Outcomes, statuses, remarks, roles, decisions, meanings, kinds of claims, and the log's actions. */
G_GNUC_UNUSED static const char *const KEYWORDS[] = {
    NC_("floor", "passed"),         NC_("floor", "failed"),          NC_("floor", "retried"),
    NC_("floor", "incomplete"),     NC_("floor", "running"),         NC_("floor", "interrupted"),
    NC_("floor", "changed"),        NC_("floor", "verified"),        NC_("floor", "waived"),
    NC_("floor", "open"),           NC_("floor", "simulated"),       NC_("floor", "judged again"),
    NC_("floor", "some cases"),     NC_("floor", "viewer"),          NC_("floor", "operator"),
    NC_("floor", "lead"),           NC_("floor", "closed"),          NC_("floor", "rework"),
    NC_("floor", "retest"),         NC_("floor", "test fault"),      NC_("floor", "reviewed"),
    NC_("floor", "approved"),       NC_("floor", "rejected"),        NC_("floor", "unit"),
    NC_("floor", "lock"),           NC_("floor", "sign in"),         NC_("floor", "sign out"),
    NC_("floor", "wrong password"), NC_("floor", "make token"),      NC_("floor", "revoke token"),
    NC_("floor", "set role"),       NC_("floor", "set password"),    NC_("floor", "start"),
    NC_("floor", "resume"),         NC_("floor", "refused"),         NC_("floor", "disposition"),
    NC_("floor", "signature"),      NC_("floor", "accept criteria"), NC_("floor", "release claims")};

const char *history_word(const char *keyword)
{
    return translate_in("floor", keyword);
}

const char *history_step_name(const char *step)
{
    return g_str_equal(step, ALARMS_STEP) ? _("(alarms)") : step;
}

static Mark mark_of(const char *word)
{
    static const struct {
        const char *word;
        Mark mark;
    } LOOKS[] = {{"passed", VERDICT_PASS},      {"verified", VERDICT_PASS}, {"failed", VERDICT_FAIL},
                 {"waived", VERDICT_SKIPPED},   {"changed", VERDICT_ERROR}, {"running", MARK_ODD},
                 {"interrupted", MARK_WARNING}, {"retried", MARK_RETRIED}};
    Mark mark = VERDICT_NOT_RUN;
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKS); i++)
        mark = g_str_equal(word, LOOKS[i].word) ? LOOKS[i].mark : mark;
    return mark;
}

void history_badge(Draft *out, const char *word)
{
    Mark mark = mark_of(word);
    markup(out, "<b class=\"badge %s\">%s %s</b>", mark_name(mark), page_sign(mark), history_word(word));
}

void history_unit_badge(Draft *out, const char *run_outcome, const char *unit_outcome)
{
    bool is_open = g_str_equal(run_outcome, "running") ||
                   (g_str_equal(run_outcome, "interrupted") && g_str_equal(unit_outcome, "failed"));
    history_badge(out, is_open ? run_outcome : unit_outcome);
}

/* Relative, so that the runs and their history can be moved together. */
static char *address_from(const char *from, const char *to)
{
    g_auto(GStrv) here = g_strsplit(from, "/", -1);
    g_auto(GStrv) there = g_strsplit(to, "/", -1);
    size_t shared = 0;
    while (here[shared] && g_strcmp0(here[shared], there[shared]) == 0)
        shared++;
    GString *address = g_string_new(NULL);
    for (char **part = here + shared; *part; part++)
        g_string_append(address, "../");
    for (char **part = there + shared; *part; part++)
        g_string_append_c(g_string_append_uri_escaped(address, *part, NULL, false), '/');
    return g_string_free(address, false);
}

void history_open_link(const HistoryPage *page, const char *run, const char *folder, const char *sequence)
{
    g_autofree char *address = page->folder ? address_from(page->folder, folder) : g_strdup_printf("/runs/%s/", run);
    const char *made = page->reports ? g_hash_table_lookup(page->reports, run) : NULL;
    int64_t number = sql_integer(sequence);
    markup(page->out, "<a href=\"%s%s", made ? made : address, made ? "" : REPORT_PAGE);
    if (*sequence)
        markup(page->out, "#%s%lld", number < 0 ? "s" : "r", (long long)(number < 0 ? -1 - number : number));
    markup(page->out, "\">");
}

bool history_has_room(HistoryPage *page, const Rows *rows, size_t index)
{
    page->more |= (int64_t)rows->count > page->most;
    return index < rows->count && (int64_t)index < page->most;
}

guint history_index_of(GPtrArray *names, const char *name)
{
    guint index = names->len;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        g_ptr_array_add(names, (char *)name);
    return index;
}

const char *history_phase_name(const char *phase)
{
    return *phase ? phase : _("(no phase)");
}

void history_yield(HistoryPage *page)
{
    g_autoptr(Rows) rows = sql_query(
        page->sql, "SELECT procedure, phase, count(*), sum(runs), sum(CASE first WHEN 'passed' THEN 1 ELSE 0 END), "
                   "sum(CASE WHEN last IN ('passed', 'retried') THEN 1 ELSE 0 END) FROM standings WHERE first <> "
                   "'incomplete' GROUP BY procedure, phase "
                   "ORDER BY min(started) LIMIT 500");
    Draft *out = page->out;
    markup(out, "<section id=\"yield\"><h2>%s</h2><p class=\"note\">%s</p><div class=\"wide\">", _("First-pass yield"),
           _("The share of units that passed at their first run, with no step repeated. A clean run of only some cases "
             "does not count as the first."));
    page_table(out, "", _("Procedure|Phase|First-pass yield|>Passed by now|>Unit runs"));
    for (size_t i = 0; i < rows->count; i++) {
        const char *const *row = rows_at(rows, i);
        int64_t units = sql_integer(row[2]);
        markup(out,
               "<tr><th>%s<td>%s<td class=\"t\"><progress max=\"%s\" value=\"%s\">"
               "</progress> <b>%d%%</b> <small>%s</small><td class=\"n\">%s<td class=\"n\">%s\n",
               row[0], history_phase_name(row[1]), row[2], row[4], (int)(100 * sql_integer(row[4]) / units),
               phrase_format(_("%s of %s"), row[4], row[2]).text, phrase_format(_("%s of %s"), row[5], row[2]).text,
               row[3]);
    }
    markup(out, "</table></div>%s</section>\n", rows->count ? "" : _("No run counts yet. Simulated runs never do."));
}

void history_failures(HistoryPage *page)
{
    g_autoptr(Rows) rows =
        sql_query(page->sql,
                  "SELECT procedure, step, count(*), count(DISTINCT serial) FROM failures WHERE counted = 1 "
                  "GROUP BY procedure, step ORDER BY 3 DESC, 1, 2 LIMIT $1",
                  SQL_INTEGER(MOST_FAILING_STEPS));
    markup(page->out, "<section id=\"failing\"><h2>%s</h2><div class=\"wide\">", _("Steps that fail most"));
    page_table(page->out, "", _("Procedure|Step|Failures|>Units"));
    for (size_t i = 0; i < rows->count; i++) {
        const char *const *row = rows_at(rows, i);
        markup(page->out,
               "<tr><td>%s<th>%s<td class=\"t\"><progress class=\"failing\" max=\"%s\" value=\"%s\"></progress> "
               "<b>%s</b><td class=\"n\">%s\n",
               row[0], history_step_name(row[1]), rows_at(rows, 0)[2], row[2], row[2], row[3]);
    }
    markup(page->out, "</table></div>%s</section>\n", rows->count ? "" : _("No step has failed."));
}

static void write_serial(const HistoryPage *page, const char *serial)
{
    g_autofree char *escaped = g_uri_escape_string(serial, NULL, false);
    if (page->folder)
        markup(page->out, "%s", serial);
    else
        markup(page->out, "<a href=\"/history/unit?serial=%s\">%s</a>", escaped, serial);
}

static Rows *query_serials(const HistoryPage *page, const char *statement)
{
    return sql_query(page->sql, statement, page->serial, SQL_INTEGER(page->most + 1), SQL_INTEGER(page->skip));
}

enum { SERIAL, PHASE, PROCEDURE, RUN, FOLDER, OUTCOME, STARTED, WHOLE, HAS_OLDER, IS_INCOMPLETE, FILES };

/* The rows from `first` up to `end` are one unit's runs, by procedure. Each is a sign. */
static void write_unit_runs(const HistoryPage *page, const Rows *runs, size_t first, size_t end, const char *phase)
{
    const char *procedure = NULL, *files = "";
    for (size_t i = first; i < end; i++) {
        const char *const *run = rows_at(runs, i);
        if (!g_str_equal(run[PHASE], phase))
            continue;
        if (g_strcmp0(procedure, run[PROCEDURE]) != 0)
            markup(page->out, "<small>%s</small> %s", run[PROCEDURE], sql_integer(run[HAS_OLDER]) ? "… " : "");
        else if (*files && *run[FILES] && !g_str_equal(files, run[FILES]))
            markup(page->out, "<i>%s</i> ", _("edited"));
        procedure = run[PROCEDURE];
        files = run[FILES];
        Mark mark = mark_of(run[OUTCOME]);
        history_open_link(page, run[RUN], run[FOLDER], "");
        markup(page->out, "<b class=\"badge %s\" title=\"%s, %s UTC\">%s %s</b></a> ", mark_name(mark),
               history_word(run[OUTCOME]), words_time(sql_integer(run[STARTED])).text, page_sign(mark),
               sql_integer(run[WHOLE]) ? "" : _("part"));
        if (sql_integer(run[IS_INCOMPLETE]))
            history_badge(page->out, "incomplete");
    }
}

static Rows *query_unit_runs(const HistoryPage *page, const char *serial_from, const char *serial_to)
{
    return sql_query(
        page->sql,
        "SELECT s.serial, s.phase, s.procedure, u.run, r.folder, u.outcome, u.started, u.whole, "
        "CASE WHEN s.recent > s.started THEN 1 ELSE 0 END, CASE WHEN u.run = s.last_run AND s.last <> u.outcome "
        "AND u.whole = 0 THEN 1 ELSE 0 END, (SELECT files FROM versions v WHERE v.run = u.run) "
        "FROM standings s CROSS JOIN units u "
        "CROSS JOIN runs r WHERE s.serial BETWEEN $1 AND $2 AND u.serial = s.serial "
        "AND u.procedure = s.procedure AND u.phase = s.phase AND u.started >= s.recent AND u.counted = 1 "
        "AND r.id = u.run ORDER BY s.serial, s.started, s.procedure, u.started",
        serial_from, serial_to);
}

void history_units(HistoryPage *page)
{
    g_autoptr(Rows) serials = query_serials(
        page, "SELECT DISTINCT serial FROM standings WHERE $1 IN ('', serial) ORDER BY serial LIMIT $2 OFFSET $3");
    g_autoptr(Rows) phases =
        sql_query(page->sql, "SELECT phase FROM standings GROUP BY phase ORDER BY min(started) LIMIT 100");
    Draft *out = page->out;
    markup(out, "<section id=\"units\"><h2>%s</h2><p class=\"note\">%s</p><div class=\"wide\"><table><thead><tr><th>%s",
           _("Units by phase"),
           _("Each sign is a run, the oldest first. One that is marked “part” ran only some cases. At “edited”, the "
             "procedure, a dictionary or the limits changed."),
           _("Serial"));
    for (size_t i = 0; i < phases->count; i++)
        markup(out, "<th>%s", history_phase_name(rows_at(phases, i)[0]));
    markup(out, "</thead>\n");
    size_t count = 0;
    while (history_has_room(page, serials, count))
        count++;
    g_autoptr(Rows) runs =
        query_unit_runs(page, count ? rows_at(serials, 0)[0] : NULL, count ? rows_at(serials, count - 1)[0] : NULL);
    for (size_t first = 0, end = 0; first < runs->count; first = end) {
        const char *serial = rows_at(runs, first)[SERIAL];
        while (end < runs->count && g_str_equal(rows_at(runs, end)[SERIAL], serial))
            end++;
        markup(out, "<tr><th class=\"t\">");
        write_serial(page, serial);
        for (size_t i = 0; i < phases->count; i++) {
            markup(out, "<td class=\"runs\">");
            write_unit_runs(page, runs, first, end, rows_at(phases, i)[0]);
        }
    }
    markup(out, "</table></div>%s</section>\n", runs->count ? "" : _("No run counts yet. Simulated runs never do."));
}

void history_requirements(HistoryPage *page)
{
    g_autoptr(Rows) serials =
        query_serials(page, "SELECT serial FROM satellites s WHERE $1 IN ('', serial) AND EXISTS "
                            "(SELECT 1 FROM standings t WHERE t.serial = s.serial) ORDER BY serial LIMIT $2 OFFSET $3");
    Draft *out = page->out;
    markup(out,
           "<section id=\"requirements\"><h2>%s</h2><p class=\"note\">%s</p><div class=\"wide\"><table "
           "class=\"by-unit\"><thead><tr><th>%s",
           _("Requirements by unit"),
           _("By the newest run that has the requirement. A run of some cases decides only for those. Each cell leads "
             "to its evidence."),
           _("Requirement"));
    size_t count = 0;
    for (; history_has_room(page, serials, count); count++) {
        markup(out, "<th>");
        write_serial(page, rows_at(serials, count)[0]);
    }
    markup(out, "</thead>\n");
    g_autoptr(Rows) cells = sql_query(
        page->sql,
        "SELECT q.requirement, q.serial, q.status, q.run, r.folder, q.sequence FROM requirements q CROSS JOIN runs r "
        "WHERE r.id = q.run AND q.serial BETWEEN $1 AND $2 ORDER BY q.requirement, q.serial",
        count ? rows_at(serials, 0)[0] : NULL, count ? rows_at(serials, count - 1)[0] : NULL);
    for (size_t i = 0; i < cells->count;) {
        const char *requirement = rows_at(cells, i)[0];
        markup(out, "<tr><th class=\"t\">%s", requirement);
        for (size_t column = 0; column < count; column++) {
            const char *const *cell = i < cells->count ? rows_at(cells, i) : NULL;
            markup(out, "<td>");
            if (!cell || !g_str_equal(cell[0], requirement) || !g_str_equal(cell[1], rows_at(serials, column)[0]))
                continue;
            history_open_link(page, cell[3], cell[4], cell[5]);
            history_badge(out, cell[2]);
            markup(out, "</a>");
            i++;
        }
        /* A unit may have come between the two queries. */
        while (i < cells->count && g_str_equal(rows_at(cells, i)[0], requirement))
            i++;
    }
    markup(out, "</table></div>%s</section>\n", cells->count ? "" : _("No run names a requirement."));
}
