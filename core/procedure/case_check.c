/* A case that is left out decides no `if`, loop or `return` (see cases.h). So a guard, unguard or limits row that
 * depends on one is *in doubt*, until a row that is sure to follow it makes it of no account. No other row may run
 * meanwhile.
 *
 * A row's *level* counts the blocks around it, through all calls, and each `return` that may skip it. A row is sure to
 * follow another if the level has at no time between them been lower than its own. */
#include "procedure/case_check.h"

#include "input/keywords.h"
#include "procedure/course.h"

typedef struct {
    int row; /* 0 if nothing is in doubt */
    const char *case_name;
} Doubt;

/* A guard that may be in force, or the limit set. */
typedef struct {
    int guard;
    bool is_set; /* by a row that is not in doubt */
    int level;   /* the lowest since */
    Doubt doubt;
} Watch;

typedef struct {
    Input *input;
    const Program *program;
    const char *satellite;
    GHashTable *cases;
    GArray *guards; /* Watch */
    Watch limits;
    const char *limit_set; /* the last that was not in doubt; NULL if only the run can tell */
    int limit_set_level;
    GHashTable *idle_calls; /* the describe_call of each that changed nothing */
} Check;

typedef struct {
    int level;
    bool may_return;
    const char *return_left_out; /* the case of such a `return`, or NULL */
} File;

typedef struct {
    File *file;
    int blocks, loop_level; /* within the file; and the level outside its innermost loop */
    const char *case_name;  /* of the calls around it */
    const char *undecided;  /* the case that is left out, if the row depends on a decision in it */
    bool in_cleanup;
} Context;

static int level_of(Context at)
{
    return at.file->level + at.file->may_return + at.blocks;
}

static Watch *guard_at(const Check *check, guint index)
{
    return &g_array_index(check->guards, Watch, index);
}

static void leave_to(Check *check, int level)
{
    for (guint i = 0; i < check->guards->len; i++)
        guard_at(check, i)->level = MIN(guard_at(check, i)->level, level);
    check->limits.level = MIN(check->limits.level, level);
    if (level < check->limit_set_level)
        check->limit_set = NULL;
}

static void take_guard(Check *check, int row, int level, Doubt doubt)
{
    guint i = 0;
    while (i < check->guards->len && guard_at(check, i)->guard != row)
        i++;
    if (i == check->guards->len)
        g_array_append_vals(check->guards, &(Watch){row, .level = level}, 1);
    Watch *watch = guard_at(check, i);
    watch->is_set |= !doubt.row;
    watch->doubt = doubt;
}

static void take_unguard(Check *check, int row, int level, Doubt doubt)
{
    for (guint i = check->guards->len; i-- > 0;) {
        Watch *watch = guard_at(check, i);
        if (!program_ends_guard(check->program, row, watch->guard))
            continue;
        if (doubt.row && watch->is_set)
            watch->doubt = doubt;
        else if (level <= watch->level)
            g_array_remove_index(check->guards, i);
    }
}

static void take_limits(Check *check, const char *set, int level, Doubt doubt)
{
    set = !*set || keyword_matches(set, "default") ? "" : set;
    if (!doubt.row) {
        check->limit_set = set;
        check->limit_set_level = level;
    }
    bool differs = g_strcmp0(set, check->limit_set) != 0;
    if (!check->limits.doubt.row || level <= check->limits.level)
        check->limits = (Watch){.level = level, .doubt = differs ? doubt : (Doubt){0}};
}

static void refuse(const Check *check, Watch *watch)
{
    if (!watch->doubt.row)
        return;
    const Instruction *instruction = &check->program->rows[watch->doubt.row];
    input_fault(check->input, instruction->place,
                "action '%s': later rows depend on it, but whether it runs is decided in case '%s', which is left out: "
                "choose that case too with --case, and without --failed, or run the whole procedure",
                ACTION_NAMES[instruction->action], watch->doubt.case_name);
    watch->doubt.row = 0;
}

static void refuse_all(Check *check)
{
    for (guint i = 0; i < check->guards->len; i++)
        refuse(check, guard_at(check, i));
    refuse(check, &check->limits);
}

static void walk_rows(Check *check, Context at, int row, int end);

static void walk_file(Check *check, Context at, int first)
{
    const Instruction *top = &check->program->rows[first];
    File file = {.level = at.file ? level_of(at) : 0};
    at.file = &file;
    at.blocks = 0;
    walk_rows(check, at, first, top->cleanup);
    leave_to(check, file.level);
    file = (File){.level = file.level};
    if (first == 1)
        g_array_set_size(check->guards, 0);
    walk_rows(check, at, top->cleanup, top->last);
}

static void describe_watch(GString *out, const Watch *watch)
{
    g_string_append_printf(out, " %d %d %d %d %p", watch->guard, watch->is_set, watch->level, watch->doubt.row,
                           (const void *)watch->doubt.case_name);
}

/* All that the walk of the file depends on, and all that it can change. */
static char *describe_call(const Check *check, Context at, int first)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%d %d %p %p %d %p %d", first, level_of(at), (const void *)at.case_name,
                    (const void *)at.undecided, at.in_cleanup, (const void *)check->limit_set, check->limit_set_level);
    describe_watch(out, &check->limits);
    for (guint i = 0; i < check->guards->len; i++)
        describe_watch(out, guard_at(check, i));
    return g_string_free(out, FALSE);
}

/* Files that each call the next twice would otherwise double the work with each level. */
static void walk_call(Check *check, Context at, int first)
{
    g_autofree char *before = describe_call(check, at, first);
    if (g_hash_table_contains(check->idle_calls, before))
        return;
    walk_file(check, at, first);
    g_autofree char *after = describe_call(check, at, first);
    if (g_str_equal(before, after))
        g_hash_table_add(check->idle_calls, g_steal_pointer(&before));
}

static void walk_block(Check *check, Context outside, int row, const char *left_out)
{
    const Instruction *opener = &check->program->rows[row];
    Context inside = outside;
    inside.blocks++;
    inside.undecided = left_out;
    if (action_is_loop(opener->action))
        inside.loop_level = level_of(outside);
    walk_rows(check, inside, row + 1, opener->otherwise ? opener->otherwise : opener->target);
    leave_to(check, level_of(outside));
    if (opener->otherwise)
        walk_rows(check, inside, opener->otherwise + 1, opener->target);
    leave_to(check, level_of(outside));
    /* The next round may follow. */
    if (action_is_loop(opener->action) && !left_out)
        refuse_all(check);
}

static void walk_row(Check *check, Context at, int row)
{
    const Instruction *instruction = &check->program->rows[row];
    Action action = instruction->action;
    if (!at.case_name && !at.in_cleanup)
        at.case_name = program_case_of(check->program, row);
    at.in_cleanup |= instruction->in_cleanup;
    const char *left_out = case_is_chosen(check->cases, at.case_name) ? NULL : at.case_name;
    if (left_out && !at.undecided)
        at.undecided = at.file->return_left_out;
    Doubt doubt = {at.undecided ? row : 0, at.undecided};

    if (action == ACTION_GUARD)
        take_guard(check, row, level_of(at), doubt);
    else if (action == ACTION_UNGUARD)
        take_unguard(check, row, level_of(at), doubt);
    else if (action == ACTION_LIMITS)
        take_limits(check, instruction->value, level_of(at), doubt);
    else if (action == ACTION_CALL)
        walk_call(check, at, instruction->target);
    else if (action == ACTION_CASE && level_of(at) && left_out == instruction->label)
        check->limit_set = NULL; /* a loop around its file may come here with another set each time */
    else if (!left_out && action != ACTION_CASE && action != ACTION_CLEANUP && action != ACTION_INPUT)
        refuse_all(check);

    if (action_opens_block(action)) {
        walk_block(check, at, row, left_out);
    } else if (action == ACTION_BREAK) {
        leave_to(check, at.loop_level);
    } else if (action == ACTION_RETURN) {
        leave_to(check, at.file->level);
        at.file->may_return = true;
        at.file->return_left_out = left_out ? left_out : at.file->return_left_out;
    }
}

static void walk_rows(Check *check, Context at, int row, int end)
{
    for (; row < end; row = program_row_after(check->program, row))
        if (scope_includes(check->program->rows[row].scope, check->satellite))
            walk_row(check, at, row);
}

void case_check(Input *input, const Program *program, const char *satellite, GHashTable *cases)
{
    g_autoptr(GArray) guards = g_array_new(FALSE, FALSE, sizeof(Watch));
    g_autoptr(GHashTable) idle_calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (cases)
        walk_file(&(Check){input, program, satellite, cases, guards, .limit_set = "", .idle_calls = idle_calls},
                  (Context){0}, 1);
}
