#!/bin/sh
# Usage: keeper SIGNAL SERVER [ARGUMENT...]
# Signals the server when this shell's input closes, which also happens if the test is killed or
# keeps its server in a static. The shell ends when the server does.
signal=$1
shift
exec 3<&0
"$@" 3<&- &
server=$!
{ read -r _ <&3; kill -s "$signal" "$server"; } &
watcher=$!
wait "$server"
kill "$watcher" 2>/dev/null
