madloom_layer(loop loop.c USES base)
