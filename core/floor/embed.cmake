satrun_embed(FLOOR_STYLE ${CMAKE_CURRENT_LIST_DIR}/page/floor.css)
satrun_embed(FLOOR_SCRIPT ${CMAKE_CURRENT_LIST_DIR}/page/floor.js)
