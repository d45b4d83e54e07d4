/* The rule @NAME@: two parameters agree to within the criterion's value, as redundant sensors should. */
#include <math.h>
#include <satrun/options.h>

typedef struct {
    double limit, difference;
    SatrunVerdict verdict;
} Agreement;

/* Whatever is wrong with a criterion is refused here, before the run. */
static SatrunStatus rule_open(const SatrunHost *host, const SatrunRuleSetup *setup, SatrunRuleTraits *traits,
                              void **self)
{
    double limit;
    (void)traits;
    if (setup->input_count != 2)
        return satrun_fail(host, "wanted two parameters, as in a|b");
    if (!satrun_parse_number(setup->setting, &limit) || limit < 0)
        return satrun_fail(host, "wanted the greatest difference, a number that is not negative");
    Agreement *agreement = calloc(1, sizeof *agreement);
    if (!agreement)
        return satrun_fail(host, "out of memory");
    agreement->limit = limit;
    *self = agreement;
    return SATRUN_OK;
}

/* This rule remembers nothing from one packet to the next, so it judges the baselines as it does a sample. */
static SatrunStatus rule_sample(void *self, const SatrunSample *sample, SatrunVerdict *verdict)
{
    Agreement *agreement = self;
    const SatrunValue *first = &sample->readings[0].value, *second = &sample->readings[1].value;
    /* In doubles, 3.4 - 3.3 is a little more than 0.1. */
    double rounding = 1e-12 * agreement->limit;
    agreement->difference = fabs(first->number - second->number);
    if (first->type == SATRUN_NO_VALUE || second->type == SATRUN_NO_VALUE)
        *verdict = SATRUN_UNDECIDED;
    else if (isnan(agreement->difference))
        *verdict = SATRUN_NOT_A_NUMBER;
    else
        *verdict = agreement->difference <= agreement->limit + rounding ? SATRUN_TRUE : SATRUN_FALSE;
    agreement->verdict = *verdict;
    return SATRUN_OK;
}

static void rule_describe(void *self, char *text, size_t size)
{
    const Agreement *agreement = self;
    if (agreement->verdict == SATRUN_UNDECIDED)
        snprintf(text, size, "one value is missing");
    else
        snprintf(text, size, "they differ by %g", agreement->difference);
}

static const SatrunRule rule = {
    .struct_size = sizeof rule,
    .about = {.name = "@NAME@",
              .summary = "two parameters agree",
              .usage = "parameter: a|b\nvalue: the greatest difference",
              .example = "0.5"},
    .example_inputs = 2,
    .open = rule_open,
    .close = free,
    .begin = rule_sample,
    .sample = rule_sample,
    .describe = rule_describe,
};

static const SatrunRule *const rules[] = {&rule, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "@NAME@", .version = "0.1.0", .rules = rules};

SATRUN_EXPORT(plugin)
