#include "rejudge/replay_branches.h"

#include "procedure/requirements.h"
#include "rejudge/replay_changes.h"

bool replay_branches_saw_other_packet(const Replay *replay, const ScheduleEntry *entry, const Judgement *judgement)
{
    return judgement_verdict(judgement) == (entry->was_true ? VERDICT_FAIL : VERDICT_PASS) &&
           replay->now <= MAX(entry->at, entry->ended) && !replay_changes_branch(replay, entry->row);
}

void replay_branches_compare(Replay *replay, const ScheduleEntry *entry, const Judgement *judgement, Cause cut)
{
    Verdict verdict = cut == CAUSE_NONE ? judgement_verdict(judgement) : VERDICT_ERROR;
    Position position;
    if (verdict == (entry->was_true ? VERDICT_PASS : VERDICT_FAIL) || *replay->setup.error ||
        !position_read(entry->position, replay->program, &position, NULL, replay->setup.error))
        return;
    g_autoptr(GString) round = g_string_new(NULL);
    g_autoptr(GString) requirement = g_string_new(NULL);
    position_append_round(round, &position, replay->program);
    requirements_add_calls(requirement, replay->program, &position, NULL);
    requirements_add(requirement, replay->program, entry->row, NULL);
    Event event = step_blank_result(replay->setup.plan, entry->row, replay->tracker->satellite,
                                    round->len ? round->str : NULL, replay->now);
    event.result.attempt = ++*replay->setup.last_attempt;
    event.result.step.case_name = position_case(&position, replay->program);
    event.result.requirement = requirement->len ? requirement->str : NULL;

    GString *reason = g_string_truncate(replay->reason, 0);
    if (verdict != VERDICT_ERROR)
        reason_add(reason, CAUSE_OTHER_BRANCH);
    if (cut == CAUSE_NONE)
        judgement_report(judgement, replay->setup.events, &event, reason);
    else
        reason_add(reason, cut);
    const char *was = entry->kind == ENTRY_LENGTH ? VERDICT_NAMES[VERDICT_UNJUDGED]
                      : entry->was_true           ? "true"
                                                  : "false";
    event.result.verdict = VERDICT_ERROR;
    event.result.reason = reason_in(reason_add(reason, CAUSE_RUN_SAID, was));
    replay->setup.changed(replay->setup.events.context, &event.result.step, was, VERDICT_NAMES[VERDICT_ERROR]);
    replay_emit_result(replay, &event);
}
