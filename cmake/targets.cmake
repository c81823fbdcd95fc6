# How the targets of this tree are compiled.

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

# Left to itself, gcc reads two pointers at once that were stored singly, and copies a MAD by a
# string instruction. Each stalls the processor until all earlier stores are done.
include(CheckCCompilerFlag)
set(MADLOOM_NO_STALLS -fno-tree-slp-vectorize -mstringop-strategy=libcall)
list(JOIN MADLOOM_NO_STALLS " " flags)
check_c_compiler_flag("${flags}" MADLOOM_CAN_AVOID_STALLS)
function(madloom_avoid_stalls target)
  if(MADLOOM_CAN_AVOID_STALLS)
    target_compile_options(${target} PRIVATE ${MADLOOM_NO_STALLS})
  endif()
endfunction()

# A request passes through six layers, so inlining across them pays: about a third in speed.
include(CheckIPOSupported)
check_ipo_supported(RESULT MADLOOM_CAN_INLINE)
function(madloom_inline target)
  if(MADLOOM_CAN_INLINE AND NOT MADLOOM_SANITIZE)
    set_target_properties(${target} PROPERTIES
      INTERPROCEDURAL_OPTIMIZATION_RELEASE ON INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO ON)
    target_compile_options(${target} PRIVATE $<$<CONFIG:RelWithDebInfo>:-O3>)
  endif()
endfunction()

# madloom_layer(NAME SOURCES... [USES LAYERS...]): the static library madloom_NAME.
function(madloom_layer name)
  cmake_parse_arguments(arg "" "" USES ${ARGN})
  add_library(madloom_${name} STATIC EXCLUDE_FROM_ALL ${arg_UNPARSED_ARGUMENTS})
  list(TRANSFORM arg_USES PREPEND madloom_)
  target_link_libraries(madloom_${name} PUBLIC ${arg_USES})
  target_include_directories(madloom_${name} PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
  # The static library is made from these by tools that read machine code only.
  target_compile_options(madloom_${name} PRIVATE -fno-lto)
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
