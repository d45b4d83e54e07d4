#include "procedure/plan.h"

#include "input/hex_column.h"
#include "judge/criterion_compile.h"
#include "procedure/flow_check.h"
#include "procedure/step_sharing.h"

struct Plan {
    const Campaign *campaign;
    const Program *program;
    GPtrArray *profiles;  /* arrays of Step by row, each shared by the satellites that the files treat alike */
    const Step ***steps;  /* by satellite */
    GHashTable *failures; /* by profile */
    GArray *approvals;
    const Place *first_prompt;
};

/* What was last compiled without a fault, and for whom. */
typedef struct {
    const Satellite *satellite;
    const Step *step;
    Criteria criteria; /* of a dictionary's command, which has no step */
} Precedent;

typedef struct {
    Plan *plan;
    StepScope scope;
    const Step **steps;
    GHashTable *plain;    /* a Precedent for each command that is sent by name alone */
    GHashTable *checked;  /* a Precedent for each Command */
    Precedent *by_row;    /* for the other rows */
    GHashTable *approved; /* a key for each of plan->approvals */
    uint8_t *visited;     /* by a file's first row: 1 once it was compiled outside cleanup, 2 inside */
    bool has_step;
} Compiler;

static void note_approval(Compiler *compiler, Approval approval)
{
    GArray *approvals = compiler->plan->approvals;
    g_autofree char *key = g_strdup_printf("%d%d%s", approval.hazardous, approval.in_cleanup, approval.command);
    if (g_hash_table_add(compiler->approved, g_steal_pointer(&key)))
        g_array_append_val(approvals, approval);
}

static Precedent *precedent_in(GHashTable *table, const void *key)
{
    Precedent *precedent = g_hash_table_lookup(table, key);
    if (!precedent)
        g_hash_table_insert(table, (void *)key, precedent = g_new0(Precedent, 1));
    return precedent;
}

static const Step *step_for(Compiler *compiler, int row)
{
    const Instruction *instruction = &compiler->plan->program->rows[row];
    const Satellite *satellite = compiler->scope.satellite;
    Precedent *last = instruction_is_plain(instruction) ? precedent_in(compiler->plain, instruction->command)
                                                        : &compiler->by_row[row];
    if (last->step && (last->satellite == satellite || step_suits(last->step, instruction, last->satellite, satellite)))
        return last->step;
    size_t faults = input_fault_count(compiler->scope.input);
    const Step *step = step_compile(&compiler->scope, instruction);
    if (input_fault_count(compiler->scope.input) == faults) /* or else each such row must get its message */
        *last = (Precedent){.satellite = satellite, .step = step};
    return step;
}

static void compile_row(Compiler *compiler, int row, bool in_cleanup)
{
    const Instruction *instruction = &compiler->plan->program->rows[row];
    Action action = instruction->action;
    compiler->has_step |= action <= ACTION_PROMPT;
    if (action == ACTION_PROMPT && !compiler->plan->first_prompt)
        compiler->plan->first_prompt = &instruction->place;
    if (action != ACTION_SEND && action != ACTION_RECORD && action != ACTION_LIMITS && !instruction->criterion_count)
        return;
    if (!compiler->steps[row])
        compiler->steps[row] = step_for(compiler, row);
    const Step *step = compiler->steps[row];
    if (step->failure)
        g_hash_table_insert(compiler->plan->failures, compiler->steps, (char *)step->failure);
    for (size_t i = 0; i < step->hazard_count; i++)
        note_approval(compiler, (Approval){step->hazards[i], instruction->place, true, in_cleanup});
    if (step->unconfigured)
        note_approval(compiler, (Approval){step->command, instruction->place, false, in_cleanup});
}

/* A block that leaves a satellite out does so with all its rows. */
static bool applies(const Compiler *compiler, const Instruction *instruction)
{
    const Instruction *rows = compiler->plan->program->rows;
    const char *id = compiler->scope.satellite->id;
    bool follows_block = instruction->action == ACTION_END || instruction->action == ACTION_ELSE;
    bool named = scope_includes(instruction->scope, id);
    for (int block = instruction->block; block; block = rows[block].block)
        if (!scope_includes(rows[block].scope, id)) {
            if (instruction->scope && named)
                input_fault(compiler->scope.input, instruction->place,
                            "this row is for %s, but the %s of line %u around it is not", id,
                            ACTION_NAMES[rows[block].action], rows[block].place.line);
            return false;
        }
    if (follows_block && !named)
        input_fault(compiler->scope.input, instruction->place,
                    "this %s is not for %s, but the block that it belongs to is", ACTION_NAMES[instruction->action],
                    id);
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

static const Step **compile_profile(Compiler *compiler)
{
    const Program *program = compiler->plan->program;
    g_autofree uint8_t *visited = g_new0(uint8_t, program->count + 1);
    compiler->visited = visited;
    compiler->steps = g_new0(const Step *, program->count + 1);
    g_ptr_array_add(compiler->plan->profiles, compiler->steps);
    /* Where calls cannot be followed, every file is still checked. */
    for (int first = 1; first <= (program->broken ? program->count : 1); first = program->rows[first].last + 1)
        compile_file(compiler, first, false);
    flow_check(compiler->scope.input, program, compiler->scope.satellite->id);
    compiler->visited = NULL;
    return compiler->steps;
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
    g_string_printf(key, "%p %p %p ", (void *)satellite->telemetry, (void *)satellite->commands,
                    (void *)satellite->limits);
    for (const Link *link = satellite->links; link < satellite->links + satellite->link_count; link++)
        g_string_append_printf(key, "%d%d%s\n", link->command.transport != TRANSPORT_NONE,
                               link->telemetry.transport != TRANSPORT_NONE, link->name);
    for (guint i = 0; i < scopes->len; i++)
        g_string_append_c(key, scope_includes(scopes->pdata[i], satellite->id) ? 'y' : 'n');
    return g_string_free(key, FALSE);
}

static void check_dictionary(Compiler *compiler)
{
    const StepScope *scope = &compiler->scope;
    const Commands *commands = scope->satellite->commands;
    CriterionScope criteria = {scope->input, scope->host, scope->satellite->telemetry, JUDGEMENT_SEND,
                               .unbound = scope->unbound};
    for (size_t i = 0; commands && i < commands->count; i++) {
        criteria.command = commands->items[i];
        Precedent *last = precedent_in(compiler->checked, criteria.command);
        if (last->satellite && criteria_suit(last->criteria, last->satellite, scope->satellite))
            continue;
        size_t faults = input_fault_count(scope->input);
        Criteria compiled = criteria_compile(&criteria, commands, NULL, 0, NULL);
        if (input_fault_count(scope->input) == faults)
            *last = (Precedent){.satellite = scope->satellite, .criteria = compiled};
    }
}

static void compile_satellites(Compiler *compiler)
{
    Plan *plan = compiler->plan;
    g_autoptr(GPtrArray) scopes = distinct_scopes(plan->program);
    g_autoptr(GHashTable) profiles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < plan->campaign->satellite_count; i++) {
        const Satellite *satellite = compiler->scope.satellite = &plan->campaign->satellites[i];
        if (g_hash_table_add(checked,
                             g_strdup_printf("%p %p", (void *)satellite->telemetry, (void *)satellite->commands)))
            check_dictionary(compiler);
        g_autofree char *key = profile_key(satellite, scopes);
        plan->steps[i] = g_hash_table_lookup(profiles, key);
        if (!plan->steps[i]) {
            plan->steps[i] = compile_profile(compiler);
            g_hash_table_insert(profiles, g_steal_pointer(&key), plan->steps[i]);
        }
    }
}

/* What an adapter can carry is known only once the plugins have been asked. */
static void check_against_adapters(Input *input, const Plan *plan)
{
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < plan->campaign->satellite_count; i++) {
        const Satellite *satellite = &plan->campaign->satellites[i];
        for (int link = 0; link < (int)satellite->link_count; link++) {
            const PluginUse *adapter = satellite->links[link].adapter;
            const PluginTraits *traits = adapter ? plugin_use_traits(adapter) : NULL;
            if (!traits || !traits->verified ||
                !g_hash_table_add(checked, g_strdup_printf("%p %d %u %u", (void *)plan->steps[i], link, traits->max_id,
                                                           traits->max_data)))
                continue;
            for (int row = 1; row <= plan->program->count; row++) {
                const Step *step = plan->steps[i][row];
                if (step && step->command && step->judgement.link == link &&
                    (step->id > traits->max_id || step->data.size > traits->max_data))
                    input_fault(input, plan->program->rows[row].place,
                                "command %s has the id %u and %zu bytes of data, but the adapter %s takes ids up to %u "
                                "and %u bytes",
                                step->command, step->id, step->data.size, plugin_use_name(adapter), traits->max_id,
                                traits->max_data);
            }
        }
    }
}

Plan *plan_load(Input *input, const Campaign *campaign, const char *path)
{
    host_set_builtins(campaign->host, PLUGIN_RULE, METHOD_NAMES);
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.campaign = campaign,
                   .program = program_load(input, path, campaign->roster),
                   .profiles = g_ptr_array_new_with_free_func(g_free),
                   .steps = g_new0(const Step **, campaign->satellite_count + 1),
                   .failures = g_hash_table_new(NULL, NULL),
                   .approvals = g_array_new(FALSE, FALSE, sizeof(Approval))};

    g_autoptr(GPtrArray) unbound = g_ptr_array_new();
    g_autoptr(GHashTable) plain = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) checked = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree Precedent *by_row = g_new0(Precedent, plan->program->count + 1);
    g_autoptr(GHashTable) approved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Compiler compiler = {plan,
                         {input, campaign->host, NULL, unbound},
                         .plain = plain,
                         .checked = checked,
                         .by_row = by_row,
                         .approved = approved};
    campaign_verify(campaign);
    compile_satellites(&compiler);
    host_verify(campaign->host);
    criteria_bind_rules(unbound);
    check_against_adapters(input, plan);
    hex_columns_check(input);
    if (path && !compiler.has_step && input_fault_count(input) == 0)
        input_fault(input, (Place){input_keep(input, path), 0}, "the procedure has no steps for these satellites");
    return plan;
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->profiles);
    g_hash_table_unref(plan->failures);
    g_array_unref(plan->approvals);
    g_free(plan->steps);
    g_free(plan);
}

const Approval *plan_approvals(const Plan *plan, size_t *count)
{
    *count = plan->approvals->len;
    return (const Approval *)plan->approvals->data;
}

const Place *plan_first_prompt(const Plan *plan)
{
    return plan->first_prompt;
}

const Program *plan_program(const Plan *plan)
{
    return plan->program;
}

const Step *const *plan_steps(const Plan *plan, size_t satellite)
{
    return plan->steps[satellite];
}

const char *plan_failure(const Plan *plan, size_t satellite)
{
    return g_hash_table_lookup(plan->failures, plan->steps[satellite]);
}

const Campaign *plan_campaign(const Plan *plan)
{
    return plan->campaign;
}
