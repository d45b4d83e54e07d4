pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)
find_package(Python3 3.9 REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${CMAKE_SOURCE_DIR}" BUILD_DIR="${CMAKE_BINARY_DIR}")
target_link_libraries(test_support PUBLIC satrun_core PkgConfig::CUNIT)

file(GLOB units CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${units})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300 ENVIRONMENT LANGUAGE=en)
endforeach()

file(GLOB scenarios CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source ${scenarios})
  cmake_path(GET source STEM name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  # Large files start first, so that the run does not end with one of them alone.
  file(SIZE ${source} size)
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 900 COST ${size}
    ENVIRONMENT "LANGUAGE=en;SATRUN_BUILD=${CMAKE_BINARY_DIR};SATRUN_SANITIZE=$<BOOL:${SATRUN_SANITIZE}>")
endforeach()
# It compiles the program once more, so only CI runs it. It also configures this folder again, under any other test.
set_tests_properties(test_packages PROPERTIES LABELS packages RUN_SERIAL ON)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
