add_library(madloom_shim MODULE
  descriptor.c file.c libc.c path.c rdma_cm.c ring.c root.c table.c transport.c umad.c uverbs.c
  wrap_descriptor.c wrap_io.c wrap_listing.c wrap_names.c wrap_open.c wrap_path.c wrap_poll.c
  wrap_rewind.c wrap_stat.c wrap_walk.c
  # Compiled afresh, because their layers may be built with sanitizers.
  ${PROJECT_SOURCE_DIR}/protocol/channel.c ${PROJECT_SOURCE_DIR}/lib/wire/route.c)
set_target_properties(madloom_shim PROPERTIES
  PREFIX "" OUTPUT_NAME madloom-shim LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/madloom)
target_include_directories(madloom_shim PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})
madloom_strict(madloom_shim)
madloom_avoid_stalls(madloom_shim)

# With these macros libc's headers would rename or define the very functions that are wrapped.
# The headers also call paths non-null, yet programs probe for system calls by passing NULL.
target_compile_options(madloom_shim PRIVATE
  -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -U_TIME_BITS -fno-delete-null-pointer-checks)
target_link_options(madloom_shim PRIVATE
  LINKER:-z,defs LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
