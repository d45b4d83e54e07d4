#define FUZZ_LAYERS
#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "ccsds";
const char *const FUZZ_VARIANTS[] = {"[kiss]",       "[slip]", "[hdlc]", "[{name: hdlc, options: {fcs: true}}]",
                                     "[hdlc, kiss]", NULL};
