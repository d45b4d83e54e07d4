#include "learn/proposals.h"

#include "input/text.h"
#include "learn/wording.h"

enum { MOST_DOUBTFUL = 5 };

/* One way to word what a command does to a parameter. */
typedef struct {
    CriterionSpec criterion;
    Method method;
    When when;
    Band band;
    Nanos delay, timeout;
    int seen;
    int met_already;  /* times when nothing changed, as it held from the start */
    GArray *evidence; /* as in Proposal */
} CriterionOption;

/* When a parameter changed after commands, on the first satellite where it did. */
typedef struct {
    int satellite, changes;
    int64_t sending; /* the satellite's number of the last one */
    Nanos at, period;
    bool broken;
} Timing;

/* A parameter over the whole run. */
typedef struct {
    int changed, moved_alone;
    guint commands; /* that it was proposed for */
    Timing timing;
} ParameterHistory;

/* A parameter under one command. */
typedef struct {
    GArray *options;
    ParameterHistory *history;
    int compared;
    int64_t rank;
    bool covered, slight;
    /* While concluding. */
    const CriterionOption *chosen;
    bool generic;
} Candidate;

typedef struct {
    ProposedCommand command;
    GHashTable *by_name;
    GPtrArray *candidates;
} CommandSightings;

struct Proposals {
    GStringChunk *texts;
    GPtrArray *all;
    GHashTable *by_key, *by_name, *by_satellite; /* to CommandSightings */
    GHashTable *histories;
    GHashTable *sendings; /* how many each satellite has had */
};

static void option_clear(void *option)
{
    g_array_unref(((CriterionOption *)option)->evidence);
}

static void candidate_free(void *candidate)
{
    g_array_unref(((Candidate *)candidate)->options);
    g_free(candidate);
}

static void sightings_free(void *object)
{
    CommandSightings *sightings = object;
    g_array_unref(sightings->command.satellites);
    g_array_unref(sightings->command.sendings);
    g_array_unref(sightings->command.proposals);
    g_array_unref(sightings->command.doubtful);
    g_hash_table_unref(sightings->by_name);
    g_ptr_array_unref(sightings->candidates);
    g_free(sightings);
}

Proposals *proposals_new(void)
{
    Proposals *proposals = g_new(Proposals, 1);
    *proposals = (Proposals){g_string_chunk_new(4096),
                             g_ptr_array_new_with_free_func(sightings_free),
                             g_hash_table_new(g_str_hash, g_str_equal),
                             g_hash_table_new(g_str_hash, g_str_equal),
                             g_hash_table_new(NULL, NULL),
                             g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                             g_hash_table_new(NULL, NULL)};
    return proposals;
}

void proposals_free(Proposals *proposals)
{
    g_hash_table_unref(proposals->sendings);
    g_hash_table_unref(proposals->histories);
    g_hash_table_unref(proposals->by_satellite);
    g_hash_table_unref(proposals->by_name);
    g_hash_table_unref(proposals->by_key);
    g_ptr_array_unref(proposals->all);
    g_string_chunk_free(proposals->texts);
    g_free(proposals);
}

static char *keep(Proposals *proposals, const char *text)
{
    return g_string_chunk_insert_const(proposals->texts, text ? text : "");
}

bool proposed_command_is(const ProposedCommand *command, uint32_t id, Bytes data)
{
    return command->id == id && value_same(value_bytes(command->data), value_bytes(data));
}

static bool names_another(const Proposals *proposals, const char *name, const Observed *observed)
{
    const ProposedCommand *command = g_hash_table_lookup(proposals->by_name, name);
    return command && !proposed_command_is(command, observed->command_id, observed->data);
}

static CommandSightings *sightings_new(Proposals *proposals, const Observed *observed)
{
    char *name = keep(proposals, observed->command);
    for (int i = 2; observed->spelled_out && names_another(proposals, name, observed); i++) {
        g_autofree char *numbered = g_strdup_printf("%s_%d", keep(proposals, observed->command), i);
        name = keep(proposals, numbered);
    }
    size_t size = observed->data.size;
    const char *data = size ? (const char *)observed->data.data : "";
    CommandSightings *sightings = g_new(CommandSightings, 1), *namesake = g_hash_table_lookup(proposals->by_name, name);
    *sightings = (CommandSightings){{name,
                                     observed->command_id,
                                     {(uint8_t *)g_string_chunk_insert_len(proposals->texts, data, size), size},
                                     .spelled_out = observed->spelled_out,
                                     .hazardous = observed->hazardous,
                                     .shares_name = namesake != NULL,
                                     .satellites = g_array_new(FALSE, FALSE, sizeof(int)),
                                     .sendings = g_array_new(FALSE, FALSE, sizeof(Sending)),
                                     .proposals = g_array_new(FALSE, FALSE, sizeof(Proposal)),
                                     .doubtful = g_array_new(FALSE, FALSE, sizeof(Proposal))},
                                    g_hash_table_new(g_str_hash, g_str_equal),
                                    g_ptr_array_new_with_free_func(candidate_free)};
    if (namesake)
        namesake->command.shares_name = true;
    g_hash_table_insert(proposals->by_name, name, sightings);
    g_ptr_array_add(proposals->all, sightings);
    return sightings;
}

/* The sightings that an event belongs to, or NULL. */
static CommandSightings *follow(Proposals *proposals, const Event *event)
{
    if (event->kind != EVENT_OBSERVED)
        return (CommandSightings *)proposals_latest(proposals, event->satellite);
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s\n%s\n%u\n", keep(proposals, event->observed.place),
                    keep(proposals, event->observed.command), (unsigned)event->observed.command_id);
    text_append_hex(key, event->observed.data);
    CommandSightings *sightings = g_hash_table_lookup(proposals->by_key, key->str);
    if (!sightings)
        g_hash_table_insert(proposals->by_key, keep(proposals, key->str),
                            sightings = sightings_new(proposals, &event->observed));
    g_hash_table_insert(proposals->by_satellite, GINT_TO_POINTER(event->satellite), sightings);
    return sightings;
}

static ParameterHistory *history_of(Proposals *proposals, const char *parameter)
{
    ParameterHistory *history = g_hash_table_lookup(proposals->histories, parameter);
    if (!history)
        g_hash_table_insert(proposals->histories, keep(proposals, parameter), history = g_new0(ParameterHistory, 1));
    return history;
}

const Sending *sending_on(const GArray *sendings, int satellite)
{
    for (guint i = 0; i < sendings->len; i++)
        if (g_array_index(sendings, Sending, i).satellite == satellite)
            return &g_array_index(sendings, Sending, i);
    return NULL;
}

static void keep_first(GArray *sendings, int satellite, int64_t attempt)
{
    if (!sending_on(sendings, satellite))
        g_array_append_vals(sendings, &(Sending){satellite, attempt}, 1);
}

static void note_sending(ProposedCommand *command, int satellite)
{
    guint index = 0;
    while (index < command->satellites->len && g_array_index(command->satellites, int, index) < satellite)
        index++;
    if (index == command->satellites->len || g_array_index(command->satellites, int, index) != satellite)
        g_array_insert_val(command->satellites, index, satellite);
    command->sent++;
}

static void note_change(Timing *timing, const Event *proposal, int64_t sending)
{
    if (timing->changes && (timing->satellite != proposal->satellite || timing->sending == sending))
        return;
    Nanos at = proposal->at + proposal->proposal.delay, period = at - timing->at;
    bool follows_each = timing->changes > 0 && sending == timing->sending + 1;
    bool uneven = timing->changes > 1 && ABS(period - timing->period) > period / 40;
    *timing = (Timing){
        proposal->satellite, timing->changes + 1, sending, at, period, timing->broken || follows_each || uneven};
}

/* A slow clock whose period is a multiple of the steps' length never ticks before a command. */
static bool keeps_time(const Timing *timing)
{
    return timing->changes >= 4 && !timing->broken;
}

static bool is_range(const CriterionOption *option)
{
    return option->method == METHOD_BETWEEN;
}

/* Ranges that overlap are one option, and so are an argument's tolerances. */
static bool absorb(Proposals *proposals, CriterionOption *option, const CriterionOption *other)
{
    CriterionSpec *mine = &option->criterion;
    if (option->method != other->method || option->when != other->when ||
        (is_range(option) ? band_gap(option->band, other->band) > 0 : mine->value != other->criterion.value))
        return false;
    if (is_range(option)) {
        option->band = (Band){MIN(option->band.low, other->band.low), MAX(option->band.high, other->band.high)};
        g_autofree char *value = wording_band(option->band);
        mine->value = keep(proposals, value);
    }
    if (g_ascii_strtod(other->criterion.tolerance, NULL) > g_ascii_strtod(mine->tolerance, NULL))
        mine->tolerance = other->criterion.tolerance;
    option->delay = MAX(option->delay, other->delay);
    option->timeout = MAX(option->timeout, other->timeout);
    option->seen++;
    return true;
}

void proposals_take(Proposals *proposals, const Event *event)
{
    CommandSightings *sightings = follow(proposals, event);
    void *satellite = GINT_TO_POINTER(event->satellite);
    size_t sendings = GPOINTER_TO_SIZE(g_hash_table_lookup(proposals->sendings, satellite));
    if (event->kind == EVENT_OBSERVED) {
        note_sending(&sightings->command, event->satellite);
        keep_first(sightings->command.sendings, event->satellite, event->observed.attempt);
        g_hash_table_insert(proposals->sendings, satellite, GSIZE_TO_POINTER(sendings + 1));
    }
    const ProposedCriterion *proposal = &event->proposal;
    if (event->kind != EVENT_PROPOSAL || !sightings || !proposal->parameter)
        return;
    Candidate *candidate = g_hash_table_lookup(sightings->by_name, proposal->parameter);
    if (!candidate) {
        candidate = g_new(Candidate, 1);
        *candidate =
            (Candidate){g_array_new(FALSE, FALSE, sizeof(CriterionOption)), history_of(proposals, proposal->parameter),
                        .rank = proposal->rank, .covered = true, .slight = true};
        g_array_set_clear_func(candidate->options, option_clear);
        candidate->history->commands++;
        g_hash_table_insert(sightings->by_name, keep(proposals, proposal->parameter), candidate);
        g_ptr_array_add(sightings->candidates, candidate);
    }
    note_change(&candidate->history->timing, event, sendings);
    candidate->covered &= proposal->weight == WEIGHT_COVERED;
    candidate->slight &= proposal->weight == WEIGHT_SLIGHT;
    CriterionSpec criterion = {.parameter = keep(proposals, proposal->parameter),
                               .method = METHOD_NAMES[proposal->method],
                               .value = keep(proposals, proposal->value),
                               .tolerance = keep(proposals, proposal->tolerance),
                               .when = proposal->when == WHEN_AFTER ? "" : WHEN_NAMES[proposal->when]};
    CriterionOption option = {criterion,       proposal->method,  proposal->when, {proposal->low, proposal->high},
                              proposal->delay, proposal->timeout, .seen = 1};
    guint index = 0;
    while (index < candidate->options->len &&
           !absorb(proposals, &g_array_index(candidate->options, CriterionOption, index), &option))
        index++;
    if (index == candidate->options->len) {
        option.evidence = g_array_new(FALSE, FALSE, sizeof(Sending));
        g_array_append_val(candidate->options, option);
    }
    keep_first(g_array_index(candidate->options, CriterionOption, index).evidence, event->satellite, proposal->attempt);
}

static bool held_already(const CriterionOption *option, const ParameterComparison *comparison)
{
    const CriterionSpec *criterion = &option->criterion;
    if (option->when != WHEN_AFTER)
        return false;
    if (is_range(option))
        return band_holds(option->band, comparison->value);
    return option->method == METHOD_EQ && (g_strcmp0(criterion->value, comparison->constant) == 0 ||
                                           g_strcmp0(criterion->value, comparison->argument) == 0);
}

void proposals_take_comparisons(Proposals *proposals, const Event *event)
{
    CommandSightings *sightings = follow(proposals, event);
    const ParameterComparison *comparison = &event->comparison;
    if (event->kind != EVENT_COMPARISON || !sightings || !comparison->parameter || comparison->change >= CHANGE_TOO_FEW)
        return;
    ChangeKind kind = comparison->change;
    if (kind == CHANGE_CHANGED)
        history_of(proposals, comparison->parameter)->changed++;
    else if (kind >= CHANGE_CLOCK && kind <= CHANGE_RESTLESS)
        history_of(proposals, comparison->parameter)->moved_alone++;
    Candidate *candidate = g_hash_table_lookup(sightings->by_name, comparison->parameter);
    if (!candidate)
        return;
    candidate->compared++;
    for (guint i = 0; kind != CHANGE_CHANGED && i < candidate->options->len; i++) {
        CriterionOption *option = &g_array_index(candidate->options, CriterionOption, i);
        if (held_already(option, comparison)) {
            option->met_already++;
            keep_first(option->evidence, event->satellite, comparison->attempt);
        }
    }
}

const GPtrArray *proposals_commands(const Proposals *proposals)
{
    return proposals->all;
}

ProposedCommand *proposals_latest(const Proposals *proposals, int satellite)
{
    return g_hash_table_lookup(proposals->by_satellite, GINT_TO_POINTER(satellite));
}

/* The first of the options that held most often. */
static const CriterionOption *choose(const Candidate *candidate)
{
    const ParameterHistory *history = candidate->history;
    const CriterionOption *best = NULL;
    for (guint i = 0; i < candidate->options->len; i++) {
        const CriterionOption *option = &g_array_index(candidate->options, CriterionOption, i);
        /* What moves by itself does so before commands too. One late effect among many proves nothing. */
        if (candidate->slight && history->moved_alone >= MIN(option->seen, 2) &&
            16 * history->moved_alone >= history->changed)
            continue;
        if (candidate->slight && option->seen == 1 && keeps_time(&history->timing))
            continue;
        int held = option->seen + option->met_already;
        if (!best || held > best->seen + best->met_already)
            best = option;
    }
    return best;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *first = *(Candidate *const *)left, *second = *(Candidate *const *)right;
    if (first->covered != second->covered)
        return first->covered - second->covered;
    if (first->generic != second->generic)
        return first->generic - second->generic;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

void proposals_conclude(Proposals *proposals, ProposedCommand *command)
{
    GPtrArray *candidates = ((CommandSightings *)command)->candidates;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = candidates->pdata[i];
        candidate->chosen = choose(candidate);
        candidate->generic = 2 * candidate->history->commands > proposals->all->len + 1;
    }
    g_ptr_array_sort(candidates, compare_candidates);
    g_array_set_size(command->proposals, 0);
    g_array_set_size(command->doubtful, 0);
    command->timeout = 0;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = candidates->pdata[i];
        const CriterionOption *chosen = candidate->chosen;
        if (!chosen)
            continue;
        Proposal proposal = {chosen->criterion, chosen->delay, chosen->seen, chosen->seen + chosen->met_already,
                             chosen->evidence};
        /* Four times in five will do: one faulty satellite must not undo what the others show. */
        if (5 * proposal.held < 4 * candidate->compared) {
            if (command->doubtful->len < MOST_DOUBTFUL)
                g_array_append_val(command->doubtful, proposal);
            continue;
        }
        command->timeout = MAX(command->timeout, chosen->timeout);
        /* The criteria of `*` join only a command that has one of its own. */
        if (!candidate->covered || !command->proposals->len)
            g_array_append_val(command->proposals, proposal);
    }
}

void proposal_append(GString *out, const CriterionSpec *criterion)
{
    g_string_append(out, criterion->parameter);
    const char *const parts[] = {criterion->method, criterion->value, criterion->tolerance, criterion->when};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (*parts[i])
            g_string_append_printf(out, i == 2 ? " ± %s" : " %s", parts[i]);
}
