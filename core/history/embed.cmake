satrun_embed(HISTORY_STYLE ${CMAKE_CURRENT_LIST_DIR}/history.css)
