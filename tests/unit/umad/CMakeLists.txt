add_library(umad_fixture OBJECT fixture.c linux.c)
target_include_directories(umad_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(umad_fixture PUBLIC sim_allocations)
target_compile_options(umad_fixture PRIVATE -Wno-unused-parameter)
target_link_options(umad_fixture INTERFACE
  LINKER:--wrap=open,--wrap=scandir,--wrap=ioctl,--wrap=read,--wrap=__read_chk,--wrap=write)
madloom_sanitize(umad_fixture)

foreach(name host monitor traffic)
  madloom_test(umad_${name}_test ${name}_test.c LINKS umad_fixture)
endforeach()
