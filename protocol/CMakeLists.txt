madloom_layer(protocol channel.c USES wire)
