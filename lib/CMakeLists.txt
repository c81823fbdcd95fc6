add_subdirectory(base)
add_subdirectory(wire)
add_subdirectory(loop)
add_subdirectory(core)
add_subdirectory(engine)
add_subdirectory(umad)
add_subdirectory(sa)
add_subdirectory(topology)
add_subdirectory(node)
add_subdirectory(fabric)
add_subdirectory(control)

madloom_layer(library context.c USES umad sa control)

# What users link: all layers in one, with only the public calls visible.
set(layers base wire loop core engine umad sa topology node fabric control library)
madloom_sources_of(sources ${layers})
add_library(madloom SHARED ${sources})
target_include_directories(madloom PRIVATE ${PROJECT_SOURCE_DIR}/lib)
add_library(madloom::madloom ALIAS madloom)
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/madloom.map)
set_target_properties(madloom PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${symbols}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_options(madloom PRIVATE
  LINKER:--version-script=${symbols} LINKER:--no-undefined-version)
target_include_directories(madloom PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
madloom_sanitize(madloom)

# A request passes through six layers, so inlining across them pays: about a quarter in speed.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline)
if(can_inline AND NOT MADLOOM_SANITIZE)
  set_target_properties(madloom PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO ON)
  target_compile_options(madloom PRIVATE $<$<CONFIG:RelWithDebInfo>:-O3>)
endif()
