add_subdirectory(base)
add_subdirectory(loop)
add_subdirectory(topology)
add_subdirectory(wire)
