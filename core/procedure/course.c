#include "procedure/course.h"

#include "codec/words.h"
#include "procedure/requirements.h"

/* `outer` has what the calls and loops around the rows give them. `entered` says that their file has been called. */
static void walk_rows(const Course *course, int from, int end, CourseRow outer, bool entered);

static void walk_rounds(const Course *course, int opener, int64_t first, int64_t last, CourseRow outer, bool entered)
{
    if (first > last && last != ROUNDS_UNKNOWN)
        return;
    g_autoptr(GString) round = g_string_new(outer.round);
    g_string_append_printf(round, "%s%" G_GINT64_FORMAT, *outer.round ? "." : "", first);
    if (first != last)
        g_string_append_printf(round, "-%s", last == ROUNDS_UNKNOWN ? "" : words_integer(last).text);
    outer.round = round->str;
    walk_rows(course, opener + 1, course->program->rows[opener].target, outer, entered);
}

static void walk_call(const Course *course, CourseRow call)
{
    const Instruction *rows = course->program->rows;
    g_autoptr(GString) requirement = g_string_new(call.requirement);
    requirements_add(requirement, course->program, call.row, NULL);
    call.requirement = requirement->str;
    walk_rows(course, rows[call.row].target, rows[rows[call.row].target].last, call, false);
}

static void walk_rows(const Course *course, int from, int end, CourseRow outer, bool entered)
{
    const Instruction *rows = course->program->rows;
    for (int row = from; row < end; row++) {
        const Instruction *instruction = &rows[row];
        CourseRow here = {row,
                          outer.round,
                          outer.case_name || outer.in_cleanup ? outer.case_name : program_case_of(course->program, row),
                          outer.in_cleanup || instruction->in_cleanup,
                          outer.safing || (entered && instruction->in_cleanup),
                          outer.requirement};
        bool applies = (!course->satellite || scope_includes(instruction->scope, course->satellite)) &&
                       case_is_chosen(course->cases, here.case_name);
        Action action = instruction->action;
        if (applies)
            course->visit(course->context, &here);
        if (applies && action == ACTION_CALL)
            walk_call(course, here);
        else if (applies && action_is_loop(action))
            walk_rounds(course, row, 1, instruction->rounds, here, entered);
        bool other_branch_ran = action == ACTION_ELSE && instruction->block < from;
        if (action_is_loop(action) || (action == ACTION_IF && !applies) || other_branch_ran)
            row = instruction->target;
    }
}

static CourseRow frames_of(const Program *program, Position position, GString *round, const GString *requirement)
{
    position.row = 0;
    position_append_round(g_string_truncate(round, 0), &position, program);
    bool in_cleanup = position_in_cleanup(&position, program);
    return (CourseRow){0, round->str, position_case(&position, program), in_cleanup, in_cleanup, requirement->str};
}

/* Takes the present file's loops off the position. */
static void walk_file(const Course *course, Position *position, int end)
{
    const Program *program = course->program;
    g_autoptr(GString) round = g_string_new(NULL), requirement = g_string_new(NULL);
    requirements_add_calls(requirement, program, position, NULL);
    bool may_branch = program->rows[position->row].action == ACTION_IF && position_in_cleanup(position, program);
    int from = position->phase == PHASE_AT ? position->row
               : may_branch                ? position->row + 1
                                           : program_row_after(program, position->row);
    for (const Frame *loop; (loop = position_loop(position, program));) {
        int loop_end = program->rows[loop->row].target;
        walk_rows(course, from, loop_end, frames_of(program, *position, round, requirement), true);
        position->depth--;
        walk_rounds(course, loop->row, loop->round + 1, loop->rounds, frames_of(program, *position, round, requirement),
                    true);
        from = loop_end + 1;
    }
    walk_rows(course, from, end, frames_of(program, *position, round, requirement), true);
}

void course_walk_to_cleanup(const Course *course, const Position *from)
{
    Position position = *from;
    walk_file(course, &position, course->program->rows[from->row].cleanup);
}

void course_walk_to_end(const Course *course, const Position *from)
{
    Position position = *from;
    for (int i = 0; i < from->owed_count; i++)
        if (from->phase == PHASE_AT || i != position_owed_at_hand(from))
            course->visit(course->context, &(CourseRow){from->owed[i].row, from->owed[i].round, NULL, true, true, ""});
    if (from->detour.row) {
        position.row = from->detour.row;
        position.phase = from->detour.phase;
        position.detour.row = 0;
    }
    for (;; position.row = position.frames[--position.depth].row, position.phase = PHASE_DONE) {
        walk_file(course, &position, course->program->rows[position.row].last);
        if (!position.depth)
            return;
    }
}
