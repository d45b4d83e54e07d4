#include "editor/review.h"

#include "input/exit_status.h"
#include "input/text.h"
#include "report/format.h"
#include "report/proposals_read.h"

#include <stdio.h>
#include <unistd.h>

static void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments), *safe = text_safe(line);
    va_end(arguments);
    puts(safe);
}

static void show_doubtful(const ProposedCommand *command)
{
    for (guint i = 0; i < command->doubtful->len; i++) {
        const Proposal *proposal = &g_array_index(command->doubtful, Proposal, i);
        g_autoptr(GString) text = g_string_new(NULL);
        proposal_append(text, &proposal->criterion);
        say(translate_counted("  Not proposed, as it held only %d of %d time: %s",
                              "  Not proposed, as it held only %d of %d times: %s", command->sent),
            proposal->held, (int)command->sent, text->str);
    }
}

/* Whether there is anything to accept. */
static bool show(const Editor *editor, const ProposedCommand *proposed_command)
{
    Fit fit = editor_fit(editor, proposed_command);
    g_autofree char *ids = proposals_satellites(proposed_command, editor->facts, ", ");
    if (fit != FIT_OPEN || !proposed_command->proposals->len) {
        say(fit == FIT_OPEN   ? _("%s on %s has no proposals.")
            : fit == FIT_DONE ? _("%s on %s has criteria in the dictionary already.")
                              : _("%s on %s is no longer in the dictionary as it was sent: learn it again."),
            proposed_command->command, ids);
        if (fit == FIT_OPEN)
            show_doubtful(proposed_command);
        return false;
    }
    say(_("%s on %s, with a timeout of %s:"), proposed_command->command, ids,
        words_span(proposed_command->timeout).text);
    for (guint i = 0; i < proposed_command->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(proposed_command->proposals, Proposal, i);
        g_autoptr(GString) text = g_string_new(NULL);
        proposal_append(text, &proposal->criterion);
        say(translate_counted("  %s  (seen %d of %d time, within %s)", "  %s  (seen %d of %d times, within %s)",
                              proposed_command->sent),
            text->str, proposal->seen, (int)proposed_command->sent, words_span(proposal->delay).text);
    }
    show_doubtful(proposed_command);
    return true;
}

/* The line lasts as long as `texts`. NULL at the end of input. */
static const char *ask(Input *texts, const char *question)
{
    g_autofree char *safe = text_safe(question), *line = NULL;
    printf("  %s ", safe);
    fflush(stdout);
    size_t room = 0;
    if (getline(&line, &room, stdin) < 0)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    return input_keep(texts, g_strstrip(valid));
}

static const char *ask_for_cell(Input *texts, const char *column, const char *present)
{
    g_autofree char *question = g_strdup_printf("  %s [%s]:", column, present);
    const char *typed = ask(texts, question);
    return !typed || !*typed ? present : g_str_equal(typed, "-") ? "" : typed;
}

static void edit(Input *texts, CriterionSpec *spec)
{
    const char **cells[] = {&spec->parameter, &spec->method, &spec->value, &spec->tolerance, &spec->when};
    say(_("    Enter keeps a cell, and - clears it."));
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        *cells[i] = ask_for_cell(texts, COMMAND_COLUMNS[COLUMN_CRITERION + i].name, *cells[i]);
}

static void edit_timeout(Input *texts, ProposedCommand *proposed_command)
{
    g_autofree char *proposed = value_to_text(value_decimal(proposed_command->timeout, -9));
    for (Nanos timeout = 0;; say(_("    Give a number of seconds above 0."))) {
        const char *typed = ask_for_cell(texts, "timeout_s", proposed);
        if (cell_seconds((Cell){texts, NOWHERE, "timeout_s", typed, false}, &timeout) && timeout) {
            proposed_command->timeout = timeout;
            return;
        }
    }
}

typedef enum { ACCEPT, EDIT, REJECT, QUIT } ReviewChoice;

static ReviewChoice choose(Input *texts, const Proposal *proposal)
{
    static const char *const WORDS[] = {"accept", "edit", "reject", "quit"};
    g_autoptr(GString) criterion = g_string_new(NULL);
    proposal_append(criterion, &proposal->criterion);
    g_autofree char *question = g_strdup_printf(_("%s: accept, edit, reject or quit?"), criterion->str);
    for (const char *typed; (typed = ask(texts, question));)
        for (ReviewChoice choice = 0; *typed && choice <= QUIT; choice++)
            if (g_ascii_strncasecmp(WORDS[choice], typed, strlen(typed)) == 0)
                return choice;
    return QUIT;
}

/* Leaves only the accepted proposals. False if the person quits. */
static bool review_command(const Editor *editor, Input *texts, ProposedCommand *proposed_command)
{
    g_autoptr(GArray) offered = g_array_copy(proposed_command->proposals);
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, proposed_command);
    ReviewChoice choice = ACCEPT;
    g_array_set_size(proposed_command->proposals, 0);
    for (guint i = 0; i < offered->len && choice != QUIT;) {
        Proposal proposal = g_array_index(offered, Proposal, i);
        choice = choose(texts, &proposal);
        if (choice == EDIT)
            edit(texts, &proposal.criterion);
        if (choice <= EDIT)
            g_array_append_val(proposed_command->proposals, proposal);
        if (choice <= EDIT && !editor_try(editor, alone))
            g_array_set_size(proposed_command->proposals, proposed_command->proposals->len - 1);
        else
            i++;
    }
    if (choice != QUIT && proposed_command->proposals->len)
        edit_timeout(texts, proposed_command);
    return choice != QUIT;
}

static int review(Editor *editor, const GPtrArray *all)
{
    g_autoptr(Input) texts = input_new();
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        ProposedCommand *proposed_command = all->pdata[i];
        if (!show(editor, proposed_command))
            continue;
        bool goes_on = review_command(editor, texts, proposed_command);
        if (proposed_command->proposals->len)
            g_ptr_array_add(accepted, proposed_command);
        if (!goes_on)
            break;
    }
    if (!accepted->len) {
        say(_("Nothing was written."));
        return EXIT_CLEAN;
    }
    /* The files may have been edited while the person thought. */
    if (!editor_load(editor))
        return EXIT_REFUSED;
    for (guint i = 0; i < accepted->len; i++)
        if (editor_fit(editor, accepted->pdata[i]) != FIT_OPEN)
            show(editor, accepted->pdata[i]);
    return editor_write(editor, accepted) ? EXIT_CLEAN : EXIT_REFUSED;
}

static int list(const Editor *editor, const GPtrArray *all)
{
    bool open = false;
    for (guint i = 0; i < all->len; i++)
        open |= show(editor, all->pdata[i]);
    if (open)
        say(_("Nothing was written. Review them at a terminal, or give --accept COMMAND."));
    return EXIT_CLEAN;
}

static void pick(const Editor *editor, const GPtrArray *all, const char *name, Input *faults, GPtrArray *picked)
{
    Hint hint = hint_start(faults, name);
    Fit fit = FIT_OPEN;
    bool observed = false, usable = false;
    for (guint i = 0; i < all->len; i++) {
        ProposedCommand *proposed_command = all->pdata[i];
        hint_offer(&hint, proposed_command->command);
        if (!g_str_equal(proposed_command->command, name))
            continue;
        fit = editor_fit(editor, proposed_command);
        bool open = fit == FIT_OPEN && proposed_command->proposals->len;
        usable |= open || fit == FIT_DONE;
        observed = true;
        if (open)
            g_ptr_array_add(picked, proposed_command);
        else if (fit == FIT_DONE || proposed_command->shares_name)
            show(editor, proposed_command);
    }
    if (!observed)
        input_fault(faults, NOWHERE, "--accept '%s': it was not observed in this run%s", name, hint_text(&hint));
    else if (!usable && fit == FIT_OPEN)
        input_fault(faults, NOWHERE, "--accept '%s': it has no proposals", name);
    else if (!usable)
        input_fault(faults, NOWHERE, "--accept '%s': it is no longer in the dictionary as it was sent: learn it again",
                    name);
}

static int accept_named(const Editor *editor, const GPtrArray *all, char **names)
{
    g_autoptr(Input) faults = input_new();
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    for (; *names; names++)
        pick(editor, all, *names, faults, picked);
    return input_report(faults) && editor_write(editor, picked) ? EXIT_CLEAN : EXIT_REFUSED;
}

int editor_review(Editor *editor, const GPtrArray *all, char **names)
{
    if (!editor_load(editor))
        return EXIT_REFUSED;
    if (names)
        return accept_named(editor, all, names);
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? review(editor, all) : list(editor, all);
}
