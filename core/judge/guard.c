#include "judge/guard.h"

#include "judge/trend.h"

struct Guard {
    const Satellite *satellite;
    const JudgementSetup *setup;
    Judgement *judgement;

    TrendFeed feed;
    Trend trends[]; /* of each criterion's first input */
};

/* The thresholds that a plot can show: those that are plain numbers. */
static TrendLimits limits_of(const Criterion *criterion)
{
    TrendLimits limits = {NAN, NAN, NAN, NAN};
    Method method = criterion->method;
    if (criterion->subject || method < METHOD_GT || method > METHOD_BETWEEN)
        return limits;
    bool is_floor = method == METHOD_BETWEEN || (method <= METHOD_GE) != (criterion->when == WHEN_NEVER);
    for (size_t i = 0; i < method_operands(method); i++) {
        if (criterion->operands[i].kind == OPERAND_CONSTANT)
            *(is_floor && !i ? &limits.red_low : &limits.red_high) = value_to_double(criterion->operands[i].value);
    }
    return limits;
}

static void use_setup(Guard *guard, const JudgementSetup *setup)
{
    guard->setup = setup;
    for (size_t i = 0; i < setup->criteria.count; i++)
        guard->trends[i].limits = limits_of(setup->criteria.items[i]);
}

Guard *guard_new(Judge *judge, const JudgementSetup *setup, bool was_in_force, EventSink sink, Nanos now)
{
    Guard *guard = g_malloc0(sizeof *guard + setup->criteria.count * sizeof(Trend));
    TrendFeed feed = {sink, (int)judge_satellite(judge)->index, now, setup->criteria.count, 0};
    *guard = (Guard){judge_satellite(judge), setup, judgement_new(judge, setup), feed};
    if (was_in_force)
        judgement_note_was_in_force(guard->judgement);
    use_setup(guard, setup);
    if (judgement_prepare(guard->judgement, now))
        judgement_open(guard->judgement, judge_next_instant(judge, now), 0);
    return guard;
}

void guard_free(Guard *guard)
{
    judgement_free(guard->judgement);
    g_free(guard);
}

static void flush_trends(Guard *guard)
{
    for (size_t i = 0; i < guard->setup->criteria.count; i++)
        trend_flush(&guard->trends[i], &guard->feed, guard->setup->criteria.items[i]->inputs[0]);
}

void guard_renew(Guard *guard, const JudgementSetup *setup, Nanos at)
{
    flush_trends(guard);
    use_setup(guard, setup);
    judgement_renew(guard->judgement, setup->criteria, at);
}

void guard_end(Guard *guard)
{
    flush_trends(guard);
    guard_free(guard);
}

Judgement *guard_judgement(const Guard *guard)
{
    return guard->judgement;
}

/* A rule or an expression has more to remember than one number. */
static bool can_save(const Criterion *criterion)
{
    return criterion_is_relative(criterion) && !criterion->rule && !criterion->subject;
}

/* The files may have changed by the resume. */
static uint32_t key_of(const Guard *guard, uint32_t identity, size_t index)
{
    const Criterion *criterion = guard->setup->criteria.items[index];
    const Field *field = &criterion->inputs[0]->field;
    const uint32_t parts[] = {index, g_str_hash(criterion->name), field->bit_offset, field->bit_length};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        identity = identity * UINT32_C(0x9E3779B1) + parts[i];
    return identity;
}

void guard_save_baselines(const Guard *guard, uint32_t identity, GuardBaselines *saved)
{
    for (size_t i = 0; i < guard->setup->criteria.count && saved->count < MOST_SAVED_BASELINES; i++) {
        Value raw =
            can_save(guard->setup->criteria.items[i]) ? judgement_settled_baseline(guard->judgement, i) : value_none();
        if (isfinite(value_to_double(raw)))
            saved->items[saved->count++] = (SavedBaseline){key_of(guard, identity, i), raw};
    }
}

bool guard_restore_baselines(Guard *guard, uint32_t identity, const GuardBaselines *saved)
{
    bool whole = true;
    for (size_t i = 0; i < guard->setup->criteria.count; i++) {
        const Criterion *criterion = guard->setup->criteria.items[i];
        const SavedBaseline *found = saved->items, *end = found + (can_save(criterion) ? saved->count : 0);
        while (found < end && found->key != key_of(guard, identity, i))
            found++;
        if (found < end)
            judgement_restore_baseline(guard->judgement, i, found->raw);
        whole &= found < end || !criterion_is_relative(criterion);
    }
    return whole;
}

void guard_packet(Guard *guard, int link, CachedPacket *cached)
{
    judgement_packet(guard->judgement, link, cached);
    for (size_t each = 0; each < guard->setup->criteria.count; each++) {
        const Criterion *criterion = guard->setup->criteria.items[each];
        const Parameter *parameter = criterion->inputs[0];
        if (parameter->packet != cached->packet ||
            link != criterion_input_link(criterion, 0, guard->satellite, guard->setup->judge_link))
            continue;
        size_t count = parameter_count(parameter, cached->data);
        for (size_t nth = 0; nth < count; nth++)
            trend_add(&guard->trends[each], &guard->feed, parameter, cached->at,
                      value_to_double(parameter_read(parameter, cached->data, nth).value));
    }
}

bool guard_advance(Guard *guard, Nanos now)
{
    return judgement_advance(guard->judgement, now);
}

Nanos guard_deadline(const Guard *guard)
{
    return judgement_deadline(guard->judgement);
}

void guard_report(const Guard *guard, Event *result, GString *reason)
{
    reason_set(reason, CAUSE_GUARD_BROKE);
    judgement_report(guard->judgement, guard->feed.sink, result, reason);
    result->result.verdict = judgement_is_unclear(guard->judgement) ? VERDICT_ERROR : VERDICT_FAIL;
}
