/* Values are compared round by round, since a fault may show in only some, and a loop may ask for another value in
 * each. Response times are compared by their medians, since any one may be held up on the way. */
#include "report/outliers.h"

#include "report/format.h"
#include "report/measure.h"

#include <inttypes.h>
#include <math.h>

/* From LARGE_FAMILY on, the satellites' own spread tells what matters, and the criterion's range hardly counts. */
enum { SMALL_FAMILY = 5, LARGE_FAMILY = 8 };
#define ROOM_IN_LARGE_FAMILY 0.01

/* The measures of one round, one for each satellite. */
typedef struct {
    const Measure *measures;
    size_t count;
    Measure typical;
} Round;

/* How one satellite compares over the rounds. */
typedef struct {
    int64_t rounds, odd;
    const Measure *farthest;
    const Round *round; /* of that */
} Standing;

typedef struct {
    Outliers *outliers;
    const RunSummary *summary;
    const StepSummary *step;
    Standing *standings; /* by satellite; zeros between uses */
} Search;

static void leave_out(Search *search, Uncompared why, const char *name)
{
    if (!g_hash_table_contains(search->outliers->uncompared[why], name))
        g_hash_table_add(search->outliers->uncompared[why], g_strdup(name));
}

static void check_kind(Search *search, const char *parameter, const Quantity *quantity, double value)
{
    if (parameter && (!quantity || quantity->free_running))
        leave_out(search,
                  quantity          ? UNCOMPARED_RISING
                  : isfinite(value) ? UNCOMPARED_KIND
                                    : UNCOMPARED_TEXT,
                  parameter);
}

static void check_kinds(Search *search)
{
    const StepSummary *step = search->step;
    for (size_t i = 0; i < step->attempt_count; i++) {
        const AttemptSummary *attempt = step->attempts[i];
        for (uint32_t k = 0; attempt->verdict == VERDICT_PASS && k < attempt->part_count; k++) {
            const Part *part = &g_array_index(search->summary->parts, Part, attempt->first_part + k);
            check_kind(search, part->parameter, part->quantity, part->observed);
        }
    }
    for (guint i = 0; step->samples && i < step->samples->len; i++) {
        const Sample *sample = &g_array_index(step->samples, Sample, i);
        check_kind(search, sample->parameter, sample->quantity, sample->value);
    }
}

static int compare_rounds(const void *left, const void *right)
{
    const Measure *a = left, *b = right;
    return a->round != b->round ? (a->round > b->round) - (a->round < b->round) : a->satellite - b->satellite;
}

static GArray *split_rounds(Search *search, Measure *measures, size_t count)
{
    GArray *rounds = g_array_new(FALSE, FALSE, sizeof(Round));
    measures_number_repeats(measures, count);
    qsort(measures, count, sizeof *measures, compare_rounds);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && measures[end].round == measures[first].round)
            end++;
        if (end - first < OUTLIERS_LEAST_SATELLITES) {
            leave_out(search, UNCOMPARED_FEW, measure_name(measures));
            continue;
        }
        Round round = {&measures[first], end - first, measure_typical(&measures[first], end - first)};
        round.typical.room *= round.count >= LARGE_FAMILY ? ROOM_IN_LARGE_FAMILY : 1;
        g_array_append_val(rounds, round);
    }
    return rounds;
}

/* In one round of many, noisy values will agree by chance. */
static void share_noise(GArray *rounds)
{
    g_autofree double *noises = g_new(double, rounds->len);
    for (guint i = 0; i < rounds->len; i++)
        noises[i] = g_array_index(rounds, Round, i).typical.noise;
    double usual = rounds->len ? measure_median(noises, rounds->len) : 0;
    for (guint i = 0; i < rounds->len; i++)
        g_array_index(rounds, Round, i).typical.noise = fmax(g_array_index(rounds, Round, i).typical.noise, usual);
}

static void compare_round(Search *search, const Round *round)
{
    /* A few satellites say little about the spread: they must agree, and the odd one must be farther off. */
    if (round->count < SMALL_FAMILY && round->typical.noise > measure_resolution(&round->typical)) {
        leave_out(search, UNCOMPARED_SCATTERED, measure_name(round->measures));
        return;
    }
    search->outliers->compared += (int64_t)round->count;
    for (const Measure *measure = round->measures; measure < round->measures + round->count; measure++) {
        Standing *standing = &search->standings[measure->satellite];
        standing->rounds++;
        if (!measure_stands_apart(measure, &round->typical, 5 + 10.0 / (double)(round->count - 2)))
            continue;
        if (!standing->odd++ || fabs(measure->value - round->typical.value) >
                                    fabs(standing->farthest->value - standing->round->typical.value)) {
            standing->farthest = measure;
            standing->round = round;
        }
    }
}

static void add_outlier(Search *search, const Standing *standing)
{
    const Measure *measure = standing->farthest;
    g_autofree char *own = measure_text(measure), *usual = measure_text(&standing->round->typical);
    GString *text = g_string_new(NULL);
    g_string_printf(text, _("%s is %s; the median of %s satellites is %s"), measure_name(measure), own,
                    words_count(standing->round->count).text, usual);
    if (standing->rounds > 1)
        g_string_append_printf(text, _(". It stands apart in %s of %s rounds"), words_count(standing->odd).text,
                               words_count(standing->rounds).text);
    Outlier outlier = {measure->satellite, measure->attempt ? run_summary_key(measure->attempt) : 0, measure->sequence,
                       run_summary_step_name(search->step), g_string_free(text, FALSE)};
    g_array_append_val(search->outliers->found, outlier);
}

static void find_among(Search *search, Measure *measures, size_t count)
{
    g_autoptr(GArray) rounds = split_rounds(search, measures, count);
    share_noise(rounds);
    for (guint i = 0; i < rounds->len; i++)
        compare_round(search, &g_array_index(rounds, Round, i));
    for (size_t i = 0; i < count; i++) {
        Standing *standing = &search->standings[measures[i].satellite];
        if (standing->odd)
            add_outlier(search, standing);
        *standing = (Standing){0};
    }
}

static void find_in_step(Search *search, bool times)
{
    g_autoptr(GArray) measures = (times ? measures_of : measures_of_rounds)(search->summary, search->step);
    Measure *all = (Measure *)measures->data;
    for (guint first = 0, end = 0; first < measures->len; first = end) {
        while (end < measures->len && measure_is_like(&all[first], &all[end]))
            end++;
        if (times == !all[first].quantity)
            find_among(search, &all[first], end - first);
    }
}

static void outlier_clear(void *outlier)
{
    g_free(((Outlier *)outlier)->step);
    g_free(((Outlier *)outlier)->text);
}

Outliers outliers_find(const RunSummary *summary)
{
    Outliers outliers = {g_array_new(FALSE, FALSE, sizeof(Outlier)),
                         .sought = summary->satellite_count >= OUTLIERS_LEAST_SATELLITES};
    g_array_set_clear_func(outliers.found, outlier_clear);
    for (Uncompared why = 0; why < UNCOMPARED_COUNT; why++)
        outliers.uncompared[why] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree Standing *standings = g_new0(Standing, summary->facts->satellite_count);
    for (guint i = 0; outliers.sought && i < summary->steps->len; i++) {
        Search search = {&outliers, summary, summary->steps->pdata[i], standings};
        check_kinds(&search);
        find_in_step(&search, false);
        find_in_step(&search, true);
    }
    return outliers;
}

void outliers_keep_own(Outliers *outliers, int satellite)
{
    for (guint i = outliers->found->len; i-- > 0;) {
        if (g_array_index(outliers->found, Outlier, i).satellite != satellite)
            g_array_remove_index(outliers->found, i);
    }
}

void outliers_clear(Outliers *outliers)
{
    g_array_unref(outliers->found);
    for (Uncompared why = 0; why < UNCOMPARED_COUNT; why++)
        g_hash_table_unref(outliers->uncompared[why]);
}

Words outlier_anchor(const Outlier *outlier)
{
    return words_format("r%" PRId64, outlier->value ? outlier->value : outlier->key);
}
