/* Known answers: below, at and above the threshold. */
#include <satrun/testing.h>

static SatrunVerdict judge(const SatrunRule *rule, void *self, double first, double second)
{
    const SatrunReading readings[] = {{.value = {.type = SATRUN_REAL, .number = first}, .fresh = 1},
                                      {.value = {.type = SATRUN_REAL, .number = second}, .fresh = 1}};
    const SatrunSample sample = {.struct_size = sizeof sample, .readings = readings, .reading_count = 2};
    SatrunVerdict verdict = SATRUN_UNDECIDED;
    SATRUN_EXPECT(rule->sample(self, &sample, &verdict) == SATRUN_OK);
    return verdict;
}

int main(void)
{
    static SatrunBench bench;
    const SatrunRule *rule = satrun_plugin_entry(SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR)->rules[0];
    const char *const inputs[] = {"main", "spare"};
    const SatrunRuleSetup setup = {.struct_size = sizeof setup, .setting = "0.1", .inputs = inputs, .input_count = 2};
    SatrunRuleTraits traits = {.struct_size = sizeof traits};
    void *self;
    SATRUN_EXPECT(rule->open(satrun_bench_start(&bench), &setup, &traits, &self) == SATRUN_OK);

    SATRUN_EXPECT(judge(rule, self, 3.3, 3.35) == SATRUN_TRUE);
    SATRUN_EXPECT(judge(rule, self, 3.3, 3.4) == SATRUN_TRUE);
    SATRUN_EXPECT(judge(rule, self, 3.41, 3.3) == SATRUN_FALSE);

    rule->close(self);
    return EXIT_SUCCESS;
}
