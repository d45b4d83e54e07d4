/* Which way each `if` and each criterion on an `end` went. Neither has a result, but a runner records its position as
 * soon as it has taken a branch, and the row above that position tells which one it was. Stored runs have only that,
 * so an event of its own would be a second way to the same fact. */
#include "rejudge/schedule_private.h"

/* The round of the loop at `start` in which the satellite was at `before`, or the first if it was still to come. */
static int64_t round_at(const Position *before, const Position *start)
{
    bool is_inside = before->depth > start->depth && position_compare(before, start) > 0;
    return is_inside ? before->frames[start->depth].round : 1;
}

/* Turns a position into that of the row that can lead there, and gives the truth that does so. TRUTH_UNKNOWN for none.
 */
static Truth step_back(const Program *program, const Position *before, Position *position)
{
    int row = position->row - 1;
    const Frame *loop_around = position_loop(position, program);
    if (row < 1 || (loop_around && !loop_around->rounds))
        return TRUTH_UNKNOWN;
    const Instruction *above = &program->rows[row];
    if (above->action == ACTION_IF) {
        position->row = row;
        return TRUTH_TRUE;
    }
    if (above->action == ACTION_ELSE) {
        position->row = program->rows[above->target].target;
        return TRUTH_FALSE;
    }
    if (action_is_loop(above->action) && position->depth) {
        position->row = above->target;
        return --position->frames[position->depth - 1].round ? TRUTH_FALSE : TRUTH_UNKNOWN;
    }
    if (above->action != ACTION_END || position->depth == PROGRAM_MOST_DEPTH)
        return TRUTH_UNKNOWN;
    position->row = above->target;
    const Instruction *opener = &program->rows[above->target];
    if (opener->action == ACTION_IF)
        return opener->otherwise ? TRUTH_UNKNOWN : TRUTH_FALSE;
    Frame loop = {.row = above->target, .round = round_at(before, position)};
    position->frames[position->depth++] = loop;
    position->row = row;
    return TRUTH_TRUE;
}

/* The row from which the satellite went straight down the file of `to`, on its way there from `before`. */
static int straight_from(const Program *program, const Position *before, const Position *to)
{
    const Instruction *rows = program->rows;
    int shared = 0, row = before->row;
    while (shared < MIN(before->depth, to->depth) && before->frames[shared].row == to->frames[shared].row &&
           before->frames[shared].round == to->frames[shared].round)
        shared++;
    for (int level = before->depth; level-- > shared;)
        if (rows[before->frames[level].row].action == ACTION_CALL)
            row = before->frames[level].row;
    for (int level = shared; level < to->depth; level++) {
        int opener = to->frames[level].row;
        row = rows[opener].action == ACTION_CALL ? rows[opener].target : MIN(row, opener);
    }
    return row;
}

/* Whether a `break` or a `return` lay on that way. An `if` on it was not entered, as that would have been a move. One
 * above a case that has begun was in a case that was left out. */
static bool jumped_over(const Program *program, const LastMove *moved, const Position *to, const char *satellite)
{
    bool jumped = false;
    for (int row = straight_from(program, &moved->to, to); row < to->row; row++) {
        const Instruction *passed = &program->rows[row];
        Action action = passed->action;
        bool is_own = scope_includes(passed->scope, satellite);
        jumped |= is_own && (action == ACTION_BREAK || action == ACTION_RETURN);
        jumped &= action != ACTION_CASE || g_strcmp0(passed->label, moved->case_begun) != 0;
        if (action == ACTION_IF || action == ACTION_ELSE || (action_is_loop(action) && !is_own))
            row = passed->target;
    }
    return jumped;
}

/* Whether the row at `position` was still to be done at the last move. */
static bool lay_ahead(const Reader *reader, const Position *position)
{
    const Position *before = &reader->satellite->moved.to;
    int order = position_compare(before, position);
    return order < 0 || (order == 0 && before->phase != PHASE_DONE);
}

/* Whether the satellite judged the row of `branch` since its last move, and got no result for it. */
static bool came_through(const Reader *reader, const Position *branch)
{
    const Program *program = program_of(reader);
    const Satellite *satellite = reader->satellite->lifetime->satellite;
    return program->rows[branch->row].criterion_count && position_is_for(branch, program, satellite->id) &&
           lay_ahead(reader, branch) && (!branch->stopped || position_in_cleanup(branch, program)) &&
           !jumped_over(program, &reader->satellite->moved, branch, satellite->id);
}

/* A rule may take several packets to decide. */
static bool has_rule(const Step *step)
{
    for (size_t i = 0; step && i < step->judgement.criteria.count; i++)
        if (step->judgement.criteria.items[i]->rule)
            return true;
    return false;
}

/* For a row that lay between the last move and this one. */
static void insert_entry(Reader *reader, const Position *position, ScheduleEntry entry)
{
    SatelliteReader *own = reader->satellite;
    g_autoptr(GString) text = g_string_new(NULL);
    position_write(text, program_of(reader), position);
    entry.position = g_string_chunk_insert(reader->schedule->texts, text->str);
    entry.row = position->row;
    entry.at = MAX(entry.at, own->floor);
    /* The variables that change with a move are in the record before its position is. */
    int index = (int)own->lifetime->entries->len;
    while (index > (int)own->moved.entries &&
           (entry_at(own, index - 1)->kind == ENTRY_VARIABLE || entry_at(own, index - 1)->at > entry.at))
        index--;
    g_array_insert_val(own->lifetime->entries, index, entry);
    own->open += own->open >= index;
    own->sample += own->sample >= index;
    for (guint i = 0; i < own->guards->len; i++) {
        SetGuard *guard = &g_array_index(own->guards, SetGuard, i);
        guard->entry += guard->entry >= index;
    }
}

static void add_branch(Reader *reader, const Position *branch, bool was_true)
{
    const SatelliteReader *own = reader->satellite;
    const Instruction *rows = program_of(reader)->rows, *row = &rows[branch->row];
    bool waited_for_round = row->action == ACTION_END && !was_true && rows[row->target].delay;
    bool began_earlier = waited_for_round || has_rule(steps_get(own->steps, branch->row));
    insert_entry(reader, branch,
                 (ScheduleEntry){ENTRY_BRANCH, .at = began_earlier ? own->moved.free_at : reader->event->at,
                                 .ended = reader->event->at, .was_true = was_true, .urgent = own->stopped});
}

/* For the loops that the satellite has entered, and the `wait` that it has begun. */
static void add_lengths(Reader *reader)
{
    const SatelliteReader *own = reader->satellite;
    for (int level = 0; level < own->position->depth; level++) {
        int row = own->position->frames[level].row;
        if (program_of(reader)->rows[row].rounds != ROUNDS_UNKNOWN)
            continue;
        Position start = *own->position;
        start.row = row;
        start.depth = level;
        if (lay_ahead(reader, &start))
            insert_entry(reader, &start, (ScheduleEntry){ENTRY_LENGTH, .at = own->moved.free_at});
    }
    const Instruction *row = &program_of(reader)->rows[own->position->row];
    if (row->action == ACTION_WAIT && row->computed_delay && reader->event->kind == EVENT_POSITION &&
        own->position->phase == PHASE_DONE && lay_ahead(reader, own->position))
        insert_entry(reader, own->position, (ScheduleEntry){ENTRY_LENGTH, .at = reader->event->at});
}

void schedule_note_progress(Reader *reader)
{
    LastMove *moved = &reader->satellite->moved;
    moved->free_at = MAX(reader->event->at, moved->to.until);
    moved->entries = reader->satellite->lifetime->entries->len;
}

void schedule_take_case(Reader *reader)
{
    const char *name = reader->event->test_case.name;
    if (name && !reader->event->test_case.stopped)
        reader->satellite->moved.case_begun = g_string_chunk_insert_const(reader->schedule->texts, name);
}

void schedule_take_move(Reader *reader)
{
    const Event *event = reader->event;
    const Program *program = program_of(reader);
    SatelliteReader *own = reader->satellite;
    Position branch = *own->position;
    own->moved.guessed |= branch.undecided != 0;
    /* A guard's result and an owed row come in between, wherever the procedure stands. */
    if (branch.detour.row || (event->kind == EVENT_RESULT && event->result.step.action == ACTION_GUARD))
        return;
    bool is_arrival =
        event->kind == EVENT_POSITION || (event->kind == EVENT_VARIABLE && event->variable.step.action == ACTION_FOR);
    Truth truth = is_arrival && branch.phase == PHASE_AT ? step_back(program, &own->moved.to, &branch) : TRUTH_UNKNOWN;
    if (truth != TRUTH_UNKNOWN && !own->moved.guessed && came_through(reader, &branch))
        add_branch(reader, &branch, truth == TRUTH_TRUE);
    add_lengths(reader);
    own->moved.to = *own->position;
    own->moved.case_begun = NULL;
    schedule_note_progress(reader);
}
