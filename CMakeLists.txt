cmake_minimum_required(VERSION 3.20)
project(madloom VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(top_level ON)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
else()
  set(top_level OFF)
endif()

option(MADLOOM_TESTS "Build the tests" ${top_level})
option(MADLOOM_WERROR "Treat warnings as errors" OFF)
set(MADLOOM_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")
option(MADLOOM_FUZZ "Build tests/fuzz for libFuzzer, which needs clang" OFF)
if(MADLOOM_FUZZ)
  set(MADLOOM_SANITIZE fuzzer-no-link,address,undefined)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
# Reports name call sites, which should not depend on where the tree was built.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${MADLOOM_WERROR}>:-Werror>)

# The product's own source. Tests are spared -Wconversion.
function(madloom_strict target)
  target_compile_options(${target} PRIVATE -Wconversion -Wformat=2 -Wmissing-prototypes)
endfunction()

# Everything but the shim, which is loaded into programs that have no sanitizer runtime.
function(madloom_sanitize target)
  if(MADLOOM_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${MADLOOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${MADLOOM_SANITIZE})
  endif()
endfunction()

# madloom_layer(NAME SOURCES... [USES LAYERS...]): the static library madloom_NAME.
function(madloom_layer name)
  cmake_parse_arguments(arg "" "" USES ${ARGN})
  add_library(madloom_${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  list(TRANSFORM arg_USES PREPEND madloom_)
  target_link_libraries(madloom_${name} PUBLIC ${arg_USES})
  target_include_directories(madloom_${name} PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
  madloom_strict(madloom_${name})
  madloom_sanitize(madloom_${name})
endfunction()

# madloom_sources_of(VARIABLE LAYERS...), for compiling them once more in another way.
function(madloom_sources_of variable)
  set(all "")
  foreach(layer ${ARGN})
    get_target_property(sources madloom_${layer} SOURCES)
    get_target_property(directory madloom_${layer} SOURCE_DIR)
    list(TRANSFORM sources PREPEND ${directory}/)
    list(APPEND all ${sources})
  endforeach()
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

add_subdirectory(lib)
add_subdirectory(formats)
add_subdirectory(protocol)
add_subdirectory(shim)
add_subdirectory(server)
add_subdirectory(cli)

if(MADLOOM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
