# Only ./dev test-kernel runs this, as it unloads modules and deletes devices.
madloom_test(kernel_test
  device_test.c main.c peer_test.c ../contract/fixture.c ../contract/peers.c
  LINKS madloom_library)
set_tests_properties(kernel_test PROPERTIES DISABLED ON)
