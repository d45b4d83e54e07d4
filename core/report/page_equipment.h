/* The run's equipment: what each piece is, and whether its calibration was valid. */
#pragma once

#include "report/page_sections.h"

void page_equipment(Page *page);

/* A sentence that names each piece whose calibration date lies before the run's last day, or NULL. The caller frees it.
 */
char *page_overdue_equipment(const RunSummary *summary);
/* The same for the top of the page. */
void page_equipment_warning(const Page *page);
