find_program(MADLOOM_VALGRIND_PROGRAM valgrind)

# Valgrind cannot run a program that has a sanitizer's runtime.
if(MADLOOM_VALGRIND AND MADLOOM_VALGRIND_PROGRAM AND NOT MADLOOM_SANITIZE)
  add_executable(core_valgrind_test valgrind_test.c)
  target_link_libraries(core_valgrind_test PRIVATE madloom::madloom PkgConfig::CMOCKA)
  target_include_directories(core_valgrind_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(core_valgrind_test PRIVATE -Wno-unused-parameter)
  add_test(NAME core_valgrind_test
    COMMAND ${MADLOOM_VALGRIND_PROGRAM} --quiet $<TARGET_FILE:core_valgrind_test>)
endif()
