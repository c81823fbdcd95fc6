# Somebody else's project. With -DREPOSITORY it fetches madloom; otherwise it finds it installed.
cmake_minimum_required(VERSION 3.20)
project(outside C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(madloom GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(madloom)
else()
  find_package(madloom 0.1 REQUIRED)
endif()

add_executable(node_info ${SOURCE})
target_link_libraries(node_info PRIVATE madloom::madloom)
add_executable(node_info_static ${SOURCE})
target_link_libraries(node_info_static PRIVATE madloom::static)

if(TARGET madloom::program)
  enable_testing()
  add_test(NAME on_a_fabric COMMAND madloom::program run --sm static -- $<TARGET_FILE:node_info>)
endif()
