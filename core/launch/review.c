#include "launch/review.h"

#include "editor/review.h"
#include "input/exit_status.h"
#include "launch/options.h"
#include "report/proposals_read.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

int launch_review(const char *folder, const char *campaign, char **names)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open(folder, &error);
    g_autoptr(Proposals) proposals = record ? proposals_read(record, &error) : NULL;
    const Sitting *last = proposals ? record_last_sitting(record) : NULL;
    g_auto(LaunchOptions) options = {0};
    if (!proposals || !launch_options_restore(&options, last->options, &error))
        return print_error(EXIT_REFUSED, "%s", error->message);
    const GPtrArray *all = proposals_commands(proposals);
    if (!all->len && !names) {
        puts(_("This run observed no command that lacks criteria."));
        return EXIT_CLEAN;
    }

    if (!campaign && chdir(last->folder) != 0)
        return print_error(EXIT_REFUSED, "cannot enter %s, where the run was started: %s. Give --campaign.",
                           last->folder, translate_errno(errno));
    g_auto(Editor) editor = {record_facts(record), campaign ? campaign : last->campaign, .encoding = options.encoding};
    return editor_review(&editor, all, names);
}
