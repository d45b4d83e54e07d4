/* A plugin with one item of each kind, all named `faulty`. Each behaves well unless its setting says otherwise (see
 * faults.h). It needs nothing beyond ABI 1.0. */
#include "faults.h"

#include <stdio.h>

typedef struct {
    Fault fault;
    double baseline, newest, step;
    unsigned windows;
} State;

static SatrunStatus open_item(const SatrunHost *host, const char *setting, void **self)
{
    State state = {0};
    SatrunStatus status = fault_set(&state.fault, host, NULL, setting);
    if (status == SATRUN_OK)
        *self = memcpy(malloc(sizeof state), &state, sizeof state);
    return status;
}

static void close_item(void *self)
{
    fault_inject(self, "close");
    free(self);
}

/* The rule holds when its first input has risen above its baseline by the first argument, or by 1. */
static SatrunStatus rule_open(const SatrunHost *host, const SatrunRuleSetup *setup, SatrunRuleTraits *traits,
                              void **self)
{
    static const char *const more[] = {"spare"}, *const labels[] = {"ON", "OFF"};
    traits->flags = SATRUN_NEEDS_BASELINE;
    if (strcmp(setup->setting, "more in traits") == 0)
        *traits = (SatrunRuleTraits){traits->struct_size, SATRUN_DECIDES_AT_END, more, 1, labels, 2};
    return open_item(host, setup->setting, self);
}

static SatrunStatus rule_begin(void *self, const SatrunSample *baseline, SatrunVerdict *verdict)
{
    State *state = self;
    state->baseline = state->newest = baseline->readings[0].value.number;
    state->step = baseline->argument_count ? baseline->arguments[0].number : 1;
    bool lie =
        fault_is(&state->fault, "lie", "begin") || (fault_is(&state->fault, "remember", "begin") && state->windows++);
    *verdict = lie ? SATRUN_TRUE : SATRUN_FALSE;
    return fault_inject(self, "begin");
}

static SatrunStatus rule_sample(void *self, const SatrunSample *sample, SatrunVerdict *verdict)
{
    State *state = self;
    state->newest = sample->readings[0].value.number;
    *verdict = state->newest >= state->baseline + state->step ? SATRUN_TRUE : SATRUN_FALSE;
    *verdict = fault_is(&state->fault, "nonsense", "sample") ? 99 : *verdict;
    return fault_inject(self, "sample");
}

static SatrunStatus rule_gap(void *self, int64_t time, SatrunVerdict *verdict)
{
    (void)time;
    *verdict = SATRUN_CANNOT_JUDGE;
    return fault_inject(self, "gap");
}

static SatrunStatus rule_end(void *self, int64_t time, SatrunVerdict *verdict)
{
    (void)time, (void)verdict;
    return fault_inject(self, "end");
}

static void rule_describe(void *self, char *text, size_t size)
{
    const State *state = self;
    snprintf(text, size, "from %g to %g", state->baseline, state->newest);
}

static SatrunStatus convert(void *self, const SatrunValue *raw, SatrunValue *value)
{
    *value =
        (SatrunValue){.type = fault_is(self, "nonsense", "convert") ? 99 : SATRUN_REAL, .number = raw->number * 0.01};
    return fault_inject(self, "convert");
}

static SatrunStatus invert(void *self, const SatrunValue *value, SatrunValue *raw)
{
    *raw = (SatrunValue){.type = SATRUN_REAL, .number = value->number * (fault_is(self, "lie", "invert") ? 10 : 100)};
    return fault_inject(self, "invert");
}

/* The transform appends the command's id, as one byte. */
static SatrunStatus apply(void *self, uint32_t command_id, SatrunBytes data)
{
    const SatrunHost *host = ((Fault *)self)->host;
    host->emit(host, data.data, fault_is(self, "nonsense", "apply") ? SIZE_MAX : data.size);
    host->emit(host, &(uint8_t){command_id}, 1);
    return fault_inject(self, "apply");
}

static SatrunStatus undo(void *self, uint32_t command_id, SatrunBytes data)
{
    const SatrunHost *host = ((Fault *)self)->host;
    if (!data.size || data.data[data.size - 1] != (uint8_t)command_id) {
        host->explain(host, NULL, "it does not end with the id");
        return SATRUN_FAILED;
    }
    host->emit(host, data.data + fault_is(self, "lie", "undo"), data.size - 1);
    return fault_inject(self, "undo");
}

static SatrunStatus check_options(const SatrunHost *host)
{
    const SatrunOption *option = host->plugin_options->first;
    return fault_set(&(Fault){0}, host, option, option ? option->text : "");
}

static const SatrunRule rule = {sizeof rule, {.name = "faulty"}, 1,        rule_open, close_item,
                                rule_begin,  rule_sample,        rule_gap, rule_end,  rule_describe};
static const SatrunConversion conversion = {
    sizeof conversion, {.name = "faulty"}, open_item, close_item, convert, invert};
static const SatrunTransform transform = {sizeof transform, {.name = "faulty"}, open_item, close_item, apply, undo};

const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor)
{
    static const SatrunAdapter *const adapters[] = {&FAULTY_ADAPTER, NULL};
    static const SatrunRule *const rules[] = {&rule, NULL};
    static const SatrunConversion *const conversions[] = {&conversion, NULL};
    static const SatrunTransform *const transforms[] = {&transform, NULL};
    static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD,
                                        "faulty",
                                        "0.9",
                                        "fault: FAULT in PLACE",
                                        adapters,
                                        rules,
                                        conversions,
                                        transforms,
                                        .check_options = check_options};
    (void)abi_minor;
    return abi_major == SATRUN_ABI_MAJOR ? &plugin : NULL;
}
