/* Uses the bundled plugins as the program does: through the Host, and from their real files. */
#pragma once

#include "plugin/adapter.h"
#include "plugin/convert.h"
#include "plugin/rule.h"

typedef struct {
    Input *input;
    Host *host;
    Place place; /* in the scratch folder, so that paths are relative to it */
} PluginBench;

/* `plugins` is a campaign's list, in YAML. */
PluginBench bench_start(const char *plugins);
void bench_clear(PluginBench *bench);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PluginBench, bench_clear)

/* The results of these live as long as the bench. */

/* Verifies each use so far, and gives all faults; "" if there are none. */
const char *bench_faults(PluginBench *bench);
Bytes bench_bytes(PluginBench *bench, const char *hex);
const char *bench_hex(PluginBench *bench, Bytes bytes);
/* The data in hex after the transform or its inverse, or the reason why that was refused. */
const char *bench_transform(PluginBench *bench, const char *name, const char *setting, bool undo, const char *hex);

/* A rule in one window. The command has the arguments level = 20 and mode = ON (1). */
typedef struct {
    const char *parameters, *setting;
    /* Events with spaces between them; the first is the baseline. Each is `gap`, `end` or a value of every input,
     * then @ and its time in seconds; without that it comes a second after the last. A value is a number, `nan`,
     * `-` for none, `LABEL=raw` or other text: "1,OFF=0 2,ON=1@0.5 end@3". */
    const char *events;
    /* A letter for each event: Undecided, False, True, Cannot judge, Not a number. NULL if the rule is refused. */
    const char *verdicts;
    const char *reason; /* a part of the last reason, or of the refusal; or NULL */
} RuleCase;

/* `parameters` has | between its names. */
PluginUse *bench_use_rule(PluginBench *bench, const char *name, const char *parameters, const char *setting);
/* Runs each case twice on one instance, since nothing may carry over from one window to the next. */
void bench_check_rule(const char *plugin, const char *name, const RuleCase *cases, size_t count);
#define CHECK_RULE(plugin, name, cases) bench_check_rule(plugin, name, cases, G_N_ELEMENTS(cases))
