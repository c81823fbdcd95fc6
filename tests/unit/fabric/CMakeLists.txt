add_library(fabric_fixture STATIC fixture.c)
target_include_directories(fabric_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fabric_fixture PUBLIC madloom_library PkgConfig::CMOCKA)
target_compile_options(fabric_fixture PRIVATE -Wno-unused-parameter)
madloom_sanitize(fabric_fixture)

foreach(name control counters faults keys ports timing traps)
  madloom_test(fabric_${name}_test ${name}_test.c LINKS fabric_fixture)
endforeach()
