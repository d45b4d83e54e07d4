satrun_embed(REPORT_STYLE ${CMAKE_CURRENT_LIST_DIR}/report.css)
