/* Every satellite meets the syncs in one order, and holds at most one lock, during which it waits for nobody. So the
 * satellite that is furthest behind can always go on. */
#include "procedure/flow_check.h"

typedef struct {
    Input *input;
    const Program *program;
    const char *satellite;
    bool in_if, in_cleanup;
    bool is_nested; /* in a block or a called file */
    const Instruction *held_before_loop, *held_before_file;
} Walk;

/* In place of a lock, after a `break` or a `return`: no way leads on from there. */
static const Instruction NO_WAY;

static bool same_lock(const Instruction *first, const Instruction *second)
{
    return first && second ? g_str_equal(first->value, second->value) : first == second;
}

/* Of the first that is held. */
static const char *lock_name(const Instruction *first, const Instruction *second)
{
    return first ? first->value : second ? second->value : "";
}

static const Instruction *walk_rows(Walk walk, int row, int end, const Instruction *held);

static const Instruction *walk_block(Walk walk, int row, const Instruction *held)
{
    const Instruction *opener = &walk.program->rows[row];
    walk.is_nested = true;
    walk.in_if |= opener->action == ACTION_IF;
    if (opener->action != ACTION_IF)
        walk.held_before_loop = held;
    const Instruction *taken = walk_rows(walk, row + 1, opener->otherwise ? opener->otherwise : opener->target, held);
    const Instruction *other = opener->otherwise ? walk_rows(walk, opener->otherwise + 1, opener->target, held) : held;
    taken = taken == &NO_WAY ? other : taken;
    other = other == &NO_WAY ? taken : other;
    if (taken == &NO_WAY)
        return held;
    /* An `if` in error may run neither branch. */
    if (same_lock(taken, other) && (opener->on_fail >= ON_FAIL_PAUSE || walk.in_cleanup))
        other = held;
    if (!same_lock(taken, other))
        input_fault(walk.input, opener->place,
                    "this %s leaves the lock '%s' held on one way through it and not on another",
                    ACTION_NAMES[opener->action], lock_name(taken, other));
    return taken;
}

static const Instruction *walk_file(Walk walk, int first, const Instruction *held)
{
    const Instruction *top = &walk.program->rows[first];
    walk.held_before_file = held;
    walk.is_nested = first != 1;
    const Instruction *after = walk_rows(walk, first, top->cleanup, held);
    return walk_rows(walk, top->cleanup, top->last, after == &NO_WAY ? held : after);
}

static const Instruction *leave(Walk walk, const Instruction *instruction, const Instruction *held)
{
    bool breaks = instruction->action == ACTION_BREAK;
    const Instruction *before = breaks ? walk.held_before_loop : walk.held_before_file;
    if (!same_lock(held, before))
        input_fault(walk.input, instruction->place,
                    breaks && held ? N_("this break leaves its loop with the lock '%s' held")
                    : breaks       ? N_("this break leaves its loop with the lock '%s' given up")
                    : held         ? N_("this return leaves its file with the lock '%s' held")
                                   : N_("this return leaves its file with the lock '%s' given up"),
                    lock_name(held, before));
    return &NO_WAY;
}

/* Outside cleanup it waits like a sync. In cleanup the last satellite sends it, so each must be sure to get there. */
static void check_together(Walk walk, const Instruction *instruction, const Instruction *held)
{
    if (walk.in_cleanup && walk.is_nested)
        input_fault(walk.input, instruction->place,
                    "together: in cleanup it must stand in the top file, outside every loop and if, so that each "
                    "satellite gets there");
    else if (!walk.in_cleanup && (walk.in_if || held))
        input_fault(walk.input, instruction->place,
                    "together: it cannot stand inside %s, where others might never reach it",
                    held ? _("a lock") : _("an if"));
}

static const Instruction *walk_row(Walk walk, const Instruction *instruction, const Instruction *held)
{
    if (instruction->together)
        check_together(walk, instruction, held);
    Cell value = INSTRUCTION_CELL(walk.input, instruction, value);
    if (action_opens_block(instruction->action))
        return walk_block(walk, (int)(instruction - walk.program->rows), held);
    if (instruction->action == ACTION_CALL && instruction->target)
        return walk_file(walk, instruction->target, held);
    if (instruction->action == ACTION_BREAK || instruction->action == ACTION_RETURN)
        return leave(walk, instruction, held);
    if (instruction->action == ACTION_SYNC && (walk.in_if || walk.in_cleanup || held)) {
        input_fault(walk.input, instruction->place, "a sync cannot stand inside %s, where others might never reach it",
                    held         ? _("a lock")
                    : walk.in_if ? _("an if")
                                 : "cleanup");
    } else if (instruction->action == ACTION_LOCK) {
        if (held && !(walk.in_cleanup && same_lock(held, instruction)))
            cell_fault(value, "locks do not nest, and '%s' is held since %s", held->value, held->where);
        return instruction;
    } else if (instruction->action == ACTION_UNLOCK) {
        if (held && (!cell_given(value) || same_lock(held, instruction)))
            return NULL;
        /* After a stop, cleanup may find a lock that the whole procedure would have released. */
        if (!walk.in_cleanup)
            cell_fault(value, "this lock is not held here");
    }
    return held;
}

static void check_case_end(Walk walk, const Instruction *start, const Instruction *before, const Instruction *after)
{
    if (start && !same_lock(before, after))
        input_fault(walk.input, start->place,
                    after ? N_("this case keeps the lock '%s', so the others cannot run without it")
                          : N_("this case gives up the lock '%s', so the others cannot run without it"),
                    lock_name(after, before));
}

/* Gives the `lock` row that is in force after the rows before `end`. */
static const Instruction *walk_rows(Walk walk, int row, int end, const Instruction *held)
{
    const Instruction *case_start = NULL, *held_before_case = NULL;
    for (; row < end && held != &NO_WAY; row++) {
        const Instruction *instruction = &walk.program->rows[row];
        walk.in_cleanup |= instruction->in_cleanup;
        if (instruction->action == ACTION_CASE) {
            check_case_end(walk, case_start, held_before_case, held);
            case_start = instruction;
            held_before_case = held;
        }
        if (scope_includes(instruction->scope, walk.satellite))
            held = walk_row(walk, instruction, held);
        if (action_opens_block(instruction->action))
            row = instruction->target;
    }
    return held;
}

void flow_check(Input *input, const Program *program, const char *satellite)
{
    if (!program->broken && (program->has_sync || program->has_together || program->has_lock))
        walk_file((Walk){input, program, satellite, false, false, false, NULL, NULL}, 1, NULL);
}
