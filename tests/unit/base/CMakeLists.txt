foreach(name heap object table)
  madloom_test(base_${name}_test ${name}_test.c LINKS madloom_base)
endforeach()

target_link_options(base_table_test PRIVATE LINKER:--wrap=calloc)
