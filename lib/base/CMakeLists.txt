madloom_layer(base log.c)
