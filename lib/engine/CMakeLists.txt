madloom_layer(engine port.c receive.c registry.c rmpp_receive.c rmpp_send.c send.c USES core)
