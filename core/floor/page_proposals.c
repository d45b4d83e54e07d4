/* The criteria that a run has learnt, and a lead's choice among them. */
#include "floor/children.h"
#include "floor/layout.h"
#include "floor/pages.h"
#include "input/exit_status.h"
#include "report/format.h"
#include "report/proposals_read.h"

static void write_command(Request *request, const ProposedCommand *command)
{
    bool may_choose = request->visitor.role == ROLE_LEAD && command->proposals->len;
    markup(request->out, "<fieldset><legend><label class=\"tick\">");
    if (may_choose)
        markup(request->out, "<input type=\"checkbox\" name=\"accept\" value=\"%s\"> ", command->command);
    markup(request->out, "<b>%s</b></label></legend>%s", command->command,
           command->proposals->len ? "" : _("Nothing changed only after it."));
    for (guint i = 0; i < command->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(command->proposals, Proposal, i);
        g_autoptr(GString) text = g_string_new(NULL);
        proposal_append(text, &proposal->criterion);
        markup(request->out, "<p>%s <small>%s</small></p>", text->str,
               phrase_format(_("seen %d of %d times, within %s"), proposal->seen, command->sent,
                             words_span(proposal->delay).text)
                   .text);
    }
    markup(request->out, "</fieldset>");
}

void show_proposals(Request *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open(request->run[RUN_FOLDER], &error);
    g_autoptr(Proposals) proposals = record ? proposals_read(record, &error) : NULL;
    if (!proposals) {
        layout_refuse(request, STATUS_CONFLICT, "%s", error->message);
        return;
    }
    layout_begin(request, _("Proposed criteria"));
    markup(request->out, _("<p>From <a href=\"/runs/%s\">%s</a>. A lead can put them in the command dictionary.</p>"),
           request->run[RUN_ID], request->run[RUN_PROCEDURE]);
    markup(request->out, "<nav><a href=\"/runs/%s/report.html#proposals\">%s</a></nav><p class=\"note\">%s</p>",
           request->run[RUN_ID], _("The evidence"),
           _("A proposal says what the satellite did, which need not be what it should do."));
    markup(request->out, "<form id=\"proposals\" class=\"column\" method=\"post\">");
    const GPtrArray *all = proposals_commands(proposals);
    for (guint i = 0; i < all->len; i++)
        write_command(request, all->pdata[i]);
    if (all->len && request->visitor.role == ROLE_LEAD)
        markup(request->out, "<button>%s</button>", _("Accept those that are ticked"));
    markup(request->out, "</form>");
}

void do_accept_proposals(Request *request)
{
    g_autoptr(GPtrArray) arguments = child_arguments("learn");
    child_add(arguments, "%s", request->run[RUN_FOLDER]);
    if (!request_text_at(request, "accept", 0)) {
        layout_refuse(request, STATUS_BAD, "Tick at least one command.");
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    const char *command;
    for (size_t i = 0; (command = request_text_at(request, "accept", i)); i++) {
        child_add(arguments, "--accept=%s", command);
        g_string_append_printf(names, "%s%s", i ? ", " : "", command);
    }
    sql_begin(request->sql);
    floor_log(request->floor, request->sql, request->visitor.name, "accept criteria", request->run[RUN_FOLDER],
              names->str);
    if (!layout_commit(request))
        return;
    g_auto(ChildResult) result = child_call(request->floor, arguments);
    if (result.status != EXIT_CLEAN) {
        layout_refuse(request, STATUS_CONFLICT, "%s", result.errors);
        return;
    }
    layout_begin(request, _("The criteria are accepted"));
    layout_lines(request->out, result.output);
}
