#include "procedure/doubt.h"

#include "procedure/staging.h"

/* With more combinations of values than this, any result is taken for possible. */
enum { MOST_TRIALS = 1024 };

static VariablePlace place_of(const Runner *runner, int slot, int depth)
{
    return depth == DOUBT_NOW ? variables_doubt_of((VariablePlace){slot, position_kept_for(&runner->position)})
                              : (VariablePlace){slot, VARIABLES_IN_DOUBT - 1 - depth};
}

/* NULL for none. It lasts until the next commit. */
static const char *kept_values(const Runner *runner, int slot, int depth)
{
    Datum kept =
        slot < runner->program->own.variable_count ? (Datum){0} : staging_get(runner, place_of(runner, slot, depth));
    return kept.value.kind == VALUE_NONE ? NULL : kept.value.kind == VALUE_TEXT ? kept.text : VALUE_SET_ANY;
}

static void keep_values(Runner *runner, int slot, int depth, const char *values)
{
    if (g_strcmp0(values, kept_values(runner, slot, depth)) != 0)
        staging_put(runner, place_of(runner, slot, depth),
                    values ? (Datum){value_text(values, strlen(values)), .text = values} : (Datum){0});
}

bool doubt_has(const Runner *runner, int slot)
{
    return kept_values(runner, slot, DOUBT_NOW);
}

void doubt_set(Runner *runner, int slot, const char *values)
{
    keep_values(runner, slot, DOUBT_NOW, values && value_set_has_several(values) ? values : NULL);
}

static GString *copy_values(const Runner *runner, int slot, int depth)
{
    const char *kept = kept_values(runner, slot, depth);
    return kept ? g_string_new(kept) : value_set_new();
}

GString *doubt_values(const Runner *runner, int slot)
{
    GString *values = copy_values(runner, slot, DOUBT_NOW);
    value_set_add(values, staging_get(runner, (VariablePlace){slot, 0}));
    return values;
}

void doubt_add(Runner *runner, int slot, int depth, const char *more)
{
    g_autoptr(GString) values = depth == DOUBT_NOW ? doubt_values(runner, slot) : copy_values(runner, slot, depth);
    value_set_join(values, more);
    if (depth == DOUBT_NOW)
        doubt_set(runner, slot, values->str);
    else
        keep_values(runner, slot, depth, values->str);
}

void doubt_end_depth(Runner *runner, const ProgramFile *file, int depth, GHashTable *changeable)
{
    for (int slot = file->first_variable; slot < file->first_variable + file->variable_count; slot++) {
        const char *waiting = kept_values(runner, slot, depth);
        if (waiting || (changeable && g_hash_table_contains(changeable, GINT_TO_POINTER(slot))))
            doubt_add(runner, slot, DOUBT_NOW, waiting ? waiting : VALUE_SET_ANY);
        keep_values(runner, slot, depth, NULL);
    }
}

typedef struct {
    int slot;
    Datum datum;
    const char *rest; /* of its value set */
} Pick;

/* Something is worked out once for each combination of values. A variable gets its Pick when it is first read. */
typedef struct {
    Runner *runner;
    OtherWay *way;
    GArray *picks;
    Scratch *scratch;
    int count;
    bool is_open; /* not every value was tried */
} Trials;

static Trials trials_new(Runner *runner, OtherWay *way)
{
    return (Trials){runner, way, g_array_new(FALSE, FALSE, sizeof(Pick)), .scratch = scratch_new()};
}

static void trials_clear(Trials *trials)
{
    g_array_unref(trials->picks);
    g_ptr_array_unref(trials->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trials, trials_clear)

static Datum read_pick(void *context, const Reference *reference)
{
    Trials *trials = context;
    if (reference->kind != REFERENCE_VARIABLE)
        return staging_read(trials->runner, reference);
    for (guint i = 0; i < trials->picks->len; i++)
        if (g_array_index(trials->picks, Pick, i).slot == reference->index)
            return g_array_index(trials->picks, Pick, i).datum;
    const GString *on_way = trials->way ? g_hash_table_lookup(trials->way, GINT_TO_POINTER(reference->index)) : NULL;
    Pick pick = {reference->index,
                 .rest = on_way ? on_way->str : kept_values(trials->runner, reference->index, DOUBT_NOW)};
    if (!pick.rest || !value_set_next(&pick.rest, trials->scratch, &pick.datum))
        return staging_read(trials->runner, reference);
    trials->is_open |= pick.datum.value.kind == VALUE_NONE;
    g_array_append_val(trials->picks, pick);
    return pick.datum;
}

static bool next_trial(Trials *trials)
{
    for (GArray *picks = trials->picks; picks->len && !trials->is_open; g_array_set_size(picks, picks->len - 1)) {
        Pick *last = &g_array_index(picks, Pick, picks->len - 1);
        if (value_set_next(&last->rest, trials->scratch, &last->datum)) {
            trials->is_open = ++trials->count == MOST_TRIALS;
            return !trials->is_open;
        }
    }
    return false;
}

void doubt_add_results(Runner *runner, OtherWay *way, const Expression *expression, GString *results)
{
    g_auto(Trials) trials = trials_new(runner, way);
    do {
        Datum result;
        g_autoptr(GPtrArray) scratch = scratch_new();
        bool works = expression_evaluate(expression, &(Evaluation){read_pick, &trials, scratch}, &result, NULL);
        value_set_add(results, works ? result : (Datum){0});
    } while (next_trial(&trials));
    if (trials.is_open)
        value_set_join(results, VALUE_SET_ANY);
}

/* Whether the condition at hand may have this truth with the values of the present trial, and the present telemetry. */
static bool may_be(Trials *trials, BoundStep *room, Truth truth)
{
    const Runner *runner = trials->runner;
    Step planned = *runner->computing.planned;
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    for (size_t i = 0; i < planned.judgement.criteria.count; i++)
        if (planned.judgement.criteria.items[i]->when == WHEN_BEFORE)
            g_ptr_array_add(before, (void *)planned.judgement.criteria.items[i]);
    planned.judgement.criteria = (Criteria){(const Criterion **)before->pdata, before->len};
    planned.encoded = runner_step(runner)->encoded; /* a command keeps its arguments */
    planned.values = &(StepValues){0};              /* its times have no say */
    /* Bound as safing is, it loses a criterion on any value. The others can still be false. */
    const Step *step = step_bind(room, &planned, &(Binding){runner->setup.satellite, read_pick, trials, true}, NULL);
    JudgementSetup setup = step->judgement;
    setup.safing = setup.kind == JUDGEMENT_SEND;
    g_autoptr(Judgement) judgement = judgement_new(runner->tracker->judge, &setup);
    if (judgement_prepare(judgement, runner->now))
        return truth == TRUTH_TRUE || step->criterion_fault;
    return truth == TRUTH_FALSE || judgement_verdict(judgement) == VERDICT_ERROR;
}

bool doubt_allows(Runner *runner, Truth truth)
{
    g_auto(Trials) trials = trials_new(runner, NULL);
    g_autoptr(BoundStep) room = bound_step_new();
    while (!may_be(&trials, room, truth)) {
        trials.is_open = false; /* no value could change that */
        if (!next_trial(&trials))
            return trials.is_open;
    }
    return trials.picks->len;
}

void doubt_narrow(Runner *runner, OtherWay *way, Truth truth)
{
    g_auto(Trials) trials = trials_new(runner, NULL);
    g_autoptr(BoundStep) room = bound_step_new();
    g_autoptr(GString) allowed = value_set_new();
    Pick pick;
    do {
        bool fits = may_be(&trials, room, truth);
        if (trials.picks->len != 1)
            return;
        pick = g_array_index(trials.picks, Pick, 0);
        if (fits)
            value_set_add(allowed, pick.datum);
    } while (next_trial(&trials));
    GString *values = g_hash_table_lookup(way, GINT_TO_POINTER(pick.slot));
    if (values && !trials.is_open)
        g_string_assign(values, allowed->str);
}

static int64_t count_rounds(Trials *trials, const Loop *loop)
{
    int64_t rounds;
    return loop_count_rounds(loop, &(Evaluation){read_pick, trials, trials->scratch}, &rounds, NULL) ? rounds : 0;
}

bool doubt_count_most_rounds(Runner *runner, int64_t *rounds)
{
    g_auto(Trials) trials = trials_new(runner, NULL);
    do {
        int64_t count = count_rounds(&trials, runner_instruction(runner)->loop);
        *rounds = MAX(*rounds, count);
    } while (next_trial(&trials));
    return !trials.is_open;
}

Datum doubt_add_loop_values(Runner *runner, const Frame *frame, size_t index, GString *values)
{
    const Loop *loop = runner->program->rows[frame->row].loop;
    g_auto(Trials) trials = trials_new(runner, NULL);
    Datum found = {0};
    do {
        int64_t rounds = count_rounds(&trials, loop);
        if (rounds < frame->round)
            continue;
        Datum datum = loop_value(loop, &(Evaluation){read_pick, &trials, trials.scratch}, frame->round, index);
        value_set_add(values, datum);
        if (rounds == frame->rounds && found.value.kind == VALUE_NONE)
            found = datum_keep(datum, runner->computing.scratch);
    } while (next_trial(&trials));
    if (trials.is_open || found.value.kind == VALUE_NONE)
        value_set_join(values, VALUE_SET_ANY);
    return found;
}
