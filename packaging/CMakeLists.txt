set(manual ${CMAKE_BINARY_DIR}/${CMAKE_INSTALL_MANDIR}/man1/satrun.1)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${CMAKE_INSTALL_MANDIR}/man1)
add_custom_command(OUTPUT ${manual} DEPENDS satrun write-manual manual-end.1 VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:satrun> ${manual})
add_custom_target(manual ALL DEPENDS ${manual})

install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME satrun)

# In the shape of the source tree, so that the links between pages hold.
file(GLOB top_pages CONFIGURE_DEPENDS ../*.md)
install(FILES ${top_pages} ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../plugins/framing/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/plugins/framing)

# systemd looks in lib, also where libraries go to lib64.
install(FILES floor/satrun-floor.service DESTINATION lib/systemd/system COMPONENT floor)
install(FILES floor/satrun-floor.conf DESTINATION lib/sysusers.d COMPONENT floor)
install(FILES floor/satrun-floor.tmpfiles DESTINATION lib/tmpfiles.d RENAME satrun-floor.conf COMPONENT floor)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "satrun maintainers <root@localhost>" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Automated test runner for satellites on the ground")
set(CPACK_PACKAGE_DESCRIPTION "Sends a procedure's commands to satellites and judges each by its telemetry.
Includes the bundled plugins and the SDK for writing others.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "cmake, gcc, make, ruby")
get_directory_property(abi DIRECTORY ../sdk DEFINITION SATRUN_ABI)
string(REGEX REPLACE "[.].*" "" abi_major ${abi})
set(CPACK_DEBIAN_MAIN_PACKAGE_PROVIDES "satrun-plugin-abi-${abi_major} (= ${abi})")
set(CPACK_DEB_COMPONENT_INSTALL ON)
# One .deb has the program with its SDK, and the other the floor.
set(CPACK_COMPONENT_UNSPECIFIED_GROUP main)
set(CPACK_COMPONENT_DEVEL_GROUP main)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME satrun)
set(CPACK_DEBIAN_FLOOR_DESCRIPTION "The systemd unit and user for satrun serve, and its module for PostgreSQL.")
set(CPACK_DEBIAN_FLOOR_PACKAGE_DEPENDS "satrun (= ${PROJECT_VERSION}-1), procps, systemd | systemd-sysusers, systemd | systemd-tmpfiles")
set(CPACK_DEBIAN_FLOOR_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/floor/postinst ${CMAKE_CURRENT_SOURCE_DIR}/floor/prerm)
set(CPACK_DEBIAN_FLOOR_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
