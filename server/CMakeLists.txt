find_package(PkgConfig REQUIRED)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET GLOBAL json-c)

madloom_layer(server client.c command.c connection.c ctl.c trace.c hosts.c inbox.c issm.c json.c listen.c readiness.c remove.c
  server.c status.c sysfs.c umad.c umad_agent.c USES library protocol)
target_link_libraries(madloom_server PUBLIC PkgConfig::JSON_C)
