/* Known answers. Replace these with points from your sensor's calibration sheet. */
#include <math.h>
#include <satrun/testing.h>

static double convert(const SatrunConversion *conversion, void *self, int64_t number)
{
    const SatrunValue raw = {.type = SATRUN_INT, .integer = number, .number = (double)number};
    SatrunValue value = {0};
    SATRUN_EXPECT(conversion->convert(self, &raw, &value) == SATRUN_OK && value.type == SATRUN_REAL);
    return value.number;
}

int main(void)
{
    static SatrunBench bench;
    const SatrunConversion *conversion = satrun_plugin_entry(SATRUN_ABI_MAJOR, SATRUN_ABI_MINOR)->conversions[0];
    void *self;
    SATRUN_EXPECT(conversion->open(satrun_bench_start(&bench), "100", &self) == SATRUN_OK);

    SATRUN_EXPECT(fabs(convert(conversion, self, 100)) < 1e-9);
    SATRUN_EXPECT(fabs(convert(conversion, self, 10000) - 20) < 1e-9);
    SATRUN_EXPECT(isnan(convert(conversion, self, 0)));

    conversion->close(self);
    return EXIT_SUCCESS;
}
