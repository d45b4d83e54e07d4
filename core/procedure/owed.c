/* A cleanup row whose link is down waits where it is. Only if later rows use another link is it put off: it joins the
 * position's owed rows, and so do that link's later commands, checks and waits. They run between other rows as soon as
 * the link is back.
 *
 * What must hold:
 * - The rows of one link run in the procedure's order.
 * - A row stays among the owed ones until it is done, so that a resumed run neither loses nor repeats it. */
#include "procedure/owed.h"

#include "procedure/cleanup_ahead.h"
#include "procedure/emit.h"
#include "procedure/equipment_wait.h"
#include "procedure/not_run.h"
#include "procedure/result.h"
#include "procedure/staging.h"
#include "procedure/stop.h"

#define OWED_ALARM "safing"
enum { NO_LINK = -1 };

/* Variables in its names can choose its link, and the row's values are not worked out yet. */
static const Step *named_step(const Runner *runner)
{
    const Step *named = runner_instruction(runner)->template_count
                            ? variables_find_step(runner_variables(runner), runner->steps, runner->position.row, NULL)
                            : NULL;
    return named ? named : runner_step(runner);
}

static int link_of_row(const Runner *runner)
{
    Action action = runner_instruction(runner)->action;
    if (action != ACTION_SEND && action != ACTION_CHECK)
        return NO_LINK;
    const JudgementSetup *setup = &named_step(runner)->judgement;
    return action == ACTION_SEND ? setup->link : setup->judge_link;
}

static bool is_usable(const Runner *runner, int link)
{
    return link_health_is_up(runner->tracker->health, link) &&
           (link != runner->failed_send.link || runner->now >= runner->failed_send.retry_at);
}

/* Returns how many it has copied. */
static int copy_owed_but(const Position *position, int left_out, OwedRow *rows)
{
    int count = 0;
    for (int i = 0; i < position->owed_count; i++)
        if (i != left_out)
            rows[count++] = position->owed[i];
    return count;
}

static bool has_owed(const Position *position, int link)
{
    for (int i = 0; i < position->owed_count; i++)
        if (position->owed[i].link == link)
            return true;
    return false;
}

/* A wait may need a place for each link. */
static bool is_full(const Position *position)
{
    return position->owed_count + SATELLITE_MAX_LINKS > POSITION_MOST_OWED;
}

static bool is_at_end(const Runner *runner)
{
    return runner_instruction(runner)->action == ACTION_END_OF_FILE && !runner->position.depth;
}

bool owed_blocks_row(const Runner *runner)
{
    const Position *position = &runner->position;
    if (is_at_end(runner))
        return position->owed_count > 0;
    if (!runner_in_cleanup(runner))
        return false;
    int link = link_of_row(runner);
    return (runner_instruction(runner)->action == ACTION_SEND && !is_usable(runner, link)) ||
           (!position->detour.row && (is_full(position) || has_owed(position, link)));
}

/* Its variables may have changed by the time that it runs, so it gets copies. The caller commits them. */
static void owe_row(Runner *runner, int link)
{
    Position *position = &runner->position;
    const Step *step = steps_get(runner->steps, position->row);
    int64_t kept_for = step && step->values ? ++position->serial : 0;
    position_append_round(g_string_truncate(runner->round, 0), position, runner->program);
    OwedRow rows[POSITION_MOST_OWED];
    int count = copy_owed_but(position, -1, rows);
    rows[count] = (OwedRow){position->row, link, kept_for, g_intern_string(runner->round->str)};
    position_set_owed(position, rows, count + 1);
    if (kept_for)
        staging_add_copies(runner, runner->computing.variables, kept_for);
}

void owed_note_wait(Runner *runner)
{
    Position *position = &runner->position;
    for (int link = 0; !position->detour.row && link < (int)runner->setup.satellite->link_count; link++)
        if (has_owed(position, link))
            owe_row(runner, link);
    staging_commit(runner, position->row);
}

bool owed_take_up(Runner *runner)
{
    Position *position = &runner->position;
    for (int i = 0; i < position->owed_count && !position->detour.row && position->phase != PHASE_OPEN; i++) {
        if (!is_usable(runner, position->owed[i].link))
            continue;
        position->detour = (Detour){position->row, position->phase, position->until, position->owed[i].link};
        runner_move_to(runner, position->owed[i].row);
        return runner_hand_back(runner);
    }
    return false;
}

static bool turn_back(Runner *runner)
{
    Position *position = &runner->position;
    runner_move_to(runner, position->detour.row);
    position->phase = position->detour.phase;
    position->until = position->detour.until;
    position->detour = (Detour){0};
    return runner_hand_back(runner);
}

bool owed_end_row(Runner *runner)
{
    Position *position = &runner->position;
    int at_hand = position_owed_at_hand(position);
    OwedRow rows[POSITION_MOST_OWED];
    if (at_hand >= 0)
        position_set_owed(position, rows, copy_owed_but(position, at_hand, rows));
    if (runner->owing_until && !position->owed_count) {
        runner->owing_until = 0;
        emit_alarm(runner, SOURCE_SAFING, OWED_ALARM, LEVEL_CLEARED, reason_add(NULL, CAUSE_CLEANUP_GOES_ON));
    }
    return position->detour.row && turn_back(runner);
}

char *owed_commands(const Runner *runner)
{
    GString *names = g_string_new(NULL);
    return g_string_free(names, !cleanup_ahead(runner, names));
}

static bool has_rows_for_another_link(const Runner *runner, int link)
{
    return runner->setup.satellite->link_count > 1 && cleanup_ahead(runner, NULL) & ~LINK_BIT(link);
}

bool owed_give_up(Runner *runner)
{
    result_put_off(runner, reason_add(NULL, CAUSE_NOT_SENT));
    g_autofree char *commands = owed_commands(runner);
    runner->position.stopped = true;
    not_run_all(runner);
    return stop_finish(runner, commands);
}

static void raise_alarm(Runner *runner, int link)
{
    if (runner->owing_until)
        return;
    Nanos hold = plan_campaign(runner->setup.plan)->hold;
    runner->owing_until = runner->now + hold;
    const LinkHealth *health = runner->tracker->health;
    emit_alarm(runner, SOURCE_SAFING, OWED_ALARM, LEVEL_ALARM,
               reason_add(NULL, CAUSE_CLEANUP_WAITS, runner->setup.satellite->links[link].name,
                          link_health_is_up(health, link) ? _("sending fails") : link_health_why(health, link),
                          words_span(hold).text));
}

static bool put_off(Runner *runner, int link)
{
    Position *position = &runner->position;
    owe_row(runner, link);
    position->phase = PHASE_DONE;
    position->until = runner->now;
    staging_commit(runner, position->row);
    if (!position_in_last_cleanup(position, runner->program))
        stop_satellite_for(runner, CAUSE_CLEANUP_PUT_OFF);
    emit_position(runner);
    return runner_hand_back(runner);
}

static bool await_link(Runner *runner, Nanos until)
{
    Nanos retry_at = runner->failed_send.retry_at;
    emit_waiting(runner, ACTIVITY_CONNECTING, until);
    runner->wake = retry_at > runner->now ? MIN(until, retry_at) : until;
    return false;
}

bool owed_wait(Runner *runner)
{
    Position *position = &runner->position;
    if (!owed_blocks_row(runner))
        return runner_hand_back(runner);
    if (owed_take_up(runner))
        return true;
    int link = link_of_row(runner);
    bool is_first = link != NO_LINK && !has_owed(position, link);
    /* In a new worker no link is up yet, and that is no cause for an alarm. */
    Nanos timeout = is_first || position->phase == PHASE_OPEN ? named_step(runner)->judgement.timeout : 0;
    /* A chamber's `timeout_s` may be hours. */
    if (position->stopped && link != NO_LINK && runner->setup.satellite->links[link].borrowed)
        timeout = MIN(timeout, runner->setup.satellite->links[link].stale_after);
    if (!runner->blocked_at)
        runner->blocked_at = runner->now;
    Nanos until = is_at_end(runner) ? runner->started + NANOS_PER_SECOND : runner->blocked_at + timeout;
    if (link != NO_LINK && runner->now < until)
        until = MIN(until, equipment_due_despite_dead_link(runner, link, runner->blocked_at));
    if (runner->now < until)
        return await_link(runner, until);
    result_put_off(runner, reason_add(NULL, CAUSE_NOT_SENT));
    if (position->detour.row)
        return turn_back(runner);
    if (!is_first && link != NO_LINK && !is_full(position))
        return put_off(runner, link);
    raise_alarm(runner, is_first ? link : position->owed[0].link);
    if (is_first && !is_full(position) && has_rows_for_another_link(runner, link))
        return put_off(runner, link);
    return runner->now < runner->owing_until ? await_link(runner, runner->owing_until) : owed_give_up(runner);
}
