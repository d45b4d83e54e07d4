cmake_minimum_required(VERSION 3.20)
project(satrun VERSION 0.1.0 LANGUAGES C)

option(SATRUN_TESTS "Build the tests" OFF)
option(SATRUN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SATRUN_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Fused multiply-add would make converted values differ from one processor to the next.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${SATRUN_WERROR}>:-Werror>)
if(SATRUN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)

# The build folder has the shape of an installation, so the program finds its files in one way only.
set(SATRUN_PLUGIN_DIR ${CMAKE_INSTALL_LIBDIR}/satrun/plugins)
set(SATRUN_DATA_DIR ${CMAKE_INSTALL_DATADIR}/satrun)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${SATRUN_DATA_DIR})
foreach(folder configs procedures)
  file(CREATE_LINK ${CMAKE_SOURCE_DIR}/${folder} ${CMAKE_BINARY_DIR}/${SATRUN_DATA_DIR}/${folder} SYMBOLIC)
endforeach()

add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(plugins)
if(SATRUN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
