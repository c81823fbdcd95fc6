add_library(loop_fixture STATIC fixture.c)
target_include_directories(loop_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(loop_fixture PUBLIC madloom_loop PkgConfig::CMOCKA)
target_compile_options(loop_fixture PRIVATE -Wno-unused-parameter)
madloom_sanitize(loop_fixture)

foreach(name export turn)
  madloom_test(loop_${name}_test ${name}_test.c LINKS loop_fixture)
endforeach()
