#!/bin/sh
# Terragrunt runs this as its engine. wrapper.rs sets engine, files and command before it.
# shellcheck disable=SC2154

# Terragrunt's own calls, such as `init` and `output`, go straight through.
[ "${1-}" = "$command" ] || exec "$engine" "$@"

trap : INT TERM
: >"$files/running"
# This subshell lasts even if Terragrunt kills the script. The engine's output goes past Terragrunt,
# which stops reading it some time after an interrupt.
(
  trap : INT TERM
  "$engine" "$@" >&8 8>&- 2>"$files/errors"
  status=$?
  rm -f "$files/running"
  exit "$status"
)
status=$?
# Terragrunt decides on a retry by the errors.
cat "$files/errors" >&2 && rm -f "$files/errors"
exit "$status"
