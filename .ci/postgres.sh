# Starts Debian's PostgreSQL on loopback, and names it to the Go tests. It is sourced after servers.sh.

newest_postgres() { compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort --version-sort | tail -n 1; }
newest_postgres >/dev/null || debian_packages postgresql
postgres_bin=$(dirname "$(newest_postgres)")

install -d -m 700 "$work/postgres"
as_owner=()
# PostgreSQL refuses to run as root.
if ((EUID == 0)); then
  chmod a+x "$work"
  chown nobody "$work/postgres"
  as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

quietly env --chdir "$work" "${as_owner[@]}" "$postgres_bin/initdb" --pgdata "$work/postgres" \
  --username historyd --auth trust --encoding UTF8 --no-locale --no-sync
free_ports postgres_port
start postgres "${as_owner[@]}" "$postgres_bin/postgres" -D "$work/postgres" -h 127.0.0.1 -p "$postgres_port" \
  -c unix_socket_directories= -c fsync=off -c max_connections=200
stop_signals[postgres]=QUIT # KILL would leave its shared memory behind
await postgres "$postgres_bin/pg_isready" --host 127.0.0.1 --port "$postgres_port" --username historyd --dbname postgres

export HISTORYD_TEST_POSTGRES="postgres://historyd@127.0.0.1:$postgres_port/postgres?sslmode=disable"
# The tests that restart a database run their own.
export HISTORYD_TEST_POSTGRES_BIN=$postgres_bin
