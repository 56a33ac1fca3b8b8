#!/bin/sh
# See guard.rs. Each line of input lists the process groups of the providers that are alive. The
# argument is the host's directory.
trap '' HUP INT TERM
groups=
while read -r line; do groups=$line; done

# The host is dead.
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$1"
