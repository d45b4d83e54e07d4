# Builds the program once more with counters, runs the demo with that, and compiles the real one by the counts. The
# usual way through a step then has few jumps.
set(objects ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles)
set(counts ${CMAKE_CURRENT_BINARY_DIR}/counts)
# Otherwise GCC knows a static function by its object's folder too, and that differs.
set(same_names --param=profile-func-internal-id=1)

add_executable(satrun_counting ${cli_sources} $<TARGET_PROPERTY:satrun_core,SOURCES>)
set_target_properties(satrun_counting PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin
  EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(satrun_counting PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# A process writes its counts in exit.
target_compile_definitions(satrun_counting PRIVATE $<TARGET_PROPERTY:satrun_core,COMPILE_DEFINITIONS> _exit=exit)
target_compile_options(satrun_counting PRIVATE -g0 -fno-lto ${same_names} -fprofile-generate=${counts}
  -fprofile-prefix-path=${objects}/satrun_counting.dir)
target_link_options(satrun_counting PRIVATE -fprofile-generate)
target_link_libraries(satrun_counting PRIVATE $<TARGET_PROPERTY:satrun_core,LINK_LIBRARIES>)

# The counts change only the speed, so a demo that fails on an overloaded machine need not stop the build.
add_custom_command(OUTPUT ${counts}.log
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${counts}
  COMMAND satrun_counting demo --out ${counts}/run < /dev/null > ${counts}.log ||
    ${CMAKE_COMMAND} -E echo "The demo did not pass; see ${counts}.log"
  DEPENDS satrun_counting frame500 scpi modbus
  COMMENT "Running the demo, to count what the program does most" VERBATIM)
add_custom_target(counts DEPENDS ${counts}.log)
add_dependencies(satrun_core counts)

# Some warnings depend on the counts, so only the counting build takes them for errors.
target_compile_options(satrun_core PRIVATE ${same_names} -fprofile-use=${counts}
  -fprofile-prefix-path=${objects}/satrun_core.dir -fprofile-correction -fprofile-partial-training -Wno-error)
# The demo is short, so what it does only once must not be taken for rare.
target_link_options(satrun PRIVATE --param=hot-bb-count-ws-permille=1000)
