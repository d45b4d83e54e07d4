# satrun_embed(SYMBOL FILE) makes a text file part of the program, as `extern const char SYMBOL[];` with a closing NUL.
function(satrun_embed symbol file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${source} CONTENT "const char @symbol@[] = {@bytes@0};\n" @ONLY)
  target_sources(satrun_core PRIVATE ${source})
endfunction()
