add_executable(sa_driver sa_driver.c)
target_link_libraries(sa_driver PRIVATE madloom::madloom)
madloom_sanitize(sa_driver)
add_subdirectory(clients)
