# Gives the targets madloom::madloom, madloom::static and, if it is installed, madloom::program.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/madloom-targets.cmake)
