/* What must hold:
 * - A bit of the position's `undecided` is set only while the position is inside that `if`, loop or `call`. So every
 *   way out of a block that has its bit leads through undecided_end.
 * - Where a guess parts from another way, the variables of that way are kept for the depth whose bit it sets.
 * - A variable in doubt keeps its value, which a command may need. Only conditions distrust it. */
#include "procedure/undecided.h"

#include "procedure/computing.h"
#include "procedure/emit.h"
#include "procedure/other_way.h"
#include "procedure/staging.h"

static int blocks_around(const Instruction *rows, int row)
{
    int count = 0;
    while ((row = rows[row].block))
        count++;
    return count;
}

/* For a row of the present file: how many blocks and calls are around it. */
static int depth_of(const Runner *runner, int row)
{
    const Instruction *rows = runner->program->rows;
    const Position *position = &runner->position;
    int depth = blocks_around(rows, row);
    for (const Frame *frame = position->frames; frame < position->frames + position->depth; frame++)
        if (rows[frame->row].action == ACTION_CALL)
            depth += blocks_around(rows, frame->row) + 1;
    return depth;
}

/* That of the `call` of the row's file. */
static int depth_of_call(const Runner *runner, int row)
{
    return depth_of(runner, row) - blocks_around(runner->program->rows, row) - 1;
}

static int64_t bit_of(int depth)
{
    return INT64_C(1) << depth;
}

/* Whether the row reads one of a set of slots. NULL stands for all. */
static bool reads_one_of(Runner *runner, int row, GHashTable *slots, bool only_in_doubt)
{
    g_autoptr(GArray) read = computing_slots_read(runner, row);
    for (guint i = 0; i < read->len; i++) {
        int slot = g_array_index(read, int, i);
        if ((!slots || g_hash_table_contains(slots, GINT_TO_POINTER(slot))) &&
            (!only_in_doubt || doubt_has(runner, slot)))
            return true;
    }
    return false;
}

static bool reads_doubt(Runner *runner)
{
    return runner_in_cleanup(runner) && reads_one_of(runner, runner->position.row, NULL, true);
}

bool undecided_is_guess(Runner *runner, bool truth)
{
    return reads_doubt(runner) && doubt_allows(runner, truth ? TRUTH_FALSE : TRUTH_TRUE);
}

static bool sends_inside(const Runner *runner, int block)
{
    return program_has_command(runner->program, block + 1, runner->program->rows[block].target,
                               runner->setup.satellite->id);
}

bool undecided_is_marked(const Runner *runner, int row)
{
    return runner->position.undecided && runner->position.undecided & bit_of(depth_of(runner, row));
}

static void part_from(Runner *runner, OtherWay *way, int depth)
{
    runner->position.undecided |= bit_of(depth);
    other_way_keep(runner, way, depth);
}

static void mark(Runner *runner, int from, int end, int depth)
{
    g_autoptr(GHashTable) way = other_way_from(runner, from, end);
    part_from(runner, way, depth);
}

void undecided_mark_round(Runner *runner, int loop)
{
    mark(runner, loop, runner->program->rows[loop].target, depth_of(runner, loop));
}

int64_t undecided_choose_rounds(Runner *runner, int64_t rounds)
{
    int loop = runner->position.row, end = runner_instruction(runner)->target;
    if (runner_instruction(runner)->rounds != ROUNDS_UNKNOWN || !reads_doubt(runner))
        return rounds;
    bool is_most = doubt_count_most_rounds(runner, &rounds);
    if (is_most && !rounds)
        return 0;
    /* It might have no round, or more than it gets. */
    g_autoptr(GHashTable) way = other_way_from(runner, loop, end);
    part_from(runner, way, depth_of(runner, loop));
    other_way_follow(runner, way, loop, end, loop);
    part_from(runner, way, depth_of(runner, loop));
    return MAX(rounds, 1);
}

/* As if the rows had run on another way that leads here. */
static void doubt_rows(Runner *runner, int from, int end, int block)
{
    g_autoptr(GHashTable) way = other_way_from(runner, from, end);
    other_way_follow(runner, way, from, end, block);
    other_way_keep(runner, way, DOUBT_NOW);
}

bool undecided_keep_values(Runner *runner)
{
    const Instruction *rows = runner->program->rows;
    int row = runner->position.row, block = rows[row].block;
    while (block && (!undecided_is_marked(runner, block) || sends_inside(runner, block)))
        block = rows[block].block;
    if (!block)
        return false;
    doubt_rows(runner, row, row + 1, block);
    staging_commit(runner, row);
    return true;
}

int undecided_choose_branch(Runner *runner, Truth guess)
{
    const Instruction *opener = runner_instruction(runner);
    const int starts[] = {runner->position.row, opener->otherwise ? opener->otherwise : opener->target, opener->target};
    bool sends[2], prefers_else = guess == TRUTH_FALSE;
    for (int i = 0; i < 2; i++)
        sends[i] = program_has_command(runner->program, starts[i] + 1, starts[i + 1], runner->setup.satellite->id);
    /* One branch may undo what the other does, so both cannot run. */
    if (sends[0] && sends[1])
        emit_alarm(runner, SOURCE_SAFING, opener->label, LEVEL_ALARM,
                   reason_add(NULL, CAUSE_CLEANUP_NOT_WORKED_OUT, runner->program->rows[starts[!prefers_else]].label,
                              _("the if could not be decided, and its other branch ran")));
    bool takes_none = !sends[0] && !sends[1] && guess == TRUTH_UNKNOWN;
    bool takes_else = sends[0] == sends[1] ? prefers_else : sends[1];
    for (int i = 0; i < 2; i++) {
        if (i == takes_else && !takes_none)
            continue;
        g_autoptr(GHashTable) way = other_way_from(runner, starts[0], opener->target);
        if (guess != TRUTH_UNKNOWN)
            doubt_narrow(runner, way, i ? TRUTH_FALSE : TRUTH_TRUE);
        other_way_follow(runner, way, starts[i] + 1, starts[i + 1], starts[0]);
        part_from(runner, way, depth_of(runner, starts[0]));
    }
    return takes_none ? opener->target : MIN(starts[takes_else] + 1, opener->target);
}

void undecided_end(Runner *runner, int row)
{
    const Instruction *rows = runner->program->rows;
    int end = program_row_after(runner->program, row), depth = depth_of(runner, row);
    int loop = 0, outermost = row;
    runner->position.undecided &= ~bit_of(depth);
    g_autoptr(GHashTable) slots = other_way_slots(runner, row, end);
    doubt_end_depth(runner, rows[row].file, depth, slots);
    /* A file without a `cleanup` row would keep those values for its next call. */
    if (rows[row].action == ACTION_CALL)
        doubt_end_depth(runner, rows[rows[row].target].file, depth, NULL);
    while (rows[outermost].block) {
        outermost = rows[outermost].block;
        loop = !loop && action_is_loop(rows[outermost].action) ? outermost : loop;
    }
    /* The rest of the file or of the loop runs only by a guess, whichever branch was taken. */
    if (program_find_jump(runner->program, row, end, ACTION_RETURN) < end)
        mark(runner, outermost, rows[row].cleanup, depth_of_call(runner, row));
    if (program_find_jump(runner->program, row, end, ACTION_BREAK) < end)
        undecided_mark_round(runner, loop);
}

void undecided_end_body(Runner *runner)
{
    int depth = depth_of_call(runner, runner->position.row);
    if (runner->position.undecided & bit_of(depth))
        doubt_end_depth(runner, runner_instruction(runner)->file, depth, NULL);
}

static bool has_exit(const Program *program, int block)
{
    return program_find_exit(program, block + 1, program->rows[block].target) < program->rows[block].target;
}

/* Whether the loop's later rounds, which change these slots, could send other commands than the present one.
 * `block` is the one that leaves it. */
static bool rounds_differ(Runner *runner, int opener, GHashTable *slots, int block)
{
    const Instruction *rows = runner->program->rows;
    for (int row = opener + 1; row < rows[opener].target; row++) {
        Action action = rows[row].action;
        bool steers = action_opens_block(action) &&
                      (sends_inside(runner, row) || (row != block && has_exit(runner->program, row)));
        if ((action == ACTION_SEND || action == ACTION_CALL || steers) && reads_one_of(runner, row, slots, false))
            return true;
    }
    return false;
}

/* Whether a guess in the loop can send a command, and note that in a variable. */
static bool may_guess_command(const Runner *runner, int opener)
{
    const Instruction *rows = runner->program->rows;
    for (int row = opener + 1; row < rows[opener].target; row++)
        if ((rows[row].action == ACTION_IF || rows[row].action == ACTION_CALL) &&
            program_has_command(runner->program, row, program_row_after(runner->program, row),
                                runner->setup.satellite->id))
            return true;
    return false;
}

/* More rounds of the same would repeat a command that was meant to go out once: one in the `if` that leaves the loop,
 * or one that set the flag for it. */
static void end_repeats(Runner *runner, Frame *loop, int block)
{
    int end = runner->program->rows[loop->row].target;
    g_autoptr(GHashTable) slots = other_way_slots(runner, loop->row, end);
    bool repeats = sends_inside(runner, block) ||
                   (reads_one_of(runner, block, slots, true) && may_guess_command(runner, loop->row));
    if (!repeats || loop->round >= loop->rounds || rounds_differ(runner, loop->row, slots, block))
        return;
    loop->rounds = loop->round;
    doubt_rows(runner, loop->row, end, loop->row);
}

bool undecided_keeps_lock(const Runner *runner)
{
    const Instruction *rows = runner->program->rows;
    int row = runner->position.row, lock = runner->position.lock;
    for (int block = rows[row].block; block && (lock < block || lock > rows[block].target); block = rows[block].block) {
        int end = row < rows[block].otherwise ? rows[block].otherwise : rows[block].target;
        if (undecided_is_marked(runner, block) && program_find_exit(runner->program, row, end) < end)
            return true;
    }
    return false;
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
