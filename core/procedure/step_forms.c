#include "procedure/step_forms.h"

#include "campaign/link_ties.h"
#include "campaign/own_bytes.h"
#include "judge/criterion_compile.h"
#include "procedure/step_sharing.h"

enum { KEPT_FORMS = 2, TRIALS_IN_A_BATCH = 256 };

typedef struct {
    const Satellite *satellite; /* for whom it was compiled; NULL while it is empty */
    const Step *step;
    Criteria criteria; /* of a dictionary's command, which has no step */
    bool sound;
} Form;

struct StepForms {
    const Program *program;
    /* Each of these three holds arrays of KEPT_FORMS. */
    Form **by_row;
    GHashTable *plain;   /* by name: for all rows that send a command by its name alone */
    GHashTable *checked; /* by Command */

    StepScope scope;
    Fitting *fitting;
    Input *trials; /* owns what is compiled only to be checked */
    size_t trial_count;
    bool has_new_rule; /* that host_verify has not seen */
};

StepForms *forms_new(Input *input, Host *host, const Program *program)
{
    StepForms *forms = g_new(StepForms, 1);
    *forms = (StepForms){program, g_new0(Form *, program->count + 1), g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new(NULL, NULL), .scope = {input, host, NULL, g_ptr_array_new(), program, NULL}};
    return forms;
}

void forms_free(StepForms *forms)
{
    g_free((void *)forms->by_row);
    g_hash_table_unref(forms->plain);
    g_hash_table_unref(forms->checked);
    g_ptr_array_unref(forms->scope.unbound);
    g_free(forms);
}

static Form *kept_new(const StepForms *forms)
{
    return input_own(forms->scope.input, g_new0(Form, KEPT_FORMS), g_free);
}

static Form *kept_in(const StepForms *forms, GHashTable *table, const void *key)
{
    Form *kept = g_hash_table_lookup(table, key);
    if (!kept)
        g_hash_table_insert(table, (void *)key, kept = kept_new(forms));
    return kept;
}

static void note_rules(StepForms *forms, Criteria criteria)
{
    for (size_t i = 0; i < criteria.count; i++)
        forms->has_new_rule |= criteria.items[i]->rule && !plugin_use_traits(criteria.items[i]->rule)->verified;
}

/* Finishes all that has been compiled, and drops the trials. */
static void finish_batch(StepForms *forms)
{
    if (forms->has_new_rule)
        host_verify(forms->scope.host);
    criteria_bind_rules(forms->scope.unbound);
    g_clear_pointer(&forms->trials, input_free);
    forms->trial_count = 0;
    forms->has_new_rule = false;
}

/* The index of the first empty form, or KEPT_FORMS, and the Input to compile that in. */
static int next_form(StepForms *forms, const Form *kept, Input **input)
{
    int form = 0;
    while (form < KEPT_FORMS && kept[form].satellite)
        form++;
    if (form == KEPT_FORMS && forms->trial_count++ == TRIALS_IN_A_BATCH)
        finish_batch(forms);
    if (form == KEPT_FORMS && !forms->trials)
        forms->trials = input_new_part(forms->scope.input);
    *input = form == KEPT_FORMS ? forms->trials : forms->scope.input;
    return form;
}

/* NULL if the adapter can carry such a command, or if that is not known. */
static const PluginTraits *exceeded_traits(const Link *link, uint32_t id, size_t size)
{
    const PluginTraits *traits = link->adapter ? plugin_use_traits(link->adapter) : NULL;
    return traits && traits->verified && (id > traits->max_id || size > traits->max_data) ? traits : NULL;
}

/* The adapter would put the CLTU inside a space packet, where no receiver looks for it. */
static bool misplaces_cltu(const Link *link, const Step *step)
{
    for (size_t i = 0; i < step->transform_count; i++)
        if (step->transforms[i] && g_str_equal(plugin_use_name(step->transforms[i]), "cltu"))
            return link_has_space_packets(link);
    return false;
}

/* A byte of a command that is spelled out which the adapter would overwrite, or -1. */
static int overwritten_byte(const Link *link, const Step *step)
{
    return step->definition ? -1 : own_bytes_find_change(link, step->data, (Bytes){0});
}

void forms_check_link(Input *input, const Satellite *satellite, const Step *step, Place place)
{
    if (!step->command || !satellite->link_count)
        return;
    const Link *link = &satellite->links[step->judgement.link];
    const PluginTraits *traits = exceeded_traits(link, step->id, step->data.size);
    if (misplaces_cltu(link, step))
        input_fault(input, place,
                    "transform 'cltu': the adapter %s would put the CLTU inside a space packet; give link '%s' the "
                    "layer 'frames' instead, with the option 'command: {spacecraft: ID, cltu: true}'",
                    plugin_use_name(link->adapter), link->name);
    if (overwritten_byte(link, step) >= 0)
        own_bytes_refuse_data(input, place, link->name, step->command, overwritten_byte(link, step));
    if (traits)
        input_fault(input, place,
                    "command %s has the id %u and %zu bytes of data, but the adapter %s takes ids up to %u and %u "
                    "bytes on this link",
                    step->command, step->id, step->data.size, plugin_use_name(link->adapter), traits->max_id,
                    traits->max_data);
}

static Fit form_fit(const StepForms *forms, const Form *form, const Instruction *instruction)
{
    const Satellite *satellite = forms->scope.satellite;
    const Step *step = form->step;
    Fit fit = form->sound ? step_fit(forms->fitting, step, instruction, form->satellite) : FIT_UNKNOWN;
    if (!fit || !step->command || !satellite->link_count)
        return fit;
    const Command *own = fit == FIT_SOUND ? commands_find(satellite->commands, step->command) : NULL;
    const Link *link = &satellite->links[step->judgement.link];
    bool exceeds = exceeded_traits(link, own ? own->id : step->id, MAX(step->data.size, own ? own->data.size : 0));
    return exceeds || misplaces_cltu(link, step) || overwritten_byte(link, step) >= 0 ? FIT_UNKNOWN : fit;
}

static StepEntry entry_of(const Step *step, int form)
{
    return (StepEntry){true, form, step->command ? step->judgement.link : step->judgement.judge_link};
}

const Step *forms_check_row(StepForms *forms, int row, StepEntry *entry)
{
    const Instruction *instruction = &forms->program->rows[row];
    Form **kept = &forms->by_row[row];
    if (!*kept)
        *kept =
            instruction_is_plain(instruction) ? kept_in(forms, forms->plain, instruction->command) : kept_new(forms);
    const Step *alike = NULL;
    for (int i = 0; i < KEPT_FORMS; i++) {
        const Form *form = &(*kept)[i];
        Fit fit = form_fit(forms, form, instruction);
        if (fit)
            *entry = entry_of(alike = form->step, fit == FIT_SAME ? i : KEPT_FORMS);
        if (fit == FIT_SAME)
            break;
    }
    if (alike)
        return alike;

    StepScope scope = forms->scope;
    int form = next_form(forms, *kept, &scope.input);
    size_t faults = input_fault_count(forms->scope.input);
    const Step *step = step_compile(&scope, instruction);
    forms_check_link(scope.input, scope.satellite, step, instruction->place);
    note_rules(forms, step->judgement.criteria);
    note_rules(forms, step->common);
    if (form < KEPT_FORMS)
        (*kept)[form] = (Form){scope.satellite, step, .sound = input_fault_count(scope.input) == faults};
    *entry = entry_of(step, form);
    return step;
}

void forms_check_command(StepForms *forms, const Command *command)
{
    const StepScope *scope = &forms->scope;
    const Satellite *satellite = scope->satellite;
    Form *kept = kept_in(forms, forms->checked, command);
    for (const Form *form = kept; form < kept + KEPT_FORMS; form++)
        if (form->sound && form->satellite->commands->common == satellite->commands->common &&
            criteria_fit(forms->fitting, form->criteria, form->satellite))
            return;
    CriterionScope criteria = {NULL,           scope->host, satellite->telemetry,
                               JUDGEMENT_SEND, command,     .unbound = scope->unbound};
    int form = next_form(forms, kept, &criteria.input);
    size_t faults = input_fault_count(scope->input);
    Criteria compiled = criteria_compile(&criteria, satellite->commands, NULL, 0, NULL);
    note_rules(forms, compiled);
    if (form < KEPT_FORMS)
        kept[form] = (Form){satellite, NULL, compiled, input_fault_count(scope->input) == faults};
}

void forms_start_satellite(StepForms *forms, const Satellite *satellite)
{
    forms->scope.satellite = satellite;
    forms->fitting = fitting_new(satellite);
}

void forms_finish_satellite(StepForms *forms)
{
    finish_batch(forms);
    g_clear_pointer(&forms->fitting, fitting_free);
}

const Step *forms_step(const StepForms *forms, int row, unsigned form)
{
    return form < KEPT_FORMS ? forms->by_row[row][form].step : NULL;
}
