#include "cli/cli.h"
#include "cli/launch_options.h"
#include "cli/learn_desk.h"
#include "input/text.h"
#include "report/proposals.h"
#include "report/words.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const char *const FIT_WORDS[] = {
    [FIT_OPEN] = "",
    [FIT_DONE] = "has criteria in the dictionary already",
    [FIT_CHANGED] = "is no longer in the dictionary as it was sent: learn it again",
};

static void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments), *safe = text_safe(line);
    va_end(arguments);
    puts(safe);
}

/* Whether there is anything to accept. */
static bool show(const Desk *desk, const Lesson *lesson)
{
    Fit fit = desk_fit(desk, lesson);
    g_autofree char *ids = proposals_satellites(lesson, desk->facts, ", ");
    if (fit != FIT_OPEN || !lesson->proposals->len) {
        say("%s on %s %s.", lesson->command, ids, fit == FIT_OPEN ? "has no proposals" : FIT_WORDS[fit]);
        return false;
    }
    say("%s on %s, with a timeout of %s:", lesson->command, ids, words_span(lesson->timeout).text);
    for (guint i = 0; i < lesson->proposals->len; i++) {
        const Proposal *proposal = &g_array_index(lesson->proposals, Proposal, i);
        g_autoptr(GString) text = g_string_new(NULL);
        proposal_append(text, &proposal->criterion);
        say("  %s  (seen %d of %s, within %s)", text->str, proposal->seen, words_counted(lesson->sent, "time").text,
            words_span(proposal->delay).text);
    }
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
    say("    Enter keeps a cell, and - clears it.");
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        *cells[i] = ask_for_cell(texts, COMMAND_COLUMNS[COLUMN_CRITERION + i].name, *cells[i]);
}

static void edit_timeout(Input *texts, Lesson *lesson)
{
    g_autofree char *proposed = value_to_text(value_decimal(lesson->timeout, -9));
    for (Nanos timeout = 0;; say("    Give a number of seconds above 0.")) {
        const char *typed = ask_for_cell(texts, "timeout_s", proposed);
        if (cell_seconds((Cell){texts, NOWHERE, "timeout_s", typed, false}, &timeout) && timeout) {
            lesson->timeout = timeout;
            return;
        }
    }
}

typedef enum { ACCEPT, EDIT, REJECT, QUIT } Choice;

static Choice choose(Input *texts, const Proposal *proposal)
{
    static const char *const WORDS[] = {"accept", "edit", "reject", "quit"};
    g_autoptr(GString) question = g_string_new(NULL);
    proposal_append(question, &proposal->criterion);
    g_string_append(question, ": accept, edit, reject or quit?");
    for (const char *typed; (typed = ask(texts, question->str));)
        for (Choice choice = 0; *typed && choice <= QUIT; choice++)
            if (g_ascii_strncasecmp(WORDS[choice], typed, strlen(typed)) == 0)
                return choice;
    return QUIT;
}

/* Leaves in the lesson what was accepted. False if the person quits. */
static bool review_lesson(const Desk *desk, Input *texts, Lesson *lesson)
{
    g_autoptr(GArray) offered = g_array_copy(lesson->proposals);
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, lesson);
    Choice choice = ACCEPT;
    g_array_set_size(lesson->proposals, 0);
    for (guint i = 0; i < offered->len && choice != QUIT;) {
        Proposal proposal = g_array_index(offered, Proposal, i);
        choice = choose(texts, &proposal);
        if (choice == EDIT)
            edit(texts, &proposal.criterion);
        if (choice <= EDIT)
            g_array_append_val(lesson->proposals, proposal);
        if (choice <= EDIT && !desk_try(desk, alone))
            g_array_set_size(lesson->proposals, lesson->proposals->len - 1);
        else
            i++;
    }
    if (choice != QUIT && lesson->proposals->len)
        edit_timeout(texts, lesson);
    return choice != QUIT;
}

static int review(Desk *desk, const GPtrArray *all)
{
    g_autoptr(Input) texts = input_new();
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Lesson *lesson = all->pdata[i];
        if (!show(desk, lesson))
            continue;
        bool goes_on = review_lesson(desk, texts, lesson);
        if (lesson->proposals->len)
            g_ptr_array_add(accepted, lesson);
        if (!goes_on)
            break;
    }
    if (!accepted->len) {
        say("Nothing was written.");
        return EXIT_CLEAN;
    }
    /* The files may have been edited while the person thought. */
    if (!desk_load(desk))
        return EXIT_REFUSED;
    for (guint i = 0; i < accepted->len; i++)
        if (desk_fit(desk, accepted->pdata[i]) != FIT_OPEN)
            show(desk, accepted->pdata[i]);
    return desk_write(desk, accepted) ? EXIT_CLEAN : EXIT_REFUSED;
}

static int list(const Desk *desk, const GPtrArray *all)
{
    bool open = false;
    for (guint i = 0; i < all->len; i++)
        open |= show(desk, all->pdata[i]);
    if (open)
        say("Nothing was written. Review them at a terminal, or give --accept COMMAND.");
    return EXIT_CLEAN;
}

static void pick(const Desk *desk, const GPtrArray *all, const char *name, Input *faults, GPtrArray *picked)
{
    Hint hint = hint_start(faults, name);
    const char *why = NULL;
    bool usable = false;
    for (guint i = 0; i < all->len; i++) {
        Lesson *lesson = all->pdata[i];
        hint_offer(&hint, lesson->command);
        if (!g_str_equal(lesson->command, name))
            continue;
        Fit fit = desk_fit(desk, lesson);
        bool open = fit == FIT_OPEN && lesson->proposals->len;
        usable |= open || fit == FIT_DONE;
        why = fit == FIT_OPEN ? "has no proposals" : FIT_WORDS[fit];
        if (open)
            g_ptr_array_add(picked, lesson);
        else if (fit == FIT_DONE || lesson->shares_name)
            show(desk, lesson);
    }
    if (!usable)
        input_fault(faults, NOWHERE, "--accept '%s': it %s%s", name, why ? why : "was not observed in this run",
                    why ? "" : hint_text(&hint));
}

static int accept_named(const Desk *desk, const GPtrArray *all, char **names)
{
    g_autoptr(Input) faults = input_new();
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    for (; *names; names++)
        pick(desk, all, *names, faults, picked);
    return input_report(faults) && desk_write(desk, picked) ? EXIT_CLEAN : EXIT_REFUSED;
}

static int learn_main(const Subcommand *self, char ***arguments)
{
    g_auto(GStrv) names = NULL;
    g_autofree char *campaign = NULL;
    const GOptionEntry entries[] = {
        {"accept", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, "Accept all that is proposed for it; may be repeated",
         "COMMAND"},
        {"campaign", 0, 0, G_OPTION_ARG_FILENAME, &campaign, "Where the campaign is now, if it has moved", "FILE"},
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = record_open((*arguments)[1], &error);
    g_autoptr(Lessons) lessons = record ? proposals_read(record, &error) : NULL;
    size_t count = 0;
    const Sitting *sittings = lessons ? record_sittings(record, &count) : NULL;
    g_auto(LaunchOptions) options = {0};
    if (!lessons || !launch_options_restore(&options, sittings[count - 1].options, &error))
        return cli_fail(EXIT_REFUSED, "%s", error->message);
    const GPtrArray *all = lessons_all(lessons);
    if (!all->len && !names) {
        say("This run observed no command that lacks criteria.");
        return EXIT_CLEAN;
    }
    const Sitting *last = &sittings[count - 1];
    if (!campaign && chdir(last->folder) != 0)
        return cli_fail(EXIT_REFUSED, "cannot enter %s, where the run was started: %s. Give --campaign.", last->folder,
                        g_strerror(errno));
    g_auto(Desk) desk = {record_facts(record), campaign ? campaign : last->campaign, .encoding = options.encoding};
    if (!desk_load(&desk))
        return EXIT_REFUSED;
    if (names)
        return accept_named(&desk, all, names);
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? review(&desk, all) : list(&desk, all);
}

const Subcommand learn_subcommand = {
    .name = "learn",
    .operands = "DIR",
    .summary = "Review a run's proposed criteria, and put the accepted ones in the command dictionary",
    .examples = "  satrun learn runs/first-contact\n"
                "  satrun learn runs/first-contact --accept HEATER_ON --accept HEATER_OFF\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = learn_main,
};
