#include "judge/guard.h"
#include "procedure/runner_private.h"

typedef struct {
    Guard *guard;
    bool armed;
} Posted;

static Posted *posted_at(const Runner *runner, guint index)
{
    return runner->guards->pdata[index];
}

static int row_at(const Runner *runner, guint index)
{
    return g_array_index(runner->guard_rows, int, index);
}

void guards_add(Runner *runner, int row)
{
    for (guint i = 0; i < runner->guard_rows->len; i++)
        if (row_at(runner, i) == row)
            return;
    Posted posted = {guard_new(runner->judge, &runner->steps[row]->judgement, runner->setup.events, runner->now),
                     false};
    g_array_append_val(runner->guard_rows, row);
    g_ptr_array_add(runner->guards, g_memdup2(&posted, sizeof posted));
}

static Guard *take_guard(Runner *runner, guint index)
{
    g_autofree Posted *posted = g_ptr_array_steal_index(runner->guards, index);
    g_array_remove_index(runner->guard_rows, index);
    return posted->guard;
}

void guards_end(Runner *runner, const char *label)
{
    for (guint i = runner->guards->len; i-- > 0;) {
        const char *own = runner->program->rows[row_at(runner, i)].label;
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
        if (!posted_at(runner, i)->armed)
            return false;
    return true;
}

void guards_packet(Runner *runner, int link, CachedPacket *cached)
{
    for (guint i = 0; i < runner->guards->len; i++) {
        guard_packet(posted_at(runner, i)->guard, link, cached);
        runner->stirred |= !posted_at(runner, i)->armed;
    }
}

void guards_loss(Runner *runner, int link, Nanos at)
{
    for (guint i = 0; i < runner->guards->len; i++)
        judgement_loss(guard_judgement(posted_at(runner, i)->guard), link, at);
}

static void report_broken(Runner *runner, guint index)
{
    int row = row_at(runner, index);
    Guard *guard = take_guard(runner, index);
    Event result = tell_about_row(runner, EVENT_RESULT, row);
    result.attempt = ++runner->position.serial;
    guard_report(guard, &result, runner->reason);
    guard_end(guard);
    outcome_fail(runner, &result, runner->program->rows[row].on_fail);
}

void guards_advance(Runner *runner)
{
    for (guint i = 0; i < runner->guards->len;) {
        Posted *posted = posted_at(runner, i);
        if (guard_advance(posted->guard, runner->now)) {
            report_broken(runner, i);
            continue;
        }
        if (!posted->armed && (posted->armed = judgement_has_evidence(guard_judgement(posted->guard))))
            tell_note(runner, "guard %s is in force", runner->program->rows[row_at(runner, i)].label);
        i++;
    }
}

Nanos guards_deadline(const Runner *runner)
{
    Nanos deadline = NANOS_NEVER;
    for (guint i = 0; i < runner->guards->len; i++) {
        Nanos own = guard_deadline(posted_at(runner, i)->guard);
        deadline = MIN(deadline, own);
    }
    return deadline;
}
