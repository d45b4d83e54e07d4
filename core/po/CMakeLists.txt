find_program(MSGFMT msgfmt REQUIRED)
set(folder ${CMAKE_INSTALL_LOCALEDIR}/zh_CN/LC_MESSAGES)
set(catalogue ${CMAKE_BINARY_DIR}/${folder}/satrun.mo)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${folder})
add_custom_command(OUTPUT ${catalogue} DEPENDS zh_CN.po VERBATIM
  COMMAND ${MSGFMT} --check --no-hash -o ${catalogue} ${CMAKE_CURRENT_SOURCE_DIR}/zh_CN.po)
add_custom_target(catalogue DEPENDS ${catalogue})
add_dependencies(satrun catalogue)
install(FILES ${catalogue} DESTINATION ${folder})
