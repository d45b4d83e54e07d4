add_executable(trust_test trust_test.c random_dictionary.c random_procedure.c satellite.c other_streams.c
  disturbances.c oracle.c safing_oracle.c)
target_link_libraries(trust_test PRIVATE test_support)
# Plugins are found from where the program is.
set_target_properties(trust_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
add_test(NAME trust_test COMMAND trust_test)
set_tests_properties(trust_test PROPERTIES LABELS unit TIMEOUT 300)
