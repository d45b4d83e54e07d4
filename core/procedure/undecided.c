/* What must hold:
 * - A bit of the position's `undecided` is set only while the position is inside that `if`, loop or `call`. So every
 *   way out of a block that has its bit leads through undecided_end.
 * - A variable in doubt keeps its value, which a command may need. Only conditions distrust it. */
#include "procedure/undecided.h"

#include "procedure/computing.h"
#include "procedure/declarations.h"
#include "procedure/emit.h"
#include "procedure/staging.h"

static int blocks_around(const Instruction *rows, int row)
{
    int count = 0;
    while ((row = rows[row].block))
        count++;
    return count;
}

/* For a row of the present file: one bit for each depth of blocks and calls. */
static int64_t bit_of(const Runner *runner, int row)
{
    const Instruction *rows = runner->program->rows;
    const Position *position = &runner->position;
    int depth = blocks_around(rows, row);
    for (const Frame *frame = position->frames; frame < position->frames + position->depth; frame++)
        if (rows[frame->row].action == ACTION_CALL)
            depth += blocks_around(rows, frame->row) + 1;
    return INT64_C(1) << depth;
}

/* Whether the row reads one of a set of slots. NULL stands for all. */
static bool reads_one_of(Runner *runner, int row, GHashTable *slots, bool only_in_doubt)
{
    g_autoptr(GArray) read = computing_slots_read(runner, row);
    for (guint i = 0; i < read->len; i++) {
        int slot = g_array_index(read, int, i);
        if ((!slots || g_hash_table_contains(slots, GINT_TO_POINTER(slot))) &&
            (!only_in_doubt || staging_certainty(runner, slot) == VARIABLE_IN_DOUBT))
            return true;
    }
    return false;
}

bool undecided_reads_doubt(Runner *runner)
{
    return runner_in_cleanup(runner) && reads_one_of(runner, runner->position.row, NULL, true);
}

static bool sends_inside(const Runner *runner, int block)
{
    return program_has_command(runner->program, block + 1, runner->program->rows[block].target,
                               runner->setup.satellite->id);
}

void undecided_mark(Runner *runner, int row)
{
    runner->position.undecided |= bit_of(runner, row);
}

bool undecided_is_marked(const Runner *runner, int row)
{
    return runner->position.undecided && runner->position.undecided & bit_of(runner, row);
}

bool undecided_only_sets_values(const Runner *runner)
{
    const Instruction *rows = runner->program->rows;
    for (int block = runner_instruction(runner)->block; block; block = rows[block].block)
        if (undecided_is_marked(runner, block) && !sends_inside(runner, block))
            return true;
    return false;
}

int undecided_choose_branch(Runner *runner, Truth guess)
{
    const Instruction *opener = runner_instruction(runner);
    const int starts[] = {runner->position.row, opener->otherwise ? opener->otherwise : opener->target, opener->target};
    bool sends[2], prefers_else = guess == TRUTH_FALSE;
    for (int i = 0; i < 2; i++)
        sends[i] = program_has_command(runner->program, starts[i] + 1, starts[i + 1], runner->setup.satellite->id);
    undecided_mark(runner, starts[0]);
    /* One branch may undo what the other does, so both cannot run. */
    if (sends[0] && sends[1])
        emit_alarm(runner, SOURCE_SAFING, opener->label, LEVEL_ALARM,
                   reason_add(NULL, CAUSE_CLEANUP_NOT_WORKED_OUT, runner->program->rows[starts[!prefers_else]].label,
                              _("the if could not be decided, and its other branch ran")));
    if (!sends[0] && !sends[1] && guess == TRUTH_UNKNOWN)
        return opener->target;
    bool takes_else = sends[0] == sends[1] ? prefers_else : sends[1];
    return MIN(starts[takes_else] + 1, opener->target);
}

/* The variables of `file` that a `set` or a `return` gives values. */
static void add_assigned(Runner *runner, int row, const ProgramFile *file, GHashTable *slots)
{
    const Step *step = steps_get(runner->steps, row);
    for (size_t i = 0; step && step->values && i < step->values->assigned_count; i++)
        g_hash_table_add(slots, GINT_TO_POINTER(declarations_find(file, step->values->assigned[i].name)));
}

/* Adds the slots that the row itself can change. */
static void add_set_by(Runner *runner, int row, GHashTable *slots)
{
    const Instruction *rows = runner->program->rows;
    const ProgramFile *file = rows[row].file;
    Action action = rows[row].action;
    const GArray *returns = action == ACTION_CALL ? rows[rows[row].target].file->returns : NULL;
    for (guint i = 0; returns && i < returns->len; i++)
        add_assigned(runner, g_array_index(returns, int, i), file, slots);
    for (size_t i = 0; action == ACTION_FOR && i < rows[row].loop->name_count; i++)
        g_hash_table_add(slots, GINT_TO_POINTER(rows[row].loop->slots[i]));
    if (action == ACTION_SET)
        add_assigned(runner, row, file, slots);
    else if (action == ACTION_ASK)
        g_hash_table_add(slots, GINT_TO_POINTER(declarations_find(file, rows[row].arguments)));
}

/* The first `return` from `row` up to `end`, or `break` out of a loop that began above `row`. Otherwise `end`. */
static int find_exit(const Instruction *rows, int row, int end, Action action)
{
    while (row < end && rows[row].action != action)
        row = action == ACTION_BREAK && action_is_loop(rows[row].action) ? rows[row].target : row + 1;
    return row;
}

static bool sets_constants(Runner *runner, int row)
{
    const Step *step = runner->program->rows[row].action == ACTION_SET ? steps_get(runner->steps, row) : NULL;
    return step && !step->values->references->len;
}

/* Doubts what the rows from `from` up to `end` can set. Those above `first_exit` have run at least once whatever the
 * guess, if they stand in `block` itself. With no exit, the guess has run all of them, and what it did not change
 * holds. */
static void doubt_rows(Runner *runner, int from, int end, int block, int first_exit)
{
    const Instruction *rows = runner->program->rows;
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    for (int row = from; row < end; row++)
        if (row > first_exit || rows[row].block != block || !sets_constants(runner, row))
            add_set_by(runner, row, slots);
    const ProgramFile *file = rows[from].file;
    for (int slot = file->first_variable; slot < file->first_variable + file->variable_count; slot++)
        if (g_hash_table_contains(slots, GINT_TO_POINTER(slot)) &&
            (first_exit < end || staging_certainty(runner, slot) != VARIABLE_CERTAIN))
            staging_add_certainty(runner, slot, VARIABLE_IN_DOUBT);
}

/* The bit of the present file's `call` is just outside its blocks. */
static int64_t bit_of_call(const Runner *runner, int row)
{
    return bit_of(runner, row) >> (blocks_around(runner->program->rows, row) + 1);
}

void undecided_end(Runner *runner, int row)
{
    const Instruction *rows = runner->program->rows;
    int end = program_row_after(runner->program, row), loop = rows[row].block;
    int breaks = find_exit(rows, row + 1, end, ACTION_BREAK), returns = find_exit(rows, row + 1, end, ACTION_RETURN);
    bool is_loop = action_is_loop(rows[row].action);
    runner->position.undecided &= ~bit_of(runner, row);
    /* The rest of the file or of the loop runs only by a guess, whichever branch was taken. */
    if (returns < end)
        runner->position.undecided |= bit_of_call(runner, row);
    while (loop && !action_is_loop(rows[loop].action))
        loop = rows[loop].block;
    if (breaks < end && !is_loop)
        undecided_mark(runner, loop);
    doubt_rows(runner, row, end, row, is_loop && rows[row].rounds != ROUNDS_UNKNOWN ? MIN(breaks, returns) : 0);
}

void undecided_end_body(Runner *runner)
{
    const Instruction *rows = runner->program->rows;
    int cleanup = runner->position.row;
    if (!(runner->position.undecided & bit_of_call(runner, cleanup)))
        return;
    int row =
        find_exit(rows, rows[runner->position.frames[runner->position.depth - 1].row].target, cleanup, ACTION_RETURN);
    while (rows[row].block)
        row = rows[row].block;
    doubt_rows(runner, row, cleanup, 0, 0);
}

static bool has_exit(const Instruction *rows, int block)
{
    int end = rows[block].target;
    return find_exit(rows, block + 1, end, ACTION_BREAK) < end || find_exit(rows, block + 1, end, ACTION_RETURN) < end;
}

/* Whether the loop's later rounds, which change these slots, could send other commands than the present one.
 * `block` is the one that leaves it. */
static bool rounds_differ(Runner *runner, int opener, GHashTable *slots, int block)
{
    const Instruction *rows = runner->program->rows;
    for (int row = opener + 1; row < rows[opener].target; row++) {
        Action action = rows[row].action;
        bool steers =
            action_opens_block(action) && (sends_inside(runner, row) || (row != block && has_exit(rows, row)));
        if ((action == ACTION_SEND || action == ACTION_CALL || steers) && reads_one_of(runner, row, slots, false))
            return true;
    }
    return false;
}

/* More rounds of the same would repeat a command that was meant to go out once: one in the block that leaves the loop,
 * or one that set the flag for it. */
static void end_repeats(Runner *runner, Frame *loop, int block)
{
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    for (int row = loop->row; row < runner->program->rows[loop->row].target; row++)
        add_set_by(runner, row, slots);
    if ((sends_inside(runner, block) || reads_one_of(runner, block, slots, true)) &&
        !rounds_differ(runner, loop->row, slots, block))
        loop->rounds = loop->round;
}

int undecided_limit_exit(Runner *runner)
{
    const Instruction *rows = runner->program->rows;
    Position *position = &runner->position;
    bool returns = rows[position->row].action == ACTION_RETURN;
    int block = rows[position->row].block, loops = 0;
    for (; block; block = rows[block].block) {
        loops += action_is_loop(rows[block].action);
        if (undecided_is_marked(runner, block))
            break;
    }
    if (!block || (loops && !returns))
        return 0;
    position->depth -= loops;
    for (int level = position->depth; level-- > 0 && action_is_loop(rows[position->frames[level].row].action);) {
        end_repeats(runner, &position->frames[level], block);
        if (!returns)
            break;
    }
    return block;
}
