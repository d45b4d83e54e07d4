/* Medians come first. But a loop may ask for another value in each round, which looks like noise, and a drift may show
 * in only some. So rounds are compared too, and their noise is the spread of their differences. */
#include "report/compare_moves.h"

#include <math.h>

/* How many times its noise a value must move. */
#define DEVIATIONS 5

/* The rounds of one quantity on one satellite, in order. */
typedef struct {
    Measure *measures;
    size_t count;
} Rounds;

typedef struct {
    const Measure *was, *is;
} Pair;

static Rounds rounds_at(GArray *measures, size_t first)
{
    Rounds rounds = {&g_array_index(measures, Measure, first), 1};
    while (first + rounds.count < measures->len &&
           rounds.measures[rounds.count].satellite == rounds.measures->satellite &&
           measure_is_like(rounds.measures, &rounds.measures[rounds.count]))
        rounds.count++;
    measures_number_repeats(rounds.measures, rounds.count);
    return rounds;
}

static MoveKind kind_of(Measure was, const Measure *is, double noise, double threshold)
{
    was.noise = noise;
    if (!is->quantity)
        return measure_stands_apart(is, &was, DEVIATIONS) ? MOVE_CERTAIN : MOVE_NONE;
    if (fabs(is->value - was.value) <= threshold / 100 * fabs(was.value))
        return MOVE_NONE;
    return threshold == 0 || measure_differs(is, &was, DEVIATIONS) ? MOVE_CERTAIN : MOVE_DOUBTFUL;
}

static GArray *pair_rounds(Rounds old, Rounds new)
{
    g_autoptr(GHashTable) by_round = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < old.count; i++)
        g_hash_table_insert(by_round, GUINT_TO_POINTER(old.measures[i].round), &old.measures[i]);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    for (size_t i = 0; i < new.count; i++) {
        Pair pair = {g_hash_table_lookup(by_round, GUINT_TO_POINTER(new.measures[i].round)), &new.measures[i]};
        if (pair.was)
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

/* An offset moves each round by the same amount, and a gain by the same share. */
static double spread_of(const GArray *pairs, bool as_share)
{
    g_autofree Measure *differences = g_new(Measure, pairs->len);
    size_t count = 0;
    for (guint i = 0; i < pairs->len; i++) {
        Pair pair = g_array_index(pairs, Pair, i);
        double difference = (pair.is->value - pair.was->value) / (as_share ? fabs(pair.was->value) : 1);
        if (isfinite(difference))
            differences[count++] = (Measure){.value = difference};
    }
    return count ? measure_typical(differences, count).noise : INFINITY;
}

static double distance_of(const Move *move)
{
    return fabs(move->is.value - move->was.value);
}

/* MOVE_NONE unless some round certainly moved. */
static Move move_in_rounds(Rounds old, Rounds new, double threshold)
{
    g_autoptr(GArray) pairs = pair_rounds(old, new);
    double spread = spread_of(pairs, false), share = spread_of(pairs, true);
    Move farthest = {.kind = MOVE_NONE};
    int64_t moved = 0;
    for (guint i = 0; i < pairs->len; i++) {
        Pair pair = g_array_index(pairs, Pair, i);
        /* Rounds that agree on a share, to within the threshold, are no noise. */
        double noise =
            share < fabs(pair.is->value / pair.was->value - 1) / DEVIATIONS && share < threshold / 100 ? 0 : spread;
        Move move = {kind_of(*pair.was, pair.is, noise, threshold), *pair.was, *pair.is, .rounds = pairs->len};
        if (move.kind == MOVE_CERTAIN && (!moved++ || distance_of(&move) > distance_of(&farthest)))
            farthest = move;
    }
    farthest.rounds_moved = moved;
    return farthest;
}

static Move move_of(Rounds old, Rounds new, double threshold)
{
    Move move = {.was = measure_typical(old.measures, old.count), .is = measure_typical(new.measures, new.count)};
    move.kind = kind_of(move.was, &move.is, fmax(move.was.noise, move.is.noise), threshold);
    if (move.kind == MOVE_CERTAIN || !move.is.quantity || old.count < 2 || new.count < 2)
        return move;
    Move round = move_in_rounds(old, new, threshold);
    return round.kind == MOVE_CERTAIN ? round : move;
}

static char *key_of(Rounds rounds, int satellite)
{
    return g_strdup_printf("%d %s", satellite, measure_name(rounds.measures));
}

GArray *moves_between(GArray *old, GArray *new, const int *earlier, double threshold)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Rounds rounds;
    for (size_t first = 0; first < old->len; first += rounds.count) {
        rounds = rounds_at(old, first);
        g_hash_table_insert(by_key, key_of(rounds, rounds.measures->satellite), g_memdup2(&rounds, sizeof rounds));
    }
    GArray *moves = g_array_new(FALSE, FALSE, sizeof(Move));
    for (size_t first = 0; first < new->len; first += rounds.count) {
        rounds = rounds_at(new, first);
        g_autofree char *key = key_of(rounds, earlier[rounds.measures->satellite]);
        const Rounds *before = g_hash_table_lookup(by_key, key);
        if (before) {
            Move move = move_of(*before, rounds, threshold);
            g_array_append_val(moves, move);
        }
    }
    return moves;
}
