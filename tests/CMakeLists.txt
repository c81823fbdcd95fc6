find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# madloom_test(NAME SOURCES... [LINKS LIBRARIES...]): a cmocka program that CTest runs.
function(madloom_test name)
  cmake_parse_arguments(arg "" "" LINKS ${ARGN})
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} PkgConfig::CMOCKA)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  madloom_sanitize(${name})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# instrumented_layers(NAME OPTION LAYERS...): those layers once more, compiled with OPTION. As
# objects they take the place of the same code in madloom_library.
function(instrumented_layers name option)
  madloom_sources_of(sources ${ARGN})
  add_library(${name} OBJECT ${sources})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${name} PUBLIC madloom_library)
  target_compile_options(${name} PRIVATE ${option})
  madloom_sanitize(${name})
endfunction()

add_subdirectory(unit)
add_subdirectory(contract)
add_subdirectory(fuzz)
add_subdirectory(kernel)
add_subdirectory(sim)
add_subdirectory(interop)
add_subdirectory(conformance)
