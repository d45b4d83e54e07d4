#include "procedure/plan.h"

#include "input/hex_column.h"
#include "procedure/flow_check.h"
#include "procedure/step_forms.h"
#include "procedure/value_check.h"

typedef struct {
    const StepEntry *entries; /* by row */
    const char *failure;
} Profile;

struct Plan {
    const Campaign *campaign;
    const Program *program;
    StepForms *forms;
    Profile *profiles;   /* by satellite */
    GHashTable *entries; /* the profiles' distinct arrays, as GBytes */
    GArray *approvals;
    GHashTable *value_approvals; /* a set of approval_key, with rows */
    const Instruction *first_question;
    const Settings *settings;
};

typedef struct {
    Plan *plan;
    Input *input;
    const Satellite *satellite;
    StepEntry *entries;
    GHashTable *approved; /* a key for each of plan->approvals */
    uint8_t *visited;     /* by a file's first row: 1 once it was compiled outside cleanup, 2 inside */
    bool has_step, has_values, follows_values;
} Compiler;

static char *approval_key(const Approval *approval, int row)
{
    return g_strdup_printf("%d %d%d%s", row, approval->hazardous, approval->in_cleanup, approval->command);
}

static void note_approval(Compiler *compiler, const Instruction *instruction, Approval approval)
{
    Plan *plan = compiler->plan;
    if (g_hash_table_add(compiler->approved, approval_key(&approval, 0)))
        g_array_append_val(plan->approvals, approval);
    if (compiler->follows_values)
        g_hash_table_add(plan->value_approvals, approval_key(&approval, (int)(instruction - plan->program->rows)));
}

static void note_approvals(Compiler *compiler, const Step *step, const Instruction *instruction, bool in_cleanup)
{
    for (size_t i = 0; i < step->hazard_count; i++)
        note_approval(compiler, instruction,
                      (Approval){step->hazards[i]->name, instruction->place, true, in_cleanup,
                                 step->hazards[i]->needs_two, step->hazards[i]->description,
                                 step_other_name(step, step->hazards[i]->name)});
    if (step->unconfigured)
        note_approval(
            compiler, instruction,
            (Approval){input_intern(compiler->input, step->command), instruction->place, .in_cleanup = in_cleanup});
}

static void compile_row(Compiler *compiler, int row, bool in_cleanup)
{
    const Instruction *instruction = &compiler->plan->program->rows[row];
    Action action = instruction->action;
    compiler->has_step |= action <= ACTION_PROMPT || (action >= ACTION_SET && action <= ACTION_FAIL);
    compiler->has_values |=
        instruction->loop || instruction->prose || instruction->computed_requirement || action == ACTION_ASK;
    if (!compiler->plan->first_question && plan_needs_answer(compiler->plan, instruction))
        compiler->plan->first_question = instruction;
    if (action != ACTION_SEND && action != ACTION_RECORD && action != ACTION_LIMITS && !instruction->criterion_count &&
        !instruction_has_values(instruction))
        return;
    const Step *step = forms_check_row(compiler->plan->forms, row, &compiler->entries[row]);
    Input *input = compiler->input;
    if (step->failure)
        compiler->plan->profiles[compiler->satellite->index].failure = input_intern(input, step->failure);
    compiler->has_values |= step->values != NULL;
    note_approvals(compiler, step, instruction, in_cleanup);
}

/* A block that leaves a satellite out does so with all its rows. */
static bool applies(const Compiler *compiler, const Instruction *instruction)
{
    const Instruction *rows = compiler->plan->program->rows;
    const char *id = compiler->satellite->id;
    bool follows_block = instruction->action == ACTION_END || instruction->action == ACTION_ELSE;
    bool named = scope_includes(instruction->scope, id);
    for (int block = instruction->block; block; block = rows[block].block)
        if (!scope_includes(rows[block].scope, id)) {
            if (instruction->scope && named)
                input_fault(compiler->input, instruction->place,
                            "this row is for %s, but the %s of line %u around it is not", id,
                            ACTION_NAMES[rows[block].action], rows[block].place.line);
            return false;
        }
    if (named && instruction->case_row && !scope_includes(rows[instruction->case_row].scope, id)) {
        input_fault(compiler->input, instruction->place, "this row is for %s, but the case of line %u is not", id,
                    rows[instruction->case_row].place.line);
        return false;
    }
    if (follows_block && !named)
        input_fault(compiler->input, instruction->place, "this %s is not for %s, but the block that it belongs to is",
                    ACTION_NAMES[instruction->action], id);
    return named;
}

static void compile_file(Compiler *compiler, int first, bool in_cleanup)
{
    const Instruction *rows = compiler->plan->program->rows;
    if (compiler->visited[first] & (1 << in_cleanup))
        return;
    compiler->visited[first] |= 1 << in_cleanup;
    for (int row = first; row < rows[first].last; row++) {
        if (!applies(compiler, &rows[row]))
            continue;
        if (rows[row].action == ACTION_CALL && rows[row].target)
            compile_file(compiler, rows[row].target, in_cleanup || rows[row].in_cleanup);
        compile_row(compiler, row, in_cleanup || rows[row].in_cleanup);
    }
}

static void compile_profile(Compiler *compiler)
{
    Plan *plan = compiler->plan;
    const Program *program = plan->program;
    g_autofree uint8_t *visited = g_new0(uint8_t, program->count + 1);
    compiler->visited = visited;
    compiler->entries = g_new0(StepEntry, program->count + 1);
    /* Where calls cannot be followed, every file is still checked. Equipment has no rows. */
    int end = compiler->satellite->is_equipment ? 0 : program->broken ? program->count : 1;
    for (int first = 1; first <= end; first = program->rows[first].last + 1)
        compile_file(compiler, first, false);
    if (end)
        flow_check(compiler->input, program, compiler->satellite->id);
    compiler->visited = NULL;

    g_autoptr(GBytes) entries = g_bytes_new_take(compiler->entries, (program->count + 1) * sizeof(StepEntry));
    if (!g_hash_table_contains(plan->entries, entries))
        g_hash_table_add(plan->entries, g_bytes_ref(entries));
    plan->profiles[compiler->satellite->index].entries =
        g_bytes_get_data(g_hash_table_lookup(plan->entries, entries), NULL);
}

static GPtrArray *distinct_scopes(const Program *program)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *scopes = g_ptr_array_new();
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        for (size_t i = 0; i <= row->criterion_count; i++) {
            Scope *scope = (Scope *)(i < row->criterion_count ? row->criteria[i].scope : row->scope);
            if (scope && g_hash_table_add(seen, scope))
                g_ptr_array_add(scopes, scope);
        }
    return scopes;
}

/* Equal for two satellites if every row compiles the same for both. */
static char *profile_key(const Satellite *satellite, const GPtrArray *scopes)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %p %p %p ", satellite->is_equipment, (void *)satellite->telemetry,
                    (void *)satellite->commands, (void *)satellite->limits);
    for (const Link *link = satellite->links; link < satellite->links + satellite->link_count; link++) {
        const PluginTraits *traits = link->adapter ? plugin_use_traits(link->adapter) : &(PluginTraits){0};
        g_string_append_printf(key, "%s %u %u %ju %d%d%s\n", link->adapter ? plugin_use_name(link->adapter) : "",
                               traits->max_id, traits->max_data, (uintmax_t)traits->own_bytes,
                               link->command.transport != TRANSPORT_NONE, link->telemetry.transport != TRANSPORT_NONE,
                               link->name);
    }
    for (guint i = 0; i < scopes->len; i++)
        g_string_append_c(key, scope_includes(scopes->pdata[i], satellite->id) ? 'y' : 'n');
    return g_string_free(key, FALSE);
}

static void note_worked_out(void *context, const Step *step, const Instruction *instruction, bool in_cleanup)
{
    Compiler *compiler = context;
    note_approvals(compiler, step, instruction, in_cleanup);
    forms_check_link(compiler->input, compiler->satellite, step, instruction->place);
}

/* Equal for two satellites if their values take the same course, as far as the checks so far have read them. */
static char *values_key(const Plan *plan, const Satellite *satellite, const GPtrArray *scopes)
{
    g_autofree char *profile = profile_key(satellite, scopes);
    GString *key = g_string_new(profile);
    for (int slot = 0; slot < plan->program->own.variable_count; slot++) {
        Datum own = settings_own(plan->settings, satellite->index, slot);
        if (plan->program->variables[slot].is_read && own.text)
            g_string_append_printf(key, " %d %zu:%s", slot, strlen(own.text), own.text);
        else if (plan->program->variables[slot].is_read)
            g_string_append_printf(key, " %d %p", slot, (const void *)own.value.bytes.data);
    }
    return g_string_free(key, FALSE);
}

static void check_values(Compiler *compiler)
{
    /* In rows to follow. Names must be followed through every round, or else the procedure is refused. */
    enum { FOR_ALL = 200000, FOR_EACH = 2000, WITH_NAMES = 1000000 };
    const Plan *plan = compiler->plan;
    const Campaign *campaign = plan->campaign;
    g_autoptr(GPtrArray) scopes = distinct_scopes(plan->program);
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    compiler->follows_values = true;
    for (size_t i = 0; i < campaign->satellite_count - campaign->equipment_count; i++) {
        const Satellite *satellite = compiler->satellite = &campaign->satellites[i];
        g_autofree char *key = values_key(plan, satellite, scopes);
        if (g_hash_table_contains(checked, key) || !satellite->commands || !satellite->telemetry)
            continue;
        size_t allowance =
            plan->program->has_template ? WITH_NAMES : MAX(FOR_ALL / (g_hash_table_size(checked) + 1), FOR_EACH);
        value_check(&(ValueCheckSetup){compiler->input, plan, satellite, allowance, campaign->inputs_may_be_open,
                                       note_worked_out, compiler});
        g_hash_table_add(checked, values_key(plan, satellite, scopes));
    }
}

static void refuse_rows_for_equipment(Input *input, const Program *program, const Satellite *equipment)
{
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        if (row->scope && scope_includes(row->scope, equipment->id))
            input_fault(input, row->place, "satellite '%s': equipment runs no procedure; name a satellite that has it",
                        equipment->id);
}

static void compile_satellites(Compiler *compiler)
{
    Plan *plan = compiler->plan;
    g_autoptr(GPtrArray) scopes = distinct_scopes(plan->program);
    g_autoptr(GHashTable) profiles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < plan->campaign->satellite_count; i++) {
        const Satellite *satellite = compiler->satellite = &plan->campaign->satellites[i];
        const Commands *commands = satellite->commands;
        if (satellite->is_equipment && scopes->len)
            refuse_rows_for_equipment(compiler->input, plan->program, satellite);
        forms_start_satellite(plan->forms, satellite);
        if (g_hash_table_add(checked, g_strdup_printf("%p %p", (void *)satellite->telemetry, (void *)commands)))
            for (size_t command = 0; commands && command < commands->count; command++)
                forms_check_command(plan->forms, commands->items[command]);
        g_autofree char *key = profile_key(satellite, scopes);
        const Profile *same = g_hash_table_lookup(profiles, key);
        if (same) {
            plan->profiles[i] = *same;
        } else {
            compile_profile(compiler);
            g_hash_table_insert(profiles, g_steal_pointer(&key), &plan->profiles[i]);
        }
        forms_finish_satellite(plan->forms);
    }
}

Plan *plan_load(Input *input, const Campaign *campaign, const char *path)
{
    host_set_builtins(campaign->host, PLUGIN_RULE, METHOD_NAMES);
    Plan *plan = g_new(Plan, 1);
    const Program *program = program_load(input, path, campaign);
    *plan = (Plan){.campaign = campaign,
                   .program = program,
                   .forms = forms_new(input, campaign->host, program),
                   .profiles = g_new0(Profile, campaign->satellite_count + 1),
                   .entries = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
                   .approvals = g_array_new(FALSE, FALSE, sizeof(Approval)),
                   .value_approvals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .settings = settings_load(input, campaign, program)};

    g_autoptr(GHashTable) approved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Compiler compiler = {plan, input, .approved = approved};
    campaign_verify(campaign);
    compile_satellites(&compiler);
    if (compiler.has_values && !program->broken)
        check_values(&compiler);
    host_verify(campaign->host);
    hex_columns_check(input);
    if (path && !compiler.has_step && input_fault_count(input) == 0)
        input_fault(input, (Place){input_keep(input, path), 0}, "%s",
                    campaign->satellite_count > campaign->equipment_count
                        ? _("the procedure has no steps for these satellites")
                        : _("equipment takes commands only through a satellite that has it: give that to --only"));
    return plan;
}

void plan_free(Plan *plan)
{
    g_hash_table_unref(plan->entries);
    g_array_unref(plan->approvals);
    g_hash_table_unref(plan->value_approvals);
    g_free(plan->profiles);
    forms_free(plan->forms);
    g_free(plan);
}

const Approval *plan_approvals(const Plan *plan, size_t *count)
{
    *count = plan->approvals->len;
    return (const Approval *)plan->approvals->data;
}

bool plan_values_need(const Plan *plan, int row, const Approval *approval)
{
    g_autofree char *key = approval_key(approval, row);
    return g_hash_table_contains(plan->value_approvals, key);
}

bool plan_needs_answer(const Plan *plan, const Instruction *instruction)
{
    return instruction->action == ACTION_PROMPT ||
           (instruction->action == ACTION_ASK &&
            settings_given(plan->settings, instruction->arguments).value.kind == VALUE_NONE);
}

const Instruction *plan_first_question(const Plan *plan)
{
    return plan->first_question;
}

const Settings *plan_settings(const Plan *plan)
{
    return plan->settings;
}

const Program *plan_program(const Plan *plan)
{
    return plan->program;
}

bool plan_has_step(const Plan *plan, size_t satellite, int row)
{
    return plan->profiles[satellite].entries[row].has_step;
}

const Step *plan_shared_step(const Plan *plan, size_t satellite, int row)
{
    StepEntry entry = plan->profiles[satellite].entries[row];
    return entry.has_step ? forms_step(plan->forms, row, entry.form) : NULL;
}

StepOutline plan_outline(const Plan *plan, size_t satellite, int row)
{
    StepEntry entry = plan->profiles[satellite].entries[row];
    if (!entry.has_step)
        return (StepOutline){.description = ""};
    const Satellite *own = &plan->campaign->satellites[satellite];
    const char *name = forms_step(plan->forms, row, 0)->command;
    const Command *command = name ? commands_find(own->commands, name) : NULL;
    return (StepOutline){name, command ? command->description : "", own->links[entry.link].name};
}

const char *plan_failure(const Plan *plan, size_t satellite)
{
    return plan->profiles[satellite].failure;
}

const Campaign *plan_campaign(const Plan *plan)
{
    return plan->campaign;
}
