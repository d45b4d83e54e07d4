pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.68 yaml-0.1 libevent_core libevent_extra sqlite3>=3.34 jansson libpcap libxml-2.0 ncursesw
  libcrypto>=3.0 libzstd libzip libevent_openssl libssl libcrypt)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
set(postgresql_source ${CMAKE_CURRENT_SOURCE_DIR}/floor/postgresql/driver.c)
list(REMOVE_ITEM sources ${cli_sources} ${postgresql_source})

add_library(satrun_core STATIC ${sources})
target_include_directories(satrun_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(satrun_core PUBLIC _GNU_SOURCE
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
  SATRUN_VERSION="${PROJECT_VERSION}" SATRUN_PLUGIN_DIR="${SATRUN_PLUGIN_DIR}" SATRUN_DATA_DIR="${SATRUN_DATA_DIR}"
  SATRUN_LOCALE_DIR="${CMAKE_INSTALL_LOCALEDIR}")
target_link_libraries(satrun_core PUBLIC satrun_sdk PkgConfig::LIBRARIES ${CSV_LIBRARY} Threads::Threads
  ${CMAKE_DL_LIBS} m)

# A folder with files to embed, such as a page's style sheet, says so in its own embed.cmake.
include(embed.cmake)
file(GLOB embeds CONFIGURE_DEPENDS */embed.cmake)
foreach(embed ${embeds})
  include(${embed})
endforeach()

add_executable(satrun ${cli_sources})
target_link_libraries(satrun PRIVATE satrun_core)
set_target_properties(satrun PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
# A worker wakes with cold branch predictors, so each call that is saved counts. The tests link the plain code.
if(SATRUN_LTO AND CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT SATRUN_SANITIZE)
  target_compile_options(satrun_core PRIVATE -flto -ffat-lto-objects -fno-plt)
  target_link_options(satrun_core INTERFACE $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,satrun>,-flto=auto,-fno-lto>)
  if(SATRUN_PROFILE AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11 AND NOT CMAKE_CROSSCOMPILING)
    include(profile.cmake)
  endif()
endif()
install(TARGETS satrun)
add_subdirectory(po)

# Only a floor of several stations needs libpq, so that is left to a module in the package satrun-floor.
pkg_check_modules(POSTGRESQL IMPORTED_TARGET libpq glib-2.0)
if(POSTGRESQL_FOUND)
  add_library(postgresql MODULE ${postgresql_source})
  target_include_directories(postgresql PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(postgresql PRIVATE PkgConfig::POSTGRESQL)
  set_target_properties(postgresql PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/satrun)
  install(TARGETS postgresql DESTINATION ${CMAKE_INSTALL_LIBDIR}/satrun COMPONENT floor)
endif()
