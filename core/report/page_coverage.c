#include "report/page_sections.h"

/* What became of a command on one satellite. A later state outweighs an earlier one. */
typedef enum { NEVER_SENT, UNPROVEN, PROVED, FAILED, STATE_COUNT } State;

static const Mark STATE_MARKS[STATE_COUNT] = {VERDICT_NOT_RUN, VERDICT_UNPROVEN, VERDICT_PASS, VERDICT_FAIL};
static const char *const STATE_WORDS[STATE_COUNT] = {N_("never sent"), N_("unproven"), N_("proved"), N_("failed")};
static const State ORDER[STATE_COUNT] = {PROVED, UNPROVEN, FAILED, NEVER_SENT};

typedef struct {
    const char *command;
    int64_t satellites[STATE_COUNT];
} Coverage;

static State state_of(const AttemptSummary *attempt)
{
    if (attempt->verdict == VERDICT_FAIL || attempt->verdict == VERDICT_ERROR)
        return !attempt->sent && !attempt->replaces ? NEVER_SENT : attempt->replaced ? UNPROVEN : FAILED;
    return attempt->verdict == VERDICT_PASS ? PROVED : attempt->sent ? UNPROVEN : NEVER_SENT;
}

static void cover_satellite(const RunSummary *summary, const SatelliteSummary *satellite, GHashTable *by_name,
                            GPtrArray *all)
{
    g_autoptr(GHashTable) states = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < satellite->attempts->len; i++) {
        const AttemptSummary *attempt = &g_array_index(satellite->attempts, AttemptSummary, i);
        if (state_of(attempt) > (State)GPOINTER_TO_INT(g_hash_table_lookup(states, attempt->step->command)))
            g_hash_table_insert(states, (void *)attempt->step->command, GINT_TO_POINTER(state_of(attempt)));
    }
    for (const char *const *name = summary->facts->satellites[satellite->index].commands; *name; name++) {
        Coverage *coverage = g_hash_table_lookup(by_name, *name);
        if (!coverage) {
            coverage = g_new0(Coverage, 1);
            coverage->command = *name;
            g_hash_table_insert(by_name, (void *)*name, coverage);
            g_ptr_array_add(all, coverage);
        }
        coverage->satellites[GPOINTER_TO_INT(g_hash_table_lookup(states, *name))]++;
    }
}

/* A command counts as proved only if it was on every satellite that has it. */
static State overall(const Coverage *coverage)
{
    const int64_t *count = coverage->satellites;
    if (count[FAILED])
        return FAILED;
    if (count[UNPROVEN] || (count[PROVED] && count[NEVER_SENT]))
        return UNPROVEN;
    return count[PROVED] ? PROVED : NEVER_SENT;
}

static void write_commands(Draft *out, const GPtrArray *all, State state, int64_t count)
{
    markup(out, "<tr><th><i class=\"sign %s\">%s</i>%s<td class=\"n\">%s<td class=\"names\">",
           mark_name(STATE_MARKS[state]), page_sign(STATE_MARKS[state]), _(STATE_WORDS[state]),
           words_count(count).text);
    const char *separator = "";
    for (guint i = 0; i < all->len; i++) {
        const Coverage *coverage = all->pdata[i];
        if (overall(coverage) != state)
            continue;
        markup(out, "%s%s", separator, coverage->command);
        separator = ", ";
        g_autoptr(GString) split = g_string_new(NULL);
        int parts = 0;
        for (const State *part = ORDER; part < ORDER + STATE_COUNT; part++) {
            /* Translators: a word such as "proved", and a number of satellites. */
            if (coverage->satellites[*part])
                g_string_append_printf(g_string_append(split, parts++ ? ", " : ""),
                                       translate_in("coverage", "%s on %s"), _(STATE_WORDS[*part]),
                                       words_count(coverage->satellites[*part]).text);
        }
        if (parts > 1)
            markup(out, " <small>(%s)</small>", split->str);
    }
    markup(out, "\n");
}

void page_coverage(Page *page)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < page->summary->satellite_count; i++)
        cover_satellite(page->summary, &page->summary->satellites[i], by_name, all);
    int64_t counts[STATE_COUNT] = {0};
    for (guint i = 0; i < all->len; i++)
        counts[overall(all->pdata[i])]++;
    markup(page->out, "<p>%s</p><div class=\"bar\">",
           phrase_format(page->summary->satellite_count > 1
                             ? translate_counted("%s of %s command in the dictionary proved on every satellite.",
                                                 "%s of %s commands in the dictionary proved on every satellite.",
                                                 all->len)
                             : translate_counted("%s of %s command in the dictionary proved.",
                                                 "%s of %s commands in the dictionary proved.", all->len),
                         words_count(counts[PROVED]).text, words_count(all->len).text)
               .text);
    for (const State *state = ORDER; state < ORDER + STATE_COUNT; state++)
        markup(page->out, "<i class=\"%s\" style=\"flex:%" PRId64 "\"></i>", mark_name(STATE_MARKS[*state]),
               counts[*state]);
    markup(page->out, "</div><table class=\"stack\">");
    for (const State *state = ORDER; state < ORDER + STATE_COUNT; state++)
        write_commands(page->out, all, *state, counts[*state]);
    markup(page->out, "</table>");
}
