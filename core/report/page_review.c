#include "report/page_review.h"

#include "report/format.h"
#include "report/page_markup.h"

static void write_entry(Draft *out, const ReviewEntry *entry)
{
    if (entry->kind == REVIEW_DISPOSITION)
        markup(out, _("%s: <b>%s</b>, reference %s. %s"), entry->subject, _(DECISION_NAMES[entry->decision]),
               entry->reference, entry->reason);
    else if (entry->kind == REVIEW_SIGNATURE)
        markup(out, _("Signed as <b>%s</b>. %s<br><small>Digest <code>%s</code></small>"),
               _(MEANING_NAMES[entry->meaning]), entry->reason, entry->digest);
    else
        markup(out, "%s", _("Started the run"));
}

void review_write(Draft *out, const GArray *entries, const char *digest)
{
    if (!entries->len)
        return;
    page_table(out, "stack", _("Time (UTC)|Account|What"));
    for (guint i = 0; i < entries->len; i++) {
        const ReviewEntry *entry = &g_array_index(entries, ReviewEntry, i);
        markup(out, "<tr><td class=\"t\">%s<th>%s<td>", words_time(entry->at).text, entry->account);
        if (entry->is_unlogged)
            markup(out, "<b class=\"bad\">%s</b> ", _("Void, as this floor's log does not have it."));
        else if (entry->kind >= REVIEW_DISPOSITION && g_strcmp0(entry->digest, digest) != 0)
            markup(out, "<b class=\"bad\">%s</b> ", _("Void, as the record has changed since."));
        else if (entry->kind == REVIEW_DISPOSITION && review_disposition(entries, entry->failure, digest) != entry)
            markup(out, "<small>%s</small> ", _("Replaced later."));
        write_entry(out, entry);
    }
    markup(out, "</table>\n");
}

void review_write_of(Draft *out, const Record *record)
{
    g_autoptr(GArray) entries = review_read(record_folder(record), NULL);
    if (entries)
        review_write(out, entries, record_digest(record));
    else
        markup(out, "<p class=\"bad\">%s</p>",
               phrase_format(_("%s is damaged, so dispositions and signatures cannot be shown."), REVIEW_FILE).text);
}
