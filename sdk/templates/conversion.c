/* The conversion @NAME@(reference): decibels, 10 log10(raw / reference). */
#include <math.h>
#include <satrun/options.h>

static SatrunStatus conversion_open(const SatrunHost *host, const char *setting, void **self)
{
    double reference = 1;
    if (setting[0] && !(satrun_parse_number(setting, &reference) && reference > 0))
        return satrun_fail(host, "wanted the raw number that is 0 dB, above 0");
    double *kept = malloc(sizeof *kept);
    if (!kept)
        return satrun_fail(host, "out of memory");
    *kept = reference;
    *self = kept;
    return SATRUN_OK;
}

/* A raw number outside the formula's range is no failure: NaN satisfies no criterion, and is out of limits. */
static SatrunStatus conversion_convert(void *self, const SatrunValue *raw, SatrunValue *value)
{
    const double *reference = self;
    value->type = SATRUN_REAL;
    value->number = raw->number > 0 ? 10 * log10(raw->number / *reference) : NAN;
    return SATRUN_OK;
}

static SatrunStatus conversion_invert(void *self, const SatrunValue *value, SatrunValue *raw)
{
    const double *reference = self;
    raw->type = SATRUN_REAL;
    raw->number = *reference * pow(10, value->number / 10);
    return SATRUN_OK;
}

static const SatrunConversion conversion = {
    .struct_size = sizeof conversion,
    .about = {.name = "@NAME@",
              .summary = "a raw power in decibels",
              .usage = "setting: the raw number that is 0 dB; default 1",
              .example = "1000"},
    .open = conversion_open,
    .close = free,
    .convert = conversion_convert,
    .invert = conversion_invert,
};

static const SatrunConversion *const conversions[] = {&conversion, NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "@NAME@", .version = "0.1.0",
                                    .conversions = conversions};

SATRUN_EXPORT(plugin)
