/* Satellites with a few rows of their own still have most steps in common. These tell which. */
#pragma once

#include "procedure/step.h"

/* Whether criteria that were compiled for `first` come out the same for `other`, given the same command. */
bool criteria_suit(Criteria criteria, const Satellite *first, const Satellite *other);
/* Whether compiling the instruction for `other` would give the step that it gave for `first`, without a fault. */
bool step_suits(const Step *step, const Instruction *instruction, const Satellite *first, const Satellite *other);
