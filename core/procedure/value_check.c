/* It goes through the rows as a run would. Where only the run can choose, it takes both ways, and keeps what they have
 * in common. A loop is followed round by round while its allowance lasts, and then until nothing more changes. */
#include "procedure/value_check_private.h"

static void walk_rows(ValueCheck *check, int row, int end);

/* Swaps what is known now with `other`. */
static void swap(ValueCheck *check, KnownValues *other)
{
    KnownValues now = check->now;
    check->now = *other;
    *other = now;
}

static void leave_for(ValueCheck *check, KnownValues *target)
{
    known_join(target, &check->now);
    known_clear(&check->now);
}

static void walk_if(ValueCheck *check, int row)
{
    const Instruction *opener = &check->program->rows[row];
    Truth truth = check_row(check, row);
    g_auto(KnownValues) other = {0}, neither = {0};
    if (truth == TRUTH_UNKNOWN && (opener->on_fail > ON_FAIL_PAUSE || check->in_cleanup))
        known_join(&neither, &check->now);
    if (truth != TRUTH_TRUE)
        known_join(&other, &check->now);
    if (truth == TRUTH_FALSE)
        known_clear(&check->now);
    walk_rows(check, row + 1, opener->otherwise ? opener->otherwise : opener->target);
    swap(check, &other);
    if (opener->otherwise)
        walk_rows(check, opener->otherwise + 1, opener->target);
    known_join(&check->now, &other);
    known_join(&check->now, &neither);
}

/* Round 0 stands for any. */
static void walk_round(ValueCheck *check, const Instruction *opener, int64_t round, KnownValues *after)
{
    const Loop *loop = opener->loop;
    for (size_t i = 0; loop && i < loop->name_count; i++)
        check->assigner.set(check, loop->slots[i], round ? loop_value(loop, &check->evaluation, round, i) : (Datum){0});
    check->setup.allowance -= check->setup.allowance > 0;
    int64_t outer_round = check->round;
    check->round = round;
    walk_rows(check, (int)(opener - check->program->rows) + 1, opener->target);
    check->round = outer_round;
    if (!check->now.slots || !check->program->rows[opener->target].criterion_count)
        return;
    Truth ends = check_row(check, opener->target);
    if (ends != TRUTH_FALSE)
        known_join(after, &check->now);
    if (ends == TRUTH_TRUE)
        known_clear(&check->now);
}

static int64_t count_rounds(ValueCheck *check, const Instruction *opener)
{
    int64_t rounds = opener->rounds;
    if (!opener->loop || rounds != ROUNDS_UNKNOWN)
        return rounds;
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    loop_list_references(opener->loop, references);
    if (!check_references(check, opener, references) || !opener->loop->sound)
        return ROUNDS_UNKNOWN;
    if (loop_count_rounds(opener->loop, &check->evaluation, &rounds, &error))
        return rounds;
    check_fault(check, opener, error);
    return ROUNDS_UNKNOWN;
}

/* True if it got through all that matter. */
static bool walk_known_rounds(ValueCheck *check, const Instruction *opener, int64_t rounds, KnownValues *after)
{
    size_t spare = check->setup.allowance / 2;
    for (int64_t round = 1; round <= rounds && check->now.slots; round++) {
        g_auto(KnownValues) before = {0};
        if (round > 1 && check->setup.allowance <= spare)
            return false;
        if (opener->action == ACTION_REPEAT)
            known_join(&before, &check->now);
        walk_round(check, opener, round, after);
        check->doubtful |= after->slots || check->at->returned.slots;
        if (before.slots && known_equal(&before, &check->now))
            break;
    }
    return true;
}

/* Nested loops would take twice as long for each level, if their values had to be given up one round at a time. */
static void give_up_values(ValueCheck *check)
{
    for (int slot = check->program->own.variable_count; slot < check->now.count; slot++)
        if (check->now.slots[slot].knowledge == KNOWN_VALUE)
            check->now.slots[slot] = (KnownValue){.knowledge = KNOWN_SET};
}

static void walk_loop(ValueCheck *check, int row)
{
    const Instruction *opener = &check->program->rows[row];
    check_row(check, row);
    int64_t rounds = count_rounds(check, opener);
    if (!check->setup.allowance)
        give_up_values(check);
    g_auto(KnownValues) after = {0}, start = {0};
    KnownValues *outer = check->at->broken_off;
    bool was_doubtful = check->doubtful;
    check->at->broken_off = &after;
    /* A list has one round at least, whatever its items come to. */
    if (rounds == ROUNDS_UNKNOWN && opener->loop->kind != LOOP_LIST)
        known_join(&after, &check->now);
    if (rounds == ROUNDS_UNKNOWN || !walk_known_rounds(check, opener, rounds, &after))
        while (known_join(&start, &check->now)) {
            known_join(&check->now, &start);
            walk_round(check, opener, 0, &after);
            known_join(&after, &check->now);
        }
    known_join(&check->now, &after);
    check->at->broken_off = outer;
    check->doubtful = was_doubtful;
}

/* Any choice of the cases before it may have run. */
static void enter_case(ValueCheck *check, int row)
{
    check->at->case_row = row;
    known_join(&check->at->before_cases, &check->now);
    known_join(&check->now, &check->at->before_cases);
}

static void walk_file(ValueCheck *check, int call)
{
    const Instruction *first = &check->program->rows[call ? check->program->rows[call].target : 1];
    CheckedFile at = {check->at, first->file, .broken_off = NULL};
    bool was_in_cleanup = check->in_cleanup;
    for (int i = 0; i < at.file->variable_count; i++)
        check_set(check, at.file->first_variable + i, (KnownValue){KNOWN_MAYBE_UNSET, .source = NULL});
    check->at = &at;
    check_inputs(check, call);
    walk_rows(check, (int)(first - check->program->rows), first->cleanup);
    known_join(&check->now, &at.returned);
    known_join(&check->now, &at.before_cases);

    /* Cleanup sets none of its caller's variables, and after a stop the caller does not go on. */
    g_auto(KnownValues) finished = {0};
    known_join(&finished, &check->now);
    known_join(&check->now, &at.stopped);
    check->in_cleanup = true;
    if (!call)
        check_unguard(check, 0);
    walk_rows(check, first->cleanup, first->last);
    check_copy_guards(check, &finished);
    check->in_cleanup = was_in_cleanup;
    swap(check, &finished);
    check->at = at.caller;
    known_clear(&at.returned);
    known_clear(&at.stopped);
    known_clear(&at.before_cases);
}

static void walk_row(ValueCheck *check, int row)
{
    const Instruction *instruction = &check->program->rows[row];
    Action action = instruction->action;
    bool stops = action == ACTION_FAIL && instruction->on_fail < ON_FAIL_PAUSE && !check->in_cleanup;
    /* Until a file has sent something, its cleanup has nothing to undo. */
    if (action == ACTION_SEND || action == ACTION_CALL || action == ACTION_CASE || stops)
        known_join(&check->at->stopped, &check->now);
    check->setup.allowance -= check->setup.allowance > 0;
    if (action == ACTION_IF)
        walk_if(check, row);
    else if (action_is_loop(action))
        walk_loop(check, row);
    else
        check_row(check, row);
    if (action == ACTION_CALL && instruction->target)
        walk_file(check, row);
    else if (action == ACTION_RETURN)
        leave_for(check, &check->at->returned);
    else if (action == ACTION_BREAK)
        leave_for(check, check->at->broken_off);
    else if (stops)
        known_clear(&check->now);
}

static void walk_rows(ValueCheck *check, int row, int end)
{
    for (; row < end; row = program_row_after(check->program, row)) {
        const Instruction *instruction = &check->program->rows[row];
        if (instruction->action == ACTION_CASE)
            enter_case(check, row);
        if (check->now.slots && scope_includes(instruction->scope, check->setup.satellite->id))
            walk_row(check, row);
    }
}

void value_check(const ValueCheckSetup *setup)
{
    ValueCheck check;
    value_check_init(&check, setup);
    walk_file(&check, 0);
    value_check_clear(&check);
}
