madloom_layer(fabric build.c fabric.c link.c manager.c provider.c reach.c routes.c trap.c walk.c
  USES topology node engine)
