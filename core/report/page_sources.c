/* Who ran what: all that a reviewer needs to tell which files and code gave these verdicts. */
#include "report/page_sections.h"

#include <string.h>

static bool was_read(const Sitting *sitting, const RecordedInput *input)
{
    for (size_t i = 0; i < sitting->input_count; i++) {
        if (strcmp(sitting->inputs[i].sha256, input->sha256) == 0 && strcmp(sitting->inputs[i].path, input->path) == 0)
            return true;
    }
    return false;
}

static bool was_loaded(const Sitting *sitting, const RecordedPlugin *plugin)
{
    for (size_t i = 0; i < sitting->plugin_count; i++) {
        if (strcmp(sitting->plugins[i].sha256, plugin->sha256) == 0)
            return true;
    }
    return false;
}

/* After a resume, only what differs from the sitting `before` it. */
static void write_files(Draft *out, const Sitting *sitting, const Sitting *before)
{
    for (const RecordedInput *input = sitting->inputs; input < sitting->inputs + sitting->input_count; input++) {
        if (!before || !was_read(before, input))
            markup(out, "<tr><th>%s<td>%s<td><code>%s</code>\n", before ? _("Changed input") : _("Input"), input->path,
                   input->sha256);
    }
    for (const RecordedPlugin *plugin = sitting->plugins; plugin < sitting->plugins + sitting->plugin_count; plugin++) {
        if (!before || !was_loaded(before, plugin))
            markup(out, "<tr><th>%s<td>%s %s <small>%s</small><td><code>%s</code>\n",
                   before ? _("Changed plugin") : _("Plugin"), plugin->name, plugin->version, plugin->path,
                   plugin->sha256);
    }
}

void page_sources(Page *page)
{
    const RunSummary *summary = page->summary;
    Draft *out = page->out;
    size_t count;
    const Sitting *sittings = record_sittings(summary->record, &count);
    markup(out, _("<p>Run <code>%s</code>, from %s to %s. Hashes are SHA-256."), summary->facts->id,
           words_time(summary->start).text, words_time(summary->end).text);
    if (summary->facts->rejudged_from)
        markup(out, _(" Nothing was sent: these verdicts come from the recording of run <code>%s</code>."),
               summary->facts->rejudged_from);
    markup(out, "</p><table class=\"stack\">");
    for (size_t i = 0; i < count; i++) {
        markup(out, "<tr><th>%s<td colspan=\"2\">", i ? _("Resumed") : _("Started"));
        markup(out, _("by %s on %s, in %s, with satrun %s"), sittings[i].user, sittings[i].host, sittings[i].folder,
               sittings[i].version);
        markup(out, "<br><code>%s</code>\n", sittings[i].command_line);
        write_files(out, &sittings[i], i ? &sittings[i - 1] : NULL);
    }
    for (guint i = 0; i < summary->gaps->len; i++) {
        const Gap *gap = &g_array_index(summary->gaps, Gap, i);
        markup(out, "<tr><th>%s<td colspan=\"2\">", _("Gap"));
        markup(out, _("Nothing was recorded from %s to %s (%s)."), words_time(gap->from).text, words_time(gap->to).text,
               words_span(gap->to - gap->from).text);
    }
    markup(out, "</table>");
}
