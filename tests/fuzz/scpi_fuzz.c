#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "scpi";
const char *const FUZZ_VARIANTS[] = {"line_end: lf", "line_end: cr", "error_query: EER?", NULL};
