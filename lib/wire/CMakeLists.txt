madloom_layer(wire rate.c route.c)
