# Shared by the scripts that install programs and run servers. It gives them $cache, which lasts, and $work,
# which is removed on exit, when every server is stopped too.
cache=${HISTORYD_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/historyd-ci}
work=$(mktemp -d)
declare -A server_ids=()
declare -A stop_signals=() # for the servers that must clean up after themselves
mkdir -p "$cache"

finish() {
  local status=$? name
  for name in "${!server_ids[@]}"; do
    if [[ -v stop_signals[$name] ]]; then
      kill "-${stop_signals[$name]}" "${server_ids[$name]}" 2>/dev/null || true
      wait "${server_ids[$name]}" || true
    else
      disown "${server_ids[$name]}" 2>/dev/null || true
      kill -KILL "${server_ids[$name]}" 2>/dev/null || true
    fi
    ((status == 0)) || { echo "--- $name" && tail -n 15 "$work/$name.log"; } >&2
  done
  rm -rf "$work" 2>/dev/null || { sleep 1 && rm -rf "$work"; } || true
  exit "$status"
}
trap finish EXIT
trap 'exit 1' INT TERM

curl() { command curl --silent --show-error --noproxy '*' --max-time 20 "$@"; }

# quietly COMMAND... shows the command's output only if it fails.
quietly() { "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && return 1; }; }

# install_once NAME INSTALLER ARGUMENT... runs INSTALLER $cache/NAME ARGUMENT... unless it has succeeded before.
install_once() {
  local folder=$cache/$1 installer=$2 pause
  shift 2
  for pause in 0 5 20; do
    [[ -e $folder/.installed ]] && return
    sleep "$pause"
    echo "installing ${folder##*/}"
    rm -rf "$folder"
    if quietly "$installer" "$folder" "$@"; then touch "$folder/.installed"; fi
  done
  [[ -e $folder/.installed ]]
}

conda_packages() { micromamba create --yes --override-channels --channel conda-forge --prefix "$@"; }

debian_packages() {
  quietly apt-get update
  quietly env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

# free_ports NAME... sets each variable to a port that nothing uses, below those that the kernel hands out.
free_ports() {
  local name candidate=$((20000 + RANDOM % 10000))
  for name; do
    while ((++candidate)) && grep -qs "$(printf ':%04X ' "$candidate")" /proc/net/tcp /proc/net/tcp6; do :; done
    printf -v "$name" %d "$candidate"
  done
}

# start NAME PROGRAM ARGUMENT... runs a server in $work.
start() {
  local name=$1
  shift
  (cd "$work" && exec "$@") >"$work/$name.log" 2>&1 </dev/null &
  server_ids[$name]=$!
}

# await NAME COMMAND... repeats a command until it succeeds, unless the server dies or three minutes pass.
await() {
  local name=$1 deadline=$((SECONDS + 180))
  shift
  until "$@" >"$work/output" 2>&1; do
    if ((SECONDS > deadline)) || ! kill -0 "${server_ids[$name]}" 2>/dev/null; then
      echo "$name did not come up:" >&2
      cat "$work/output" >&2
      return 1
    fi
    sleep 0.3
  done
}
