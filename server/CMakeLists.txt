madloom_layer(server
  addresses.c client.c command.c connection.c ctl.c hosts.c listener.c readiness.c remove.c server.c shared.c
  shortage.c status.c trace.c
  sysfs/net.c sysfs/pci.c sysfs/sysfs.c sysfs/writer.c
  rdma_cm/bind.c rdma_cm/command.c rdma_cm/connect.c rdma_cm/endpoint.c rdma_cm/file.c rdma_cm/id.c
  rdma_cm/multicast.c rdma_cm/query.c rdma_cm/route.c
  umad/agent.c umad/file.c umad/inbox.c umad/issm.c umad/mads.c umad/rings.c
  uverbs/command.c uverbs/cq.c uverbs/device.c uverbs/events.c uverbs/file.c uverbs/handles.c
  uverbs/memory.c uverbs/path.c uverbs/qp.c uverbs/ring.c uverbs/srq.c uverbs/work.c
  USES formats library protocol verbs cm)
madloom_avoid_stalls(madloom_server)
