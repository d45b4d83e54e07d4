#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "cfs";
const char *const FUZZ_VARIANTS[] = {"{}", "telemetry_crc: true", NULL};
