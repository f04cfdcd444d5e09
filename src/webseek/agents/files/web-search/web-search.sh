#!/usr/bin/env bash
# agent-flow's web-search skill, served by webseek: the same arguments, variables, output and exit codes.
if ! command -v "${WEBSEEK_BIN:-webseek}" >/dev/null; then
  echo "web-search: webseek was not found. Install it, or set WEBSEEK_BIN to its path." >&2
  exit 4
fi
exec "${WEBSEEK_BIN:-webseek}" grounded "$@"
