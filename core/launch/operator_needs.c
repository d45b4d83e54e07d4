#include "launch/operator_needs.h"

#include "procedure/course.h"
#include "procedure/satellite_steps.h"

typedef struct {
    const Plan *plan;
    GArray *unmet; /* the plan's approvals that no row has needed yet */
    OperatorNeeds needs;
    SatelliteSteps *steps;
    bool stopped;
} Search;

static bool needs_approval(const Step *step, const Approval *approval)
{
    if (!approval->hazardous)
        return step->unconfigured && g_str_equal(step->command, approval->command);
    for (size_t i = 0; i < step->hazard_count; i++)
        if (g_str_equal(step->hazards[i]->name, approval->command))
            return true;
    return false;
}

static void visit(void *context, const CourseRow *row)
{
    Search *search = context;
    const Instruction *instruction = &plan_program(search->plan)->rows[row->row];
    if (!search->stopped && !search->needs.question && plan_needs_answer(search->plan, instruction))
        search->needs.question = instruction;
    if (instruction->action != ACTION_SEND || (search->stopped && !row->safing))
        return;
    for (guint i = search->unmet->len; i-- > 0;) {
        Approval approval = g_array_index(search->unmet, Approval, i);
        if (approval.in_cleanup != row->in_cleanup || !(needs_approval(steps_get(search->steps, row->row), &approval) ||
                                                        plan_values_need(search->plan, row->row, &approval)))
            continue;
        approval.place = instruction->place;
        approval.spelt_by =
            approval.hazardous ? step_other_name(steps_get(search->steps, row->row), approval.command) : NULL;
        g_array_append_val(search->needs.approvals, approval);
        g_array_remove_index(search->unmet, i);
    }
}

OperatorNeeds operator_needs_find(const Plan *plan, GHashTable *const *cases, const RunProgress *progress,
                                  bool only_cleanup)
{
    size_t count;
    const Approval *all = plan_approvals(plan, &count);
    g_autoptr(GArray) unmet = g_array_append_vals(g_array_new(false, false, sizeof(Approval)), all, count);
    if (!cases && !progress)
        return (OperatorNeeds){g_steal_pointer(&unmet), plan_first_question(plan)};

    const Campaign *campaign = plan_campaign(plan);
    Search search = {plan, unmet, .needs = {.approvals = g_array_new(false, false, sizeof(Approval))}};
    for (size_t i = 0;
         i < campaign->satellite_count - campaign->equipment_count && (unmet->len || plan_first_question(plan)); i++) {
        const SatelliteProgress *own = progress && i < progress->satellite_count ? &progress->satellites[i] : NULL;
        Position position;
        if ((own && own->finished) ||
            !position_read(own ? own->position : NULL, plan_program(plan), &position, NULL, NULL))
            continue;
        search.stopped = position.stopped || only_cleanup;
        search.steps = steps_new(plan, &campaign->satellites[i], false);
        course_walk_to_end(
            &(Course){plan_program(plan), campaign->satellites[i].id, cases ? cases[i] : NULL, visit, &search},
            &position);
        steps_free(search.steps);
    }
    return search.needs;
}
