# Builds NAME.so from the C files of the calling folder. Further arguments are libraries to link.
function(satrun_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(${name} MODULE ${sources})
  target_link_libraries(${name} PRIVATE satrun_sdk ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${SATRUN_PLUGIN_DIR})
  install(TARGETS ${name} DESTINATION ${SATRUN_PLUGIN_DIR})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
