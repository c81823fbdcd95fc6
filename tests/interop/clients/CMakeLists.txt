find_package(Threads REQUIRED)

# One program, built in the ways that change which of libc's symbols it calls.
function(madloom_client name)
  add_executable(${name} device.c lifetime.c main.c readiness.c signals.c)
  target_link_libraries(${name} PRIVATE Threads::Threads)
  target_compile_options(${name} PRIVATE -U_FORTIFY_SOURCE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()

madloom_client(client)
madloom_client(client-fortified -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64)
madloom_client(client-asan -fsanitize=address)

add_executable(faulty-client device.c faulty.c ${PROJECT_SOURCE_DIR}/protocol/channel.c)
target_include_directories(faulty-client PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR})

add_library(other-preload MODULE other_preload.c)
set_target_properties(other-preload PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
target_compile_options(other-preload PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(other-preload PRIVATE ${CMAKE_DL_LIBS})

add_library(loopback-name MODULE loopback_name.c)
set_target_properties(loopback-name PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)

add_library(count-allocations MODULE count_allocations.c)
set_target_properties(count-allocations PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)

pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET libibverbs)
add_executable(verbs-peer verbs_peer.c)
target_link_libraries(verbs-peer PRIVATE PkgConfig::IBVERBS)

pkg_check_modules(RDMACM REQUIRED IMPORTED_TARGET librdmacm)
add_executable(cm-peer cm_peer.c)
target_link_libraries(cm-peer PRIVATE PkgConfig::RDMACM PkgConfig::IBVERBS)

add_library(witness MODULE witness.c)
set_target_properties(witness PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
target_link_options(witness PRIVATE LINKER:-soname,libnss_witness.so.2)
target_link_libraries(witness PRIVATE ${CMAKE_DL_LIBS})

add_executable(host-dynamic host.c)
add_executable(host-static host.c)
target_link_options(host-static PRIVATE -static)
add_executable(host-static-pie host.c)
target_compile_options(host-static-pie PRIVATE -fPIE)
target_link_options(host-static-pie PRIVATE -static-pie)
