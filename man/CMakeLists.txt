find_package(Python3 3.9 COMPONENTS Interpreter)
find_program(MADLOOM_SCDOC scdoc)
if(NOT Python3_FOUND OR NOT MADLOOM_SCDOC)
  message(FATAL_ERROR "The manual pages need scdoc and Python 3.9; or set MADLOOM_MANUAL to OFF")
endif()

# manual(GENERATOR ARGUMENT DEPENDENCIES...): the pages that GENERATOR.py puts into pages/.
function(manual generator argument)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/${generator}.py)
  add_custom_command(OUTPUT ${generator}.stamp VERBATIM DEPENDS ${script} page.py ${ARGN}
    COMMAND ${CMAKE_COMMAND} -E env SCDOC=${MADLOOM_SCDOC} VERSION=${PROJECT_VERSION}
      ${Python3_EXECUTABLE} -B ${script} pages ${argument}
    COMMAND ${CMAKE_COMMAND} -E touch ${generator}.stamp)
  add_custom_target(madloom_manual_${generator} ALL DEPENDS ${generator}.stamp)
endfunction()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
manual(calls ${PROJECT_SOURCE_DIR}/include header.py calls.txt libmadloom.7.scd ${headers})
manual(fields "${PROJECT_SOURCE_DIR}/include;${CMAKE_C_COMPILER}" header.py ${headers})
if(TARGET madloom_cli AND NOT CMAKE_CROSSCOMPILING)
  manual(commands $<TARGET_FILE:madloom_cli> madloom_cli madloom.1.scd)
endif()
