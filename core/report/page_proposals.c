/* What was learnt of each command, with links to the results that show it. */
#include "report/page_sections.h"
#include "report/proposals_read.h"

enum { MOST_LINKS = 4 };

static bool is_shown(const RunSummary *summary, const ProposedCommand *command)
{
    bool shown = summary->only == NO_SATELLITE;
    for (guint i = 0; i < command->satellites->len; i++)
        shown |= g_array_index(command->satellites, int, i) == summary->only;
    return shown;
}

/* NULL if the page does not cover its satellite. */
static const AttemptSummary *attempt_of(const RunSummary *summary, const Sending *sending)
{
    for (const SatelliteSummary *satellite = summary->satellites;
         satellite < summary->satellites + summary->satellite_count; satellite++) {
        for (guint i = 0; satellite->index == sending->satellite && i < satellite->attempts->len; i++) {
            if (g_array_index(satellite->attempts, AttemptSummary, i).number == sending->attempt)
                return &g_array_index(satellite->attempts, AttemptSummary, i);
        }
    }
    return NULL;
}

/* The first few results of `sendings` on satellites that `but` lacks; `but` may be NULL. `count` counts them all. */
static GPtrArray *evidence_of(const RunSummary *summary, const GArray *sendings, const GArray *but, int64_t *count)
{
    GPtrArray *attempts = g_ptr_array_new();
    *count = 0;
    for (guint i = 0; i < sendings->len; i++) {
        const Sending *sending = &g_array_index(sendings, Sending, i);
        if (but && sending_on(but, sending->satellite))
            continue;
        ++*count;
        const AttemptSummary *attempt = attempts->len < MOST_LINKS ? attempt_of(summary, sending) : NULL;
        if (attempt)
            g_ptr_array_add(attempts, (void *)attempt);
    }
    return attempts;
}

static void choose(Page *page, const GArray *sendings, const GArray *but)
{
    int64_t count;
    g_autoptr(GPtrArray) attempts = evidence_of(page->summary, sendings, but, &count);
    for (guint i = 0; i < attempts->len; i++)
        g_hash_table_add(page->shown, attempts->pdata[i]);
}

static const Proposal *proposal_at(const ProposedCommand *command, guint index)
{
    guint proposed = command->proposals->len;
    return index < proposed                            ? &g_array_index(command->proposals, Proposal, index)
           : index - proposed < command->doubtful->len ? &g_array_index(command->doubtful, Proposal, index - proposed)
                                                       : NULL;
}

void page_choose_evidence(Page *page)
{
    const GPtrArray *all = page->summary->proposals ? proposals_commands(page->summary->proposals) : &(GPtrArray){0};
    for (guint i = 0; i < all->len; i++) {
        const ProposedCommand *command = all->pdata[i];
        choose(page, command->sendings, NULL);
        const Proposal *proposal;
        for (guint k = 0; (proposal = proposal_at(command, k)); k++) {
            choose(page, proposal->evidence, NULL);
            choose(page, command->sendings, proposal->evidence);
        }
    }
}

static void write_links(const Page *page, const char *title, const GArray *sendings, const GArray *but)
{
    int64_t count;
    g_autoptr(GPtrArray) attempts = evidence_of(page->summary, sendings, but, &count);
    if (count)
        markup(page->out, " %s", title);
    for (guint i = 0; i < attempts->len; i++) {
        const AttemptSummary *attempt = attempts->pdata[i];
        markup(page->out, "%s <a href=\"#r%" PRId64 "\">%s</a>", i ? "," : "", run_summary_key(attempt),
               run_summary_id(page->summary, attempt->satellite));
    }
    int64_t others = count - attempts->len;
    if (others)
        markup(page->out, " %s",
               (attempts->len ? COUNTED("and %s other", "and %s others", others)
                              : COUNTED("%s other", "%s others", others))
                   .text);
    if (count)
        markup(page->out, ".");
}

static void write_proposal(const Page *page, const ProposedCommand *command, const Proposal *proposal, bool proposed)
{
    g_autoptr(GString) text = g_string_new(NULL);
    proposal_append(text, &proposal->criterion);
    markup(page->out, "<tr><td>%s<td class=\"%s\">%s<td class=\"words\">", text->str, proposed ? "" : "bad",
           proposed ? _("proposed") : _("not proposed"));
    markup(page->out,
           translate_counted("Held %d of %s time, within %s.", "Held %d of %s times, within %s.", command->sent),
           proposal->held, words_count(command->sent).text, words_span(proposal->delay).text);
    write_links(page, _("It held on"), proposal->evidence, NULL);
    write_links(page, _("Never on"), command->sendings, proposal->evidence);
    markup(page->out, "\n");
}

static void write_command(const Page *page, const ProposedCommand *command)
{
    g_autofree char *ids = proposals_satellites(command, page->summary->facts, ", ");
    markup(page->out, "<article><h3>%s <small>%s</small>", command->command,
           command->shares_name && page->summary->only == NO_SATELLITE ? ids : "");
    if (command->proposals->len)
        markup(page->out, _("<span>timeout %s</span>"), words_span(command->timeout).text);
    markup(page->out, "</h3><table class=\"proposals stack\">");
    const Proposal *proposal;
    for (guint k = 0; (proposal = proposal_at(command, k)); k++)
        write_proposal(page, command, proposal, k < command->proposals->len);
    if (!proposal_at(command, 0)) {
        markup(page->out, "<tr><td class=\"words\">%s", _("No change was found that gives a criterion."));
        write_links(page, _("See what was watched on"), command->sendings, NULL);
    }
    markup(page->out, "</table></article>\n");
}

void page_proposals(Page *page)
{
    const GPtrArray *all = proposals_commands(page->summary->proposals);
    markup(page->out,
           _("<p>Best first. A criterion is proposed if it held four times in five. <code>satrun learn</code> "
             "puts those that you accept in the dictionary.</p>"));
    for (guint i = 0; i < all->len; i++) {
        if (is_shown(page->summary, all->pdata[i]))
            write_command(page, all->pdata[i]);
    }
}
