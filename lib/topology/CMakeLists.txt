madloom_layer(topology
  builder.c fattree.c guids.c hosts.c index.c listing.c load.c lookup.c records.c scan.c source.c
  USES base wire)
