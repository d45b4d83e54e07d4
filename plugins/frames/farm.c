#include "farm.h"

enum { HALF_WINDOW = 5 };

static void obey(Clcw *farm, SatrunBytes order)
{
    bool unlocks = order.size == 1 && order.data[0] == 0;
    bool sets_number = order.size == 3 && order.data[0] == 0x82 && order.data[1] == 0;
    farm->bypass_count += unlocks || sets_number;
    farm->lockout &= !unlocks;
    if (farm->lockout || !(unlocks || sets_number))
        return;
    farm->retransmit = false;
    if (sets_number)
        farm->expected = order.data[2];
}

bool farm_take(Clcw *farm, const TcFrame *frame)
{
    if (frame->kind == TC_CONTROL) {
        obey(farm, frame->data);
        return false;
    }
    if (frame->kind == TC_BYPASS) {
        farm->bypass_count++;
        return true;
    }
    uint8_t ahead = frame->number - farm->expected;
    if (farm->lockout || ahead >= 256 - HALF_WINDOW)
        return false;
    if (ahead >= HALF_WINDOW)
        farm->lockout = true;
    else
        farm->retransmit = ahead != 0;
    farm->expected += ahead == 0;
    return ahead == 0;
}
