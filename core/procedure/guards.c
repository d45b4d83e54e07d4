#include "judge/trend.h"
#include "procedure/runner_state.h"

struct Guard {
    int row;
    const TrialSetup *setup;
    Trial *trial;
    Nanos wake, give_up; /* while it waits to open */
    bool armed;
    TrendFeed feed;
    Trend trends[]; /* of each criterion's first input */
};

void guards_add(Runner *runner, int row)
{
    for (guint i = 0; i < runner->guard_rows->len; i++)
        if (g_array_index(runner->guard_rows, int, i) == row)
            return;
    const TrialSetup *setup = &runner->steps[row]->trial;
    Guard *guard = g_malloc0(sizeof *guard + setup->criteria.count * sizeof(Trend));
    *guard = (Guard){row,
                     setup,
                     trial_new(runner->judge, setup),
                     runner->now,
                     NANOS_NEVER,
                     false,
                     {runner->setup.events, (int)runner->setup.satellite->index, runner->now, setup->criteria.count}};
    g_array_append_val(runner->guard_rows, row);
    g_ptr_array_add(runner->guards, guard);
}

static Guard *take_guard(Runner *runner, guint index)
{
    Guard *guard = g_ptr_array_steal_index(runner->guards, index);
    g_array_remove_index(runner->guard_rows, index);
    return guard;
}

static void guard_free(Guard *guard)
{
    trial_free(guard->trial);
    g_free(guard);
}

static void guard_end(Guard *guard)
{
    for (size_t i = 0; i < guard->setup->criteria.count; i++)
        trend_flush(&guard->trends[i], &guard->feed, guard->setup->criteria.items[i]->inputs[0]);
    guard_free(guard);
}

void guards_end(Runner *runner, const char *label)
{
    for (guint i = runner->guards->len; i-- > 0;) {
        const char *own = runner->program->rows[g_array_index(runner->guard_rows, int, i)].label;
        if (label && !g_str_equal(label, own))
            continue;
        guard_end(take_guard(runner, i));
        tell_note(runner, "guard %s has ended", own);
    }
}

void guards_free(Runner *runner)
{
    while (runner->guards->len)
        guard_free(take_guard(runner, 0));
}

bool guards_are_armed(const Runner *runner)
{
    for (guint i = 0; i < runner->guards->len; i++)
        if (!((const Guard *)runner->guards->pdata[i])->armed)
            return false;
    return true;
}

void guards_packet(Runner *runner, int link, Snapshot *snapshot)
{
    for (guint i = 0; i < runner->guards->len; i++) {
        Guard *guard = runner->guards->pdata[i];
        trial_packet(guard->trial, link, snapshot);
        runner->stirred |= !guard->armed;
        for (size_t each = 0; link == guard->setup->judge_link && each < guard->setup->criteria.count; each++) {
            const Parameter *parameter = guard->setup->criteria.items[each]->inputs[0];
            size_t count = parameter->packet == snapshot->packet ? parameter_count(parameter, snapshot->data) : 0;
            for (size_t nth = 0; nth < count; nth++)
                trend_add(&guard->trends[each], &guard->feed, parameter, snapshot->at,
                          value_to_double(parameter_read(parameter, snapshot->data, nth).value));
        }
    }
}

void guards_loss(Runner *runner, int link, Nanos at)
{
    for (guint i = 0; i < runner->guards->len; i++)
        trial_loss(((Guard *)runner->guards->pdata[i])->trial, link, at);
}

static void open_when_ready(const Runner *runner, Guard *guard)
{
    guard->wake = trial_lag_until(guard->trial);
    if (runner->now < guard->wake)
        return;
    if (guard->give_up == NANOS_NEVER) {
        const Packet *packet = guard->setup->criteria.items[0]->inputs[0]->packet;
        guard->give_up = runner->now + judge_stale_after(runner->judge, guard->setup->judge_link, packet);
    }
    guard->wake = guard->give_up;
    if (runner->now < guard->give_up && !trial_is_ready(guard->trial, runner->now))
        return;
    guard->wake = NANOS_NEVER;
    if (trial_prepare(guard->trial, runner->now))
        trial_open(guard->trial, judge_next_instant(runner->judge, runner->now), 0);
}

static void report_broken(Runner *runner, guint index)
{
    Guard *guard = take_guard(runner, index);
    const Instruction *instruction = &runner->program->rows[guard->row];
    Event result = tell_about_row(runner, EVENT_RESULT, guard->row);
    result.attempt = ++runner->position.serial;
    trial_report(guard->trial, runner->setup.events, &result, g_string_assign(runner->reason, "The guard broke"));
    result.status = verdict_name(VERDICT_FAIL);
    guard_end(guard);
    outcome_fail(runner, &result, instruction->on_fail);
}

void guards_advance(Runner *runner)
{
    for (guint i = 0; i < runner->guards->len;) {
        Guard *guard = runner->guards->pdata[i];
        if (guard->wake != NANOS_NEVER)
            open_when_ready(runner, guard);
        if (trial_advance(guard->trial, runner->now)) {
            report_broken(runner, i);
            continue;
        }
        if (!guard->armed && (guard->armed = trial_has_evidence(guard->trial)))
            tell_note(runner, "guard %s is in force", runner->program->rows[guard->row].label);
        i++;
    }
}

Nanos guards_deadline(const Runner *runner)
{
    Nanos deadline = NANOS_NEVER;
    for (guint i = 0; i < runner->guards->len; i++) {
        const Guard *guard = runner->guards->pdata[i];
        Nanos own = MIN(guard->wake, trial_deadline(guard->trial));
        deadline = MIN(deadline, own);
    }
    return deadline;
}
