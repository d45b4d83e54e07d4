#include "procedure/operator_command.h"

#include "input/text.h"
#include "judge/criterion_compile.h"
#include "procedure/instruction.h"

#define LINK_OPTION " --link "

/* A name may have spaces in it. Arguments may have spaces between them, as for `satrun send`. */
static Instruction read_cells(const Commands *commands, Input *input, const char *typed)
{
    char *text = input_own(input, text_compose(typed), g_free);
    char *link = g_strrstr(text, LINK_OPTION);
    if (link)
        *link = '\0';
    text = text_trim(text, strlen(text));
    size_t length = strcspn(text, " ");
    for (size_t longer = length; text[longer];) {
        longer += 1 + strcspn(text + longer + 1, " ");
        g_autofree char *name = g_strndup(text, longer);
        length = commands_find(commands, name) ? longer : length;
    }
    const char *command = input_own(input, g_strndup(text, length), g_free);
    text = g_strchug(text + length);
    g_autoptr(GRegex) gap = g_regex_new(" +(?=[^ =]+=)", 0, 0, NULL);
    const char *arguments =
        strpbrk(text, "|\"") ? text : input_own(input, g_regex_replace_literal(gap, text, -1, 0, "|", 0, NULL), g_free);
    return instruction_for_command(command, arguments, link ? g_strstrip(link + strlen(LINK_OPTION)) : "");
}

char *operator_command_begin(Runner *runner, const char *typed)
{
    g_autoptr(Input) input = input_new();
    g_autoptr(GPtrArray) unbound = g_ptr_array_new();
    const Instruction *row = runner_instruction(runner);
    Instruction instruction = read_cells(runner->setup.satellite->commands, input, typed);
    instruction.label = "operator";
    instruction.where = row->where;
    instruction.file = row->file;

    if (!*instruction.command)
        return g_strdup(_("write the command's name, and its arguments as NAME=VALUE"));
    /* A file that it read would be missing from the record. */
    input_forbid_disk(input);
    StepScope scope = {
        input, plan_campaign(runner->setup.plan)->host, runner->setup.satellite, unbound, runner->program, input};
    const Step *step = step_compile(&scope, &instruction);
    criteria_bind_rules(unbound);
    if (input_fault_count(input))
        return input_messages_in_line(input);

    runner->extra = g_new(OperatorCommand, 1);
    *runner->extra = (OperatorCommand){g_steal_pointer(&input), instruction, step, runner->delivery, runner->reason};
    runner->reason = g_string_new(NULL);
    runner->position.failed = runner->position.attempt;
    runner_move_to(runner, runner->position.row);
    return NULL;
}

void operator_command_leave(Position *position)
{
    if (!position->failed)
        return;
    position->phase = position->stopped ? PHASE_DONE : PHASE_FAILED;
    position->attempt = position->failed;
    position->failed = 0;
}

void operator_command_free(Runner *runner)
{
    OperatorCommand *extra = g_steal_pointer(&runner->extra);
    if (!extra)
        return;
    g_clear_pointer(&runner->judgement, judgement_free);
    runner_forget_values(runner);
    runner->shown = ACTIVITY_STARTING;
    runner->delivery = extra->delivery;
    reason_free(runner->reason);
    runner->reason = extra->reason;
    input_free(extra->input);
    g_free(extra);
}
