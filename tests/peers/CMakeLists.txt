# Devices that others wrote the protocol code of.
pkg_check_modules(MODBUS REQUIRED IMPORTED_TARGET libmodbus)
add_executable(modbus_peer modbus_peer.c)
target_compile_definitions(modbus_peer PRIVATE _GNU_SOURCE)
target_link_libraries(modbus_peer PRIVATE PkgConfig::MODBUS)
set_target_properties(modbus_peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
