#include "report/proposals.h"

#include "input/csv_out.h"
#include "learn/amendment.h"
#include "report/page_parts.h"

#include <glib/gstdio.h>

static void take_proposal(void *lessons, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->satellite != NO_SATELLITE)
        lessons_take_proposals(lessons, event);
}

static void take_comparison(void *lessons, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    if (event->satellite != NO_SATELLITE)
        lessons_take_comparisons(lessons, event);
}

Lessons *proposals_read(Record *record, GError **error)
{
    g_autoptr(Lessons) lessons = lessons_new();
    EventKinds observed = EVENT_BIT(EVENT_OBSERVED);
    if (!record_each(record, observed | EVENT_BIT(EVENT_PROPOSAL), take_proposal, lessons, error) ||
        !record_each(record, observed | EVENT_BIT(EVENT_COMPARISON), take_comparison, lessons, error))
        return NULL;
    for (guint i = 0; i < lessons_all(lessons)->len; i++)
        lessons_conclude(lessons, lessons_all(lessons)->pdata[i]);
    return g_steal_pointer(&lessons);
}

char *proposals_satellites(const Lesson *lesson, const RunFacts *facts, const char *between)
{
    GString *ids = g_string_new(NULL);
    for (guint i = 0; i < lesson->satellites->len; i++)
        g_string_append_printf(ids, "%s%s", i ? between : "",
                               facts->satellites[g_array_index(lesson->satellites, int, i)].id);
    return g_string_free(ids, FALSE);
}

static void write_lesson(CsvOut *out, const Lesson *lesson, const RunFacts *facts)
{
    bool for_some = lesson->shares_name || (lesson->spelled_out && lesson->satellites->len < facts->satellite_count);
    g_autofree char *ids = for_some ? proposals_satellites(lesson, facts, "|") : NULL;
    for (guint i = 0; i < lesson->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(lesson->proposals, Proposal, i);
        g_auto(GStrv) cells = amendment_cells(&(Amendment){lesson, 0, ids}, i, false);
        g_free(cells[COLUMN_DESCRIPTION]);
        cells[COLUMN_DESCRIPTION] =
            g_strdup_printf("Seen %d of %s, within %s", proposal->seen, words_counted(lesson->sent, "time").text,
                            words_span(proposal->delay).text);
        csv_out_row(out, (const char *const *)cells, COMMAND_COLUMN_COUNT);
    }
}

bool proposals_write(const Lessons *lessons, const RunFacts *facts, const char *folder, GError **error)
{
    const GPtrArray *all = lessons ? lessons_all(lessons) : &(GPtrArray){0};
    g_autofree char *path = g_build_filename(folder, "proposals.csv", NULL);
    size_t count = 0;
    for (guint i = 0; i < all->len; i++)
        count += ((const Lesson *)all->pdata[i])->proposals->len;
    if (!count) {
        g_unlink(path); /* a resumed run's repeats may have dropped all that was proposed */
        return true;
    }
    g_autoptr(CsvOut) out = csv_out_create(path, error);
    if (!out)
        return false;
    for (int column = 0; column < COMMAND_COLUMN_COUNT; column++)
        csv_out_text(out, COMMAND_COLUMNS[column].name);
    csv_out_end_row(out);
    for (guint i = 0; i < all->len; i++)
        write_lesson(out, all->pdata[i], facts);
    return csv_out_finish(out, error);
}

static bool is_shown(const Digest *digest, const Lesson *lesson)
{
    bool shown = digest->only == NO_SATELLITE;
    for (guint i = 0; i < lesson->satellites->len; i++)
        shown |= g_array_index(lesson->satellites, int, i) == digest->only;
    return shown;
}

void page_proposals(Page *page)
{
    const Digest *digest = page->digest;
    const GPtrArray *all = lessons_all(digest->lessons);
    markup(page->out, "<p>Best first. <code>satrun learn</code> puts those that you accept in the dictionary.</p>");
    page_table(page->out, "proposals", "Command|Criterion|>Seen|>Longest delay|>Timeout");
    for (guint i = 0; i < all->len; i++) {
        const Lesson *lesson = all->pdata[i];
        if (!is_shown(digest, lesson))
            continue;
        g_autofree char *ids = proposals_satellites(lesson, digest->facts, ", ");
        bool names_satellites = lesson->shares_name && digest->only == NO_SATELLITE;
        markup(page->out, "<tbody><tr><th rowspan=\"%d\">%s <small>%s</small>", (int)MAX(lesson->proposals->len, 1),
               lesson->command, names_satellites ? ids : "");
        if (!lesson->proposals->len)
            markup(page->out, "<td colspan=\"4\">Nothing changed only after it.");
        for (guint k = 0; k < lesson->proposals->len; k++) {
            const Proposal *proposal = &g_array_index(lesson->proposals, Proposal, k);
            g_autoptr(GString) text = g_string_new(NULL);
            proposal_append(text, &proposal->criterion);
            if (k)
                markup(page->out, "<tr>");
            markup(page->out, "<td>%s<td class=\"n\">%d of %d<td class=\"n\">%s<td class=\"n\">%s", text->str,
                   proposal->seen, lesson->sent, words_span(proposal->delay).text,
                   k ? "" : words_span(lesson->timeout).text);
        }
        markup(page->out, "</tbody>\n");
    }
    markup(page->out, "</table>");
}
