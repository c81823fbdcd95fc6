add_executable(madloom_cli
  background.c client.c directory.c environment.c fabric_options.c launch.c main.c message.c
  opensm.c opensm_files.c options.c process.c script.c service.c source.c tool.c output.c
  graphviz.c view.c
  survey/ask.c survey/convert.c survey/discovery.c survey/graph.c survey/pacer.c survey/report_csv.c
  survey/report_json.c survey/report_prometheus.c survey/report_table.c survey/sweep.c
  commands/counters.c commands/discover.c commands/ports.c commands/query.c
  commands/ctl.c commands/exec.c commands/join.c commands/run.c commands/serve.c
  commands/status.c commands/stop.c commands/sysfs.c commands/topo.c commands/trace.c)
set_target_properties(madloom_cli PROPERTIES
  OUTPUT_NAME madloom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_definitions(madloom_cli PRIVATE MADLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(madloom_cli PRIVATE madloom_server)
add_dependencies(madloom_cli madloom_shim)
madloom_strict(madloom_cli)
madloom_sanitize(madloom_cli)
