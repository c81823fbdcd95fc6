madloom_layer(wire attribute.c rate.c route.c text.c)
