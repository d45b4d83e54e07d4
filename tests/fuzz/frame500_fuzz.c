#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "frame500";
const char *const FUZZ_VARIANTS[] = {"satellite: 1", NULL};
