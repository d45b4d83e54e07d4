add_library(satrun_sdk INTERFACE)
target_include_directories(satrun_sdk INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)

file(STRINGS include/satrun/plugin.h abi REGEX "^#define SATRUN_ABI_M")
string(REGEX REPLACE ".*MAJOR ([0-9]+).*MINOR ([0-9]+).*" "\\1.\\2" SATRUN_ABI "${abi}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/satrun/plugin.h)

# Both package files find the installation from their own place, so that it can be moved.
include(CMakePackageConfigHelpers)
# Not in the library folder: CMake on Debian does not search lib64, where an RPM puts it.
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/satrun)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_prefix /${pkgconfig_dir} /)
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
configure_package_config_file(cmake/satrunConfig.cmake.in ${CMAKE_BINARY_DIR}/${package_dir}/satrunConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_BINDIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${CMAKE_BINARY_DIR}/${package_dir}/satrunConfigVersion.cmake
  VERSION ${SATRUN_ABI} COMPATIBILITY SameMajorVersion)
configure_file(cmake/satrun.pc.in ${CMAKE_BINARY_DIR}/${pkgconfig_dir}/satrun.pc @ONLY)

# With these links, the build folder serves as an installed SDK.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/satrun ${CMAKE_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR}/satrun SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/templates ${CMAKE_BINARY_DIR}/${SATRUN_DATA_DIR}/templates SYMBOLIC)

install(DIRECTORY include/satrun TYPE INCLUDE COMPONENT devel)
install(DIRECTORY templates DESTINATION ${SATRUN_DATA_DIR} COMPONENT devel)
install(DIRECTORY ${CMAKE_BINARY_DIR}/${package_dir}/ DESTINATION ${package_dir} COMPONENT devel)
install(FILES ${CMAKE_BINARY_DIR}/${pkgconfig_dir}/satrun.pc DESTINATION ${pkgconfig_dir} COMPONENT devel)
