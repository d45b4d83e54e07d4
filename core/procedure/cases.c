#include "procedure/cases.h"

#include "procedure/course.h"
#include "procedure/emit.h"

/* Whether an `unguard` in the rest of the case ends the present row's guard. */
static bool ends_in_its_case(const Runner *runner)
{
    const Position *position = &runner->position;
    const Instruction *rows = runner->program->rows;
    int outermost = 0;
    while (outermost < position->depth && !rows[position->frames[outermost].row].case_row)
        outermost++;
    for (int level = position->depth; level >= outermost; level--) {
        int from = level == position->depth ? position->row : position->frames[level].row;
        for (int row = from + 1;
             row < rows[from].last && (level > outermost || rows[row].case_row == rows[from].case_row); row++)
            if (program_surely_ends_guard(runner->program, row, position->row, runner->setup.satellite->id))
                return true;
    }
    return false;
}

bool cases_is_chosen(const Runner *runner)
{
    return !runner->setup.cases ||
           case_is_chosen(runner->setup.cases, position_case(&runner->position, runner->program));
}

bool cases_want_row(const Runner *runner)
{
    if (runner->extra || cases_is_chosen(runner))
        return true;
    Action action = runner_instruction(runner)->action;
    if (action == ACTION_GUARD)
        return !ends_in_its_case(runner);
    return action == ACTION_UNGUARD || action == ACTION_LIMITS || action == ACTION_CALL || action == ACTION_END_OF_FILE;
}

void cases_announce(Runner *runner)
{
    const char *name = runner_instruction(runner)->label;
    if (position_case(&runner->position, runner->program) == name)
        emit(runner, &(Event){EVENT_CASE, .test_case = {name, false}});
}
