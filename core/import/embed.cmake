satrun_embed(EXPAND_ERB ${CMAKE_CURRENT_LIST_DIR}/cosmos/expand_erb.rb)
