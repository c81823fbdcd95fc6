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
foreach(layer base wire loop core engine umad sa topology node fabric control library)
  list(APPEND objects $<TARGET_OBJECTS:madloom_${layer}>)
endforeach()
add_library(madloom SHARED ${objects})
add_library(madloom::madloom ALIAS madloom)
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/madloom.map)
set_target_properties(madloom PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${symbols}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_options(madloom PRIVATE
  LINKER:--version-script=${symbols} LINKER:--no-undefined-version)
target_include_directories(madloom INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
madloom_sanitize(madloom)
