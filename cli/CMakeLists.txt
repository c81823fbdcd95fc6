add_executable(madloom_cli
  # What any command may need.
  main.c message.c options.c output.c process.c source.c
  # A file for each command.
  commands/check.c commands/counters.c commands/ctl.c commands/discover.c commands/exec.c
  commands/join.c commands/ports.c commands/query.c commands/routes.c commands/rsh.c commands/run.c
  commands/serve.c commands/snapshot.c commands/status.c commands/stop.c commands/sysfs.c
  commands/topo.c commands/trace.c
  # Holding a simulated fabric and its OpenSM.
  service/background.c service/fabric_options.c service/opensm.c service/opensm_files.c
  service/service.c
  # Finding such a fabric, talking to it, and attaching programs to it.
  client/client.c client/directory.c client/elf.c client/environment.c client/launch.c
  client/script.c
  # What the tools share, which ask any fabric.
  tool/ask.c tool/examine.c tool/failure.c tool/field.c tool/names.c tool/options.c tool/survey.c
  tool/target.c tool/tool.c
  # Printing topologies, counters, routes and findings.
  show/graphviz.c show/sweep_csv.c show/sweep_json.c show/sweep_prometheus.c
  show/sweep_table.c show/places.c show/routing_json.c show/routing_text.c show/verdict.c
  show/view.c show/brief_names.c
  # The page that `check --report` writes.
  show/page.c ${CMAKE_CURRENT_BINARY_DIR}/page_template.c)
# The scripts share one scope, and the last one starts the page.
set(page_scripts page/fabric.js page/elements.js page/layout.js page/map.js page/node.js page/main.js)
add_custom_command(OUTPUT page_template.c
  COMMAND ${CMAKE_COMMAND} "-DSCRIPTS=${page_scripts}"
    -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/page_template.c -P page/embed.cmake
  DEPENDS page/embed.cmake page/page.html page/page.css ${page_scripts}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
set_target_properties(madloom_cli PROPERTIES
  OUTPUT_NAME madloom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(madloom_cli PRIVATE MADLOOM_VERSION="${PROJECT_VERSION}")
# These objects come before the layers' archives, and so take their place.
target_link_libraries(madloom_cli PRIVATE madloom_whole madloom_server)
madloom_inline(madloom_cli)
add_dependencies(madloom_cli madloom_shim madloom_intercept)
madloom_strict(madloom_cli)
madloom_sanitize(madloom_cli)
