madloom_layer(server client.c command.c connection.c ctl.c trace.c hosts.c inbox.c issm.c listen.c readiness.c remove.c
  server.c status.c sysfs.c umad.c umad_agent.c USES formats library protocol)
