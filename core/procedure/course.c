#include "procedure/course.h"

/* `outer` has what the calls and loops around the rows give them. `entered` says that their file has been called. */
static void walk_rows(const Course *course, int from, int end, CourseRow outer, bool entered);

static void walk_rounds(const Course *course, int repeat, int64_t first, CourseRow outer, bool entered)
{
    const Instruction *loop = &course->program->rows[repeat];
    if (first > loop->rounds)
        return;
    g_autoptr(GString) round = g_string_new(outer.round);
    g_string_append_printf(round, "%s%" G_GINT64_FORMAT, *outer.round ? "." : "", first);
    if (first < loop->rounds)
        g_string_append_printf(round, "-%" G_GINT64_FORMAT, loop->rounds);
    outer.round = round->str;
    walk_rows(course, repeat + 1, loop->target, outer, entered);
}

static void walk_rows(const Course *course, int from, int end, CourseRow outer, bool entered)
{
    const Instruction *rows = course->program->rows;
    for (int row = from; row < end; row++) {
        const Instruction *instruction = &rows[row];
        CourseRow here = {row, outer.round,
                          outer.case_name || outer.in_cleanup ? outer.case_name : program_case_of(course->program, row),
                          outer.in_cleanup || instruction->in_cleanup,
                          outer.safing || (entered && instruction->in_cleanup)};
        bool applies = (!course->satellite || scope_includes(instruction->scope, course->satellite)) &&
                       case_is_chosen(course->cases, here.case_name);
        Action action = instruction->action;
        if (applies)
            course->visit(course->context, &here);
        if (applies && action == ACTION_CALL)
            walk_rows(course, instruction->target, rows[instruction->target].last, here, false);
        else if (applies && action == ACTION_REPEAT)
            walk_rounds(course, row, 1, here, entered);
        bool other_branch_ran = action == ACTION_ELSE && instruction->block < from;
        if (action == ACTION_REPEAT || (action == ACTION_IF && !applies) || other_branch_ran)
            row = instruction->target;
    }
}

static CourseRow frames_of(const Program *program, Position position, GString *round)
{
    position.row = 0;
    position_append_round(g_string_truncate(round, 0), &position, program);
    bool in_cleanup = position_in_cleanup(&position, program);
    return (CourseRow){0, round->str, position_case(&position, program), in_cleanup, in_cleanup};
}

/* Takes the present file's loops off the position. */
static void walk_file(const Course *course, Position *position, int end)
{
    const Program *program = course->program;
    g_autoptr(GString) round = g_string_new(NULL);
    bool may_branch = program->rows[position->row].action == ACTION_IF && position_in_cleanup(position, program);
    int from = position->phase == PHASE_AT ? position->row
               : may_branch                ? position->row + 1
                                           : program_row_after(program, position->row);
    for (const Frame *loop; (loop = position_loop(position, program));) {
        int loop_end = program->rows[loop->row].target;
        walk_rows(course, from, loop_end, frames_of(program, *position, round), true);
        position->depth--;
        walk_rounds(course, loop->row, loop->round + 1, frames_of(program, *position, round), true);
        from = loop_end + 1;
    }
    walk_rows(course, from, end, frames_of(program, *position, round), true);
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
            course->visit(course->context, &(CourseRow){from->owed[i].row, from->owed[i].round, NULL, true, true});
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
