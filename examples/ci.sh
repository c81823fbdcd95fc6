#!/bin/sh
# A test for any CI system: does the monitor notice a pulled cable and a bad one?
# Here the monitor is the stock tools; put your own program in their place.
set -eu

# Start again on a fabric of our own, which ends when this script does, however it does.
[ "${1-}" = --on-fabric ] || exec madloom run --topology fattree:8,2 -- "$0" --on-fabric

expect() {
	pattern=$1
	shift
	"$@" | grep -q -- "$pattern" || {
		echo "not ok: $* does not show $pattern"
		exit 1
	}
	echo "ok: $* shows $pattern"
}

expect 'State: Active' madloom exec --host host007 -- ibstat

madloom ctl link down host007
madloom ctl wait up
expect 'State: Down' madloom exec --host host007 -- ibstat

madloom ctl counter set leaf1:5 SymbolErrorCounter 500
expect 'SymbolErrorCounter == 500' ibqueryerrors
