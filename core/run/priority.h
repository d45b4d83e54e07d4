/* Raises a run above other programs where the system allows it, so that they do not delay a guard. A priority that the
 * user chose stays. */
#pragma once

void priority_raise_for_run(void);
/* In a new worker, which then also goes before the threads that write the record and the traffic. */
void priority_raise_for_worker(void);
void priority_restore(void);
