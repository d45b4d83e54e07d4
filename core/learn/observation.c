#include "learn/observation.h"

#include "judge/method.h"
#include "learn/occurrence.h"
#include "learn/proposals.h"

#include <math.h>
#include <string.h>

enum { MOST_PROPOSED = 32, MOST_OF_AN_EVENT = 3 };
/* Of each finding. With 50,000 parameters, more would swell the record and help no reader. */
enum { MOST_COMPARED = 250 };

struct Observation {
    ObservationSetup setup;
    const Telemetry *telemetry;
    Nanos sent, closes;
    /* By packet. */
    PacketHistory **histories;
    bool *watched;
    bool *expected; /* it may be a periodic one that is slower than the window */
};

typedef struct {
    const Parameter *parameter;
    Change change;
    GArray *wordings;
    const CachedPacket *packet; /* the first that shows it */
    bool covered;
} Sighting;

typedef struct {
    const Observation *observation;
    const Sent *sent;
    GArray *kinds;   /* a byte for each watched parameter, in order */
    GArray *changes; /* a Sighting for each that changed */
} Survey;

Observation *observation_new(const ObservationSetup *setup, Nanos now)
{
    const Telemetry *telemetry = judge_satellite(setup->judge)->telemetry;
    size_t count = telemetry->packet_count;
    Observation *observation = g_new(Observation, 1);
    *observation = (Observation){*setup,
                                 telemetry,
                                 NANOS_NEVER,
                                 NANOS_NEVER,
                                 g_new0(PacketHistory *, count),
                                 g_new0(bool, count),
                                 g_new0(bool, count)};
    for (size_t i = 0; i < setup->watch_count; i++)
        observation->watched[setup->watch[i]->index] = true;
    for (size_t i = 0; i < count; i++) {
        CachedPacket *newest = packet_cache_of(judge_cache(setup->judge, setup->link), telemetry->packets[i]);
        Nanos stale_after = judge_stale_after(setup->judge, setup->link, telemetry->packets[i]);
        observation->watched[i] |= !setup->watch_count;
        observation->expected[i] = now - (newest ? newest->at : setup->listening_since) < stale_after;
        if (newest && observation->expected[i] &&
            newest->at >= judge_settled_from(setup->judge, setup->link, NULL, SETTLING_FULL))
            observation_packet(observation, setup->link, newest);
    }
    return observation;
}

void observation_free(Observation *observation)
{
    for (size_t i = 0; i < observation->telemetry->packet_count; i++)
        g_clear_pointer(&observation->histories[i], packet_history_free);
    g_free(observation->histories);
    g_free(observation->watched);
    g_free(observation->expected);
    g_free(observation);
}

void observation_open(Observation *observation, Nanos sent, Nanos closes)
{
    observation->sent = sent;
    observation->closes = closes;
}

void observation_packet(Observation *observation, int link, CachedPacket *cached)
{
    PacketHistory **history = &observation->histories[cached->packet->index];
    if (link != observation->setup.link || !observation->watched[cached->packet->index] ||
        cached->at >= observation->closes)
        return;
    *history = *history ? *history : packet_history_new();
    packet_history_add(*history, cached->at < observation->sent ? SIDE_BEFORE : SIDE_AFTER, cached);
}

/* Whether a criterion of `*` asks for this change already. */
static bool is_covered(const Survey *survey, const Trace *trace, const Change *change)
{
    const Criteria *common = &survey->observation->setup.common;
    Reading now = trace_reading(trace, change->arrival), baseline = trace_reading(trace, 0);
    for (size_t i = 0; i < common->count; i++) {
        const Criterion *criterion = common->items[i];
        if (criterion->rule || criterion_is_computed(criterion) || criterion->inputs[0] != trace->parameter ||
            criterion->when > WHEN_ONCE)
            continue;
        Operand operands[] = {criterion->operands[0], criterion->operands[1]};
        if (operands->kind == OPERAND_SEQUENCE)
            operands->value = value_integer(survey->sent->sequence);
        bool had = change->shape != SHAPE_EVENT && !criterion_is_relative(criterion) &&
                   method_holds(criterion, &baseline, &baseline, operands);
        if (!had && method_holds(criterion, &now, &baseline, operands))
            return true;
    }
    return false;
}

/* With `following`, only an argument or $sequence will do. */
static ChangeKind note_change(Survey *survey, const Trace *trace, Change change, bool following)
{
    g_autoptr(GArray) wordings = wordings_of(trace, &change, survey->sent);
    if (!wordings->len || (following && !g_array_index(wordings, Wording, 0).follows))
        return change.shape == SHAPE_EVENT ? CHANGE_DETAIL : CHANGE_UNSETTLED;
    Sighting sighting = {trace->parameter, change, g_steal_pointer(&wordings), trace->packets[change.arrival],
                         is_covered(survey, trace, &change)};
    g_array_append_val(survey->changes, sighting);
    return CHANGE_CHANGED;
}

static void survey_periodic(Survey *survey, const Packet *packet, const PacketHistory *history, uint8_t *kinds)
{
    const CachedPacket *pulse = NULL;
    for (size_t i = 0; i < packet->parameter_count; i++) {
        Trace trace;
        trace_read(&trace, history, &packet->parameters[i]);
        Change change = change_find(&trace);
        /* One packet must meet all `once` criteria of its kind together. */
        if (change.kind == CHANGE_CHANGED && change.shape == SHAPE_PULSE) {
            pulse = pulse ? pulse : trace.packets[change.arrival];
            change.kind = pulse == trace.packets[change.arrival] ? CHANGE_CHANGED : CHANGE_SURPLUS;
        }
        kinds[i] = change.kind == CHANGE_CHANGED ? note_change(survey, &trace, change, false) : change.kind;
    }
}

static void survey_occurrence(Survey *survey, const Packet *packet, const PacketHistory *history, uint8_t *kinds)
{
    const Telemetry *telemetry = survey->observation->telemetry;
    const CachedPacket *event = history ? occurrence_find(history, telemetry) : NULL;
    bool is_stream = event && packet->stale_after != 0 && history->sides[SIDE_AFTER].count > 1;
    size_t most = is_stream ? 1 : MOST_OF_AN_EVENT, told = 0;
    memset(kinds, event ? CHANGE_DETAIL : CHANGE_NO_EVENT, packet->parameter_count);
    /* If nothing tells it from others of its kind, a fixed part of its header still shows that it came. */
    for (int pass = 0; event && pass < 2 && !told; pass++)
        for (size_t i = 0; i < packet->parameter_count && !(pass && told); i++) {
            Trace trace;
            const Parameter *parameter = &packet->parameters[i];
            trace_read(&trace, history, parameter);
            Change change = {CHANGE_CHANGED, SHAPE_EVENT, trace.before, .exact = true, .band = {NAN, NAN}};
            while (change.arrival < trace.count && trace.packets[change.arrival] != event)
                change.arrival++;
            if (change.arrival == trace.count || (is_stream && trace_changes(&trace, 0, trace.count)))
                continue;
            bool tells = told < most && occurrence_is_told_by(parameter, pass ? &(Telemetry){0} : telemetry);
            kinds[i] = note_change(survey, &trace, change, !tells);
            told += kinds[i] == CHANGE_CHANGED;
        }
}

static void survey_packet(Survey *survey, const Packet *packet)
{
    const Observation *observation = survey->observation;
    const PacketHistory *history = observation->histories[packet->index];
    size_t first = survey->kinds->len;
    uint8_t *kinds = (uint8_t *)g_array_set_size(survey->kinds, first + packet->parameter_count)->data + first;
    bool has_baseline = history && history->sides[SIDE_BEFORE].count;
    bool started = history && history->sides[SIDE_AFTER].count > 1;
    if (packet->stale_after == 0 || (!has_baseline && (started || !observation->expected[packet->index])))
        survey_occurrence(survey, packet, history, kinds);
    else
        survey_periodic(survey, packet, history, kinds);
}

static int compare_sightings(const void *left, const void *right)
{
    const Sighting *first = left, *second = right;
    int grades[2];
    for (int i = 0; i < 2; i++) {
        const Sighting *sighting = i ? second : first;
        grades[i] = g_array_index(sighting->wordings, Wording, 0).follows ? -1 : (int)sighting->change.shape;
    }
    if (grades[0] != grades[1])
        return grades[0] - grades[1];
    return (first->packet->at > second->packet->at) - (first->packet->at < second->packet->at);
}

/* The next time, the effect may just miss a packet, and everything may take twice as long. */
static Nanos timeout_for(const Observation *observation, const Sighting *sighting)
{
    const Link *link = &judge_satellite(observation->setup.judge)->links[observation->setup.link];
    Nanos period = sighting->change.shape == SHAPE_EVENT ? 0 : MAX(sighting->packet->interval, 0);
    Nanos timeout = MAX(2 * (sighting->packet->at - observation->sent + period), link->lag);
    return MAX((timeout + NANOS_PER_SECOND - 1) / NANOS_PER_SECOND, 1) * NANOS_PER_SECOND;
}

static void propose(const Observation *observation, const Sighting *sighting, int64_t rank, EventSink sink,
                    const Event *observed)
{
    g_autofree char *name = parameter_full_name(sighting->parameter);
    g_hash_table_add(observation->setup.proposed, (Parameter *)sighting->parameter);
    for (guint i = 0; i < sighting->wordings->len; i++) {
        const Wording *wording = &g_array_index(sighting->wordings, Wording, i);
        ProposedCriterion proposal = {
            .attempt = observed->observed.attempt,
            .command = observed->observed.command,
            .parameter = name,
            .method = wording->method,
            .value = wording->value,
            .tolerance = wording->tolerance,
            .when = sighting->change.shape >= SHAPE_PULSE ? WHEN_ONCE : WHEN_AFTER,
            .low = wording->band.low,
            .high = wording->band.high,
            .rank = rank,
            .delay = sighting->packet->at - observation->sent,
            .timeout = timeout_for(observation, sighting),
            .weight = sighting->covered         ? WEIGHT_COVERED
                      : sighting->change.slight ? WEIGHT_SLIGHT
                                                : WEIGHT_FULL,
        };
        sink_emit(sink, &(Event){EVENT_PROPOSAL, observed->satellite, observed->at, .proposal = proposal});
    }
}

static void emit_comparison(EventSink sink, const Event *observed, ParameterComparison comparison)
{
    comparison.attempt = observed->observed.attempt;
    comparison.command = observed->observed.command;
    sink_emit(sink, &(Event){EVENT_COMPARISON, observed->satellite, observed->at, .comparison = comparison});
}

/* `change` may be NULL. */
static void compare(const Survey *survey, const Parameter *parameter, ChangeKind kind, const Change *change,
                    EventSink sink, const Event *observed)
{
    Trace trace;
    trace_read(&trace, survey->observation->histories[parameter->packet->index], parameter);
    size_t first = change && change->shape != SHAPE_PULSE ? change->arrival : trace.before;
    Reading last = trace.count > first ? trace_reading(&trace, trace.count - 1) : (Reading){0};
    Band band = kind == CHANGE_NOISE && trace_is_finite(&trace, 0, trace.count)
                    ? trace_convert(&trace, trace_band(&trace, 0, trace.count))
                    : (Band){NAN, NAN};
    g_autofree char *name = parameter_full_name(parameter), *constant = wording_constant(parameter, last);
    g_autofree char *before = trace_describe(&trace, 0, trace.before);
    g_autofree char *after = trace_describe(&trace, first, trace.count);
    g_autofree char *argument = wording_argument(parameter, last, band, survey->sent);
    emit_comparison(sink, observed,
                    (ParameterComparison){.parameter = name,
                                          .change = kind,
                                          .before = before,
                                          .after = after,
                                          .value = value_to_double(last.value),
                                          .constant = constant,
                                          .argument = argument});
}

static void compare_all(const Survey *survey, EventSink sink, const Event *observed)
{
    const Observation *observation = survey->observation;
    const uint8_t *kinds = (const uint8_t *)survey->kinds->data;
    size_t counts[CHANGE_COUNT] = {0}, unlisted = 0;
    for (guint i = 0; i < survey->changes->len; i++) {
        const Sighting *sighting = &g_array_index(survey->changes, Sighting, i);
        if (i < MOST_COMPARED)
            compare(survey, sighting->parameter, i < MOST_PROPOSED ? CHANGE_CHANGED : CHANGE_SURPLUS, &sighting->change,
                    sink, observed);
        else
            unlisted++;
    }
    for (size_t i = 0; i < observation->telemetry->packet_count; i++) {
        const Packet *packet = observation->telemetry->packets[i];
        for (size_t p = 0; observation->watched[i] && p < packet->parameter_count; p++) {
            const Parameter *parameter = &packet->parameters[p];
            ChangeKind kind = *kinds++;
            if (kind == CHANGE_CHANGED)
                continue;
            bool silent = !observation->histories[i];
            if (g_hash_table_contains(observation->setup.proposed, parameter) ||
                ((!silent || kind == CHANGE_NO_EVENT) && counts[kind]++ < MOST_COMPARED))
                compare(survey, parameter, kind, NULL, sink, observed);
            else
                unlisted++;
        }
    }
    if (unlisted)
        emit_comparison(sink, observed,
                        (ParameterComparison){.change = CHANGE_NOT_LISTED, .not_listed = (int64_t)unlisted});
}

static void clear_sighting(void *sighting)
{
    g_array_unref(((Sighting *)sighting)->wordings);
}

void observation_report(const Observation *observation, const Sent *sent, EventSink sink, const Event *observed)
{
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, 1);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Sighting));
    g_array_set_clear_func(changes, clear_sighting);
    Survey survey = {observation, sent, kinds, changes};
    for (size_t i = 0; i < observation->telemetry->packet_count; i++)
        if (observation->watched[i])
            survey_packet(&survey, observation->telemetry->packets[i]);
    g_array_sort(changes, compare_sightings);
    for (guint i = 0; i < MIN(changes->len, MOST_PROPOSED); i++)
        propose(observation, &g_array_index(changes, Sighting, i), i + 1, sink, observed);
    compare_all(&survey, sink, observed);
}
