/* The causes about equipment; see causes.h. */

CAUSE(EQUIPMENT_USED, "{equipment} was last commanded by {satellite}")
CAUSE(LEFT_TO_LAST, "Left to the last of the satellites that have {equipment}: {satellite} has not got here yet")
CAUSE(TURN_TAKEN, "{equipment} was not free within {span}, so cleanup cut another satellite's step off")
CAUSE(TURN_LOST, "the cleanup of {satellite} needed {equipment}")
