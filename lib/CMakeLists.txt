add_subdirectory(base)
add_subdirectory(wire)
add_subdirectory(state)
add_subdirectory(loop)
add_subdirectory(core)
add_subdirectory(engine)
add_subdirectory(umad)
add_subdirectory(sa)
add_subdirectory(survey)
add_subdirectory(topology)
add_subdirectory(node)
add_subdirectory(fabric)
add_subdirectory(administrator)
add_subdirectory(control)
# Programs reach these through libibverbs and librdmacm, so only the server links them.
add_subdirectory(verbs)
add_subdirectory(cm)
# Likewise, only the commands use this.
add_subdirectory(analysis)

madloom_layer(library context.c USES umad sa survey control)

# What users link: all layers in one, with only the public calls visible.
set(layers base wire state loop core engine umad sa survey topology node fabric administrator
  control library)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

madloom_sources_of(sources ${layers})
add_library(madloom_whole OBJECT ${sources})
target_include_directories(madloom_whole PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(madloom_whole PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
madloom_sanitize(madloom_whole)
madloom_inline(madloom_whole)
madloom_avoid_stalls(madloom_whole)

add_library(madloom SHARED $<TARGET_OBJECTS:madloom_whole>)
add_library(madloom::madloom ALIAS madloom)
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/madloom.map)
set_target_properties(madloom PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${MADLOOM_SOVERSION} LINK_DEPENDS ${symbols}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_options(madloom PRIVATE
  LINKER:--version-script=${symbols} LINKER:--no-undefined-version)
target_include_directories(madloom PUBLIC ${public_headers})
target_link_libraries(madloom PRIVATE Threads::Threads)
madloom_sanitize(madloom)
madloom_inline(madloom)

# An archive has no hidden symbols, and the layers' names have no prefix. So they are linked into
# one object first, in which those names can be made local.
list(TRANSFORM layers PREPEND madloom_)
list(TRANSFORM layers REPLACE .+ $<TARGET_FILE:\\0> OUTPUT_VARIABLE archives)
add_custom_command(OUTPUT madloom.o DEPENDS ${layers} VERBATIM
  COMMAND ${CMAKE_LINKER} -r -o madloom.o --whole-archive ${archives}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=mdl_* madloom.o)
add_library(madloom_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/madloom.o)
add_library(madloom::static ALIAS madloom_static)
set_target_properties(madloom_static PROPERTIES
  OUTPUT_NAME madloom EXPORT_NAME static LINKER_LANGUAGE C
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${MADLOOM_INSTALL}>>
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(madloom_static PUBLIC ${public_headers})
target_link_libraries(madloom_static PRIVATE Threads::Threads)
madloom_sanitize(madloom_static)
