# The benchmark's helpers. They are no tests: `tests/bench/run` starts them.
add_custom_target(bench_helpers)
foreach(name bare flood front_end instrument)
  add_executable(bench_${name} ${name}.c)
  target_compile_definitions(bench_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(bench_${name} PRIVATE satrun_sdk)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(bench_helpers bench_${name})
endforeach()
