/* The plugin signal: rules on how values behave over time. */
#include "signal_rule.h"

static const SatrunRule *const rules[] = {&slope_rule, &monotonic_rule, &integral_rule, &settles_rule,
                                          &holds_rule, &sequence_rule,  &spread_rule,   NULL};
static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "signal", .version = "1.0.0", .rules = rules};

SATRUN_EXPORT(plugin)
