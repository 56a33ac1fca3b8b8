#!/bin/sh
# See watcher.rs. Descriptor 0 is the lifeline; 1 and 2 read the engine's output. An argument names
# the file for a state that the engine prints after the caller's death.
trap '' HUP INT TERM TTIN TTOU
exec 3<&1 4<&2 >/dev/null 2>&1

# The first line is the engine's process id. A second, or the end, asks for the interrupt.
read -r engine && read -r _
kill -s INT 0
kill -s CONT 0
while read -r _; do :; done

# The caller is dead. Drain the output until the engine is gone. Both signs of that are needed: a
# daemon can hold the output open, and an engine that nobody reaps keeps its process id.
if [ -n "$engine" ]; then
  { while kill -0 "$engine"; do sleep 1; done; kill -s KILL 0; } &
fi
umask 077
{ [ -z "${1-}" ] || grep --line-buffered -F '"state":' >"$1"; cat; } <&3 &
output=$!
cat <&4
wait "$output"
kill -s KILL 0
