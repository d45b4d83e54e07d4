/* What the operator approves, decides and pauses. */
#include "support/flow_run.h"

static void hazardous_commands_need_a_yes(void)
{
    ASSERT_SENT(RUN(",FIRE\n"
                    ",FIRE\n"
                    ",NOOP",
                    "1 answer maybe; 2 answer no; 3 answer yes", WITH_OPERATOR),
                "FIRE NOOP");
    ASSERT_SENT(RUN(",FIRE\n"
                    "cleanup\n"
                    ",SAFE",
                    "1 answer abort", WITH_OPERATOR),
                "SAFE");
    ASSERT_SENT(RUN(",FIRE", ""), "");
    ASSERT_SENT(RUN(",FIRE", "", .policy = {.allowed = (const char *[]){"FIRE", NULL}}), "FIRE");
}

static void the_operator_decides_after_a_failure(void)
{
#define PAUSING \
    ",BAD,,,,pause\n" \
    ",NOOP"
    const ScriptedResult *result = RUN(PAUSING, "2 set level=99; 3 answer judge", WITH_OPERATOR);
    ASSERT_VERDICTS(result, "fail pass pass");
    ASSERT_SENT(result, "BAD NOOP");
    ASSERT_SENT(RUN(PAUSING, "2 answer resend; 4 answer skip", WITH_OPERATOR), "BAD BAD NOOP");
    ASSERT_VERDICTS(RUN(PAUSING, "2 answer abort", WITH_OPERATOR), "fail not_run");
    ASSERT_CONTAINS(RUN("guard,,0,faults,eq\n" PAUSING, "2 set faults=1", WITH_OPERATOR)->log->str, "answer withdrawn");
}

static void pausing_and_stepping(void)
{
    const ScriptedResult *result = RUN(",NOOP\n"
                                       ",NOOP\n"
                                       ",NOOP\n"
                                       "cleanup\n"
                                       ",SAFE",
                                       "0 pause; 5 step; 9 abort");
    ASSERT_SENT(result, "NOOP SAFE");
    CU_ASSERT_DOUBLE_EQUAL(result->last_sent, 9, 1e-6);
}

SUITE(TEST(hazardous_commands_need_a_yes), TEST(the_operator_decides_after_a_failure), TEST(pausing_and_stepping))
