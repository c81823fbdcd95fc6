# One program for every provider. It runs here on two; ./dev test-kernel runs it on Linux.
madloom_test(contract_test
  agent_test.c close_test.c event_test.c main.c port_test.c request_test.c rmpp_test.c smp_test.c
  fixture.c peers.c
  LINKS madloom_library)
add_test(NAME contract_test_on_umad
  COMMAND madloom_cli run --sm static -- $<TARGET_FILE:contract_test> umad)
