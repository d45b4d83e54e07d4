#include "learn/proposals.h"

#include "input/text.h"
#include "learn/wording.h"

/* One way to word what a command does to a parameter. */
typedef struct {
    CriterionSpec criterion;
    Band band;
    Nanos delay, timeout;
    int seen;
    int met_already; /* times when nothing changed, as it held from the start */
} Claim;

/* When a parameter changed after commands, on the first satellite where it did. */
typedef struct {
    int satellite, beats;
    int64_t sending; /* the satellite's number of the last one */
    Nanos at, period;
    bool broken;
} Rhythm;

/* A parameter over the whole run. */
typedef struct {
    int changed, moved_alone;
    guint commands; /* that it was proposed for */
    Rhythm rhythm;
} Habit;

/* A parameter under one command. */
typedef struct {
    GArray *claims;
    Habit *habit;
    int compared;
    double rank;
    bool covered, slight;
    /* While concluding. */
    const Claim *chosen;
    bool generic;
} Candidate;

typedef struct {
    ProposedCommand proposed_command;
    GHashTable *by_name;
    GPtrArray *candidates;
} Study;

struct Proposals {
    GStringChunk *texts;
    GPtrArray *all;
    GHashTable *by_key, *by_name, *by_satellite; /* to Study */
    GHashTable *habits;
    GHashTable *sendings; /* how many each satellite has had */
};

static void candidate_free(void *candidate)
{
    g_array_unref(((Candidate *)candidate)->claims);
    g_free(candidate);
}

static void study_free(void *object)
{
    Study *study = object;
    g_array_unref(study->proposed_command.satellites);
    g_array_unref(study->proposed_command.proposals);
    g_hash_table_unref(study->by_name);
    g_ptr_array_unref(study->candidates);
    g_free(study);
}

Proposals *proposals_new(void)
{
    Proposals *proposed_commands = g_new(Proposals, 1);
    *proposed_commands = (Proposals){g_string_chunk_new(4096),
                                     g_ptr_array_new_with_free_func(study_free),
                                     g_hash_table_new(g_str_hash, g_str_equal),
                                     g_hash_table_new(g_str_hash, g_str_equal),
                                     g_hash_table_new(NULL, NULL),
                                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                                     g_hash_table_new(NULL, NULL)};
    return proposed_commands;
}

void proposals_free(Proposals *proposed_commands)
{
    g_hash_table_unref(proposed_commands->sendings);
    g_hash_table_unref(proposed_commands->habits);
    g_hash_table_unref(proposed_commands->by_satellite);
    g_hash_table_unref(proposed_commands->by_name);
    g_hash_table_unref(proposed_commands->by_key);
    g_ptr_array_unref(proposed_commands->all);
    g_string_chunk_free(proposed_commands->texts);
    g_free(proposed_commands);
}

static char *keep(Proposals *proposed_commands, const char *text)
{
    return g_string_chunk_insert_const(proposed_commands->texts, text ? text : "");
}

bool proposed_command_is(const ProposedCommand *proposed_command, uint32_t id, Bytes data)
{
    return proposed_command->id == id && value_same(value_bytes(proposed_command->data), value_bytes(data));
}

static bool names_another(const Proposals *proposed_commands, const char *name, const Event *event)
{
    const ProposedCommand *proposed_command = g_hash_table_lookup(proposed_commands->by_name, name);
    return proposed_command && !proposed_command_is(proposed_command, event->number, event->data);
}

static Study *study_new(Proposals *proposed_commands, const Event *event)
{
    char *name = keep(proposed_commands, event->command);
    for (int i = 2; !event->name && names_another(proposed_commands, name, event); i++) {
        g_autofree char *numbered = g_strdup_printf("%s_%d", keep(proposed_commands, event->command), i);
        name = keep(proposed_commands, numbered);
    }
    const char *data = event->data.size ? (const char *)event->data.data : "";
    Study *study = g_new(Study, 1), *namesake = g_hash_table_lookup(proposed_commands->by_name, name);
    *study = (Study){
        {name,
         event->number,
         {(uint8_t *)g_string_chunk_insert_len(proposed_commands->texts, data, event->data.size), event->data.size},
         .spelled_out = !event->name,
         .hazardous = event->status != NULL,
         .shares_name = namesake != NULL,
         .satellites = g_array_new(FALSE, FALSE, sizeof(int)),
         .proposals = g_array_new(FALSE, FALSE, sizeof(Proposal))},
        g_hash_table_new(g_str_hash, g_str_equal),
        g_ptr_array_new_with_free_func(candidate_free)};
    if (namesake)
        namesake->proposed_command.shares_name = true;
    g_hash_table_insert(proposed_commands->by_name, name, study);
    g_ptr_array_add(proposed_commands->all, study);
    return study;
}

/* The study that an event belongs to, or NULL. */
static Study *follow(Proposals *proposed_commands, const Event *event)
{
    if (event->kind != EVENT_OBSERVED)
        return (Study *)proposals_latest(proposed_commands, event->satellite);
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s\n%s\n%u\n", keep(proposed_commands, event->place), keep(proposed_commands, event->command),
                    (unsigned)event->number);
    text_append_hex(key, event->data);
    Study *study = g_hash_table_lookup(proposed_commands->by_key, key->str);
    if (!study)
        g_hash_table_insert(proposed_commands->by_key, keep(proposed_commands, key->str),
                            study = study_new(proposed_commands, event));
    g_hash_table_insert(proposed_commands->by_satellite, GINT_TO_POINTER(event->satellite), study);
    return study;
}

static Habit *habit_of(Proposals *proposed_commands, const char *parameter)
{
    Habit *habit = g_hash_table_lookup(proposed_commands->habits, parameter);
    if (!habit)
        g_hash_table_insert(proposed_commands->habits, keep(proposed_commands, parameter), habit = g_new0(Habit, 1));
    return habit;
}

static void note_sending(ProposedCommand *proposed_command, int satellite)
{
    guint index = 0;
    while (index < proposed_command->satellites->len &&
           g_array_index(proposed_command->satellites, int, index) < satellite)
        index++;
    if (index == proposed_command->satellites->len ||
        g_array_index(proposed_command->satellites, int, index) != satellite)
        g_array_insert_val(proposed_command->satellites, index, satellite);
    proposed_command->sent++;
}

static void note_beat(Rhythm *rhythm, const Event *proposal, int64_t sending)
{
    if (rhythm->beats && (rhythm->satellite != proposal->satellite || rhythm->sending == sending))
        return;
    Nanos at = proposal->at + proposal->elapsed, period = at - rhythm->at;
    bool follows_each = rhythm->beats > 0 && sending == rhythm->sending + 1;
    bool uneven = rhythm->beats > 1 && ABS(period - rhythm->period) > period / 40;
    *rhythm =
        (Rhythm){proposal->satellite, rhythm->beats + 1, sending, at, period, rhythm->broken || follows_each || uneven};
}

/* A slow clock whose period is a multiple of the steps' length never ticks before a command. */
static bool keeps_time(const Rhythm *rhythm)
{
    return rhythm->beats >= 4 && !rhythm->broken;
}

static bool is_range(const Claim *claim)
{
    return g_str_equal(claim->criterion.method, METHOD_NAMES[METHOD_BETWEEN]);
}

/* Ranges that overlap are one claim, and so are an argument's tolerances. */
static bool absorb(Proposals *proposed_commands, Claim *claim, const Claim *other)
{
    CriterionSpec *mine = &claim->criterion;
    if (mine->method != other->criterion.method || mine->when != other->criterion.when ||
        (is_range(claim) ? band_gap(claim->band, other->band) > 0 : mine->value != other->criterion.value))
        return false;
    if (is_range(claim)) {
        claim->band = (Band){MIN(claim->band.low, other->band.low), MAX(claim->band.high, other->band.high)};
        g_autofree char *value = wording_band(claim->band);
        mine->value = keep(proposed_commands, value);
    }
    if (g_ascii_strtod(other->criterion.tolerance, NULL) > g_ascii_strtod(mine->tolerance, NULL))
        mine->tolerance = other->criterion.tolerance;
    claim->delay = MAX(claim->delay, other->delay);
    claim->timeout = MAX(claim->timeout, other->timeout);
    claim->seen++;
    return true;
}

void proposals_take(Proposals *proposed_commands, const Event *event)
{
    Study *study = follow(proposed_commands, event);
    void *satellite = GINT_TO_POINTER(event->satellite);
    size_t sendings = GPOINTER_TO_SIZE(g_hash_table_lookup(proposed_commands->sendings, satellite));
    if (event->kind == EVENT_OBSERVED) {
        note_sending(&study->proposed_command, event->satellite);
        g_hash_table_insert(proposed_commands->sendings, satellite, GSIZE_TO_POINTER(sendings + 1));
    }
    if (event->kind != EVENT_PROPOSAL || !study || !event->name)
        return;
    Candidate *candidate = g_hash_table_lookup(study->by_name, event->name);
    if (!candidate) {
        candidate = g_new(Candidate, 1);
        *candidate = (Candidate){g_array_new(FALSE, FALSE, sizeof(Claim)), habit_of(proposed_commands, event->name),
                                 .rank = event->value, .covered = true, .slight = true};
        candidate->habit->commands++;
        g_hash_table_insert(study->by_name, keep(proposed_commands, event->name), candidate);
        g_ptr_array_add(study->candidates, candidate);
    }
    note_beat(&candidate->habit->rhythm, event, sendings);
    candidate->covered &= g_strcmp0(event->description, PROPOSAL_COVERED) == 0;
    candidate->slight &= g_strcmp0(event->description, PROPOSAL_SLIGHT) == 0;
    Claim claim = {{NOWHERE, keep(proposed_commands, event->name), keep(proposed_commands, event->status),
                    keep(proposed_commands, event->expected), keep(proposed_commands, event->observed),
                    keep(proposed_commands, event->text), false},
                   {event->low, event->high},
                   event->elapsed,
                   event->number,
                   .seen = 1};
    for (guint i = 0; i < candidate->claims->len; i++)
        if (absorb(proposed_commands, &g_array_index(candidate->claims, Claim, i), &claim))
            return;
    g_array_append_val(candidate->claims, claim);
}

static bool held_already(const Claim *claim, const Event *comparison)
{
    const CriterionSpec *criterion = &claim->criterion;
    if (*criterion->when)
        return false;
    if (is_range(claim))
        return band_holds(claim->band, comparison->value);
    return g_str_equal(criterion->method, METHOD_NAMES[METHOD_EQ]) &&
           (g_strcmp0(criterion->value, comparison->expected) == 0 ||
            g_strcmp0(criterion->value, comparison->text) == 0);
}

void proposals_take_comparisons(Proposals *proposed_commands, const Event *event)
{
    Study *study = follow(proposed_commands, event);
    ChangeKind kind = 0;
    while (kind < CHANGE_TOO_FEW && g_strcmp0(event->status, CHANGE_WORDS[kind]) != 0)
        kind++;
    if (event->kind != EVENT_COMPARISON || !study || !event->name || kind == CHANGE_TOO_FEW)
        return;
    if (kind == CHANGE_CHANGED)
        habit_of(proposed_commands, event->name)->changed++;
    else if (kind >= CHANGE_CLOCK && kind <= CHANGE_RESTLESS)
        habit_of(proposed_commands, event->name)->moved_alone++;
    Candidate *candidate = g_hash_table_lookup(study->by_name, event->name);
    if (!candidate)
        return;
    candidate->compared++;
    for (guint i = 0; kind != CHANGE_CHANGED && i < candidate->claims->len; i++) {
        Claim *claim = &g_array_index(candidate->claims, Claim, i);
        claim->met_already += held_already(claim, event);
    }
}

const GPtrArray *proposals_commands(const Proposals *proposed_commands)
{
    return proposed_commands->all;
}

ProposedCommand *proposals_latest(const Proposals *proposed_commands, int satellite)
{
    return g_hash_table_lookup(proposed_commands->by_satellite, GINT_TO_POINTER(satellite));
}

/* The first of the claims that held most often. Four times in five will do: one faulty satellite must not undo what the
 * others show. */
static const Claim *choose(const Candidate *candidate)
{
    const Habit *habit = candidate->habit;
    const Claim *best = NULL;
    for (guint i = 0; i < candidate->claims->len; i++) {
        const Claim *claim = &g_array_index(candidate->claims, Claim, i);
        /* What moves by itself does so before commands too. One late effect among many proves nothing. */
        if (candidate->slight && habit->moved_alone >= MIN(claim->seen, 2) && 16 * habit->moved_alone >= habit->changed)
            continue;
        if (candidate->slight && claim->seen == 1 && keeps_time(&habit->rhythm))
            continue;
        int held = claim->seen + claim->met_already;
        if (5 * held >= 4 * candidate->compared && (!best || held > best->seen + best->met_already))
            best = claim;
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

void proposals_conclude(Proposals *proposed_commands, ProposedCommand *proposed_command)
{
    GPtrArray *candidates = ((Study *)proposed_command)->candidates;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = candidates->pdata[i];
        candidate->chosen = choose(candidate);
        candidate->generic = 2 * candidate->habit->commands > proposed_commands->all->len + 1;
    }
    g_ptr_array_sort(candidates, compare_candidates);
    g_array_set_size(proposed_command->proposals, 0);
    proposed_command->timeout = 0;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = candidates->pdata[i];
        if (!candidate->chosen)
            continue;
        proposed_command->timeout = MAX(proposed_command->timeout, candidate->chosen->timeout);
        /* The criteria of `*` join only a command that has one of its own. */
        Proposal proposal = {candidate->chosen->criterion, candidate->chosen->delay, candidate->chosen->seen};
        if (!candidate->covered || !proposed_command->proposals->len)
            g_array_append_val(proposed_command->proposals, proposal);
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
