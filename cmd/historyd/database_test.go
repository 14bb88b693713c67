package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"historyd/internal/datatest"
)

const (
	postgresBinVariable = "HISTORYD_TEST_POSTGRES_BIN"
	databasePassword    = "PLANTED-PASSWORD"
)

// database is a PostgreSQL of one test's own, which it may stop and start.
type database struct {
	t       *testing.T
	bin     string
	folder  string
	port    string
	address string
	owner   *syscall.Credential // nil unless the test runs as root
	server  *exec.Cmd           // nil while it is stopped
}

func newDatabase(t *testing.T) *database {
	d := &database{t: t, bin: os.Getenv(postgresBinVariable)}
	if d.bin == "" {
		t.Skip(postgresBinVariable + " is not set")
	}
	// Another user could not reach a folder in t.TempDir.
	d.folder = datatest.Must(os.MkdirTemp("", "historyd-postgres-"))
	t.Cleanup(func() { os.RemoveAll(d.folder) })
	must(t, os.WriteFile(filepath.Join(d.folder, "password"), []byte(databasePassword), 0o644))
	if os.Geteuid() == 0 {
		d.giveToNobody()
	}
	output, err := d.command("initdb", "--username=historyd", "--auth=password", "--pwfile=password",
		"--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	listener := datatest.Must(net.Listen("tcp", "127.0.0.1:0"))
	d.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	must(t, listener.Close())
	d.address = fmt.Sprintf("postgres://historyd:%s@127.0.0.1:%s/postgres?sslmode=disable", databasePassword, d.port)
	t.Cleanup(d.crash)
	d.start()
	return d
}

// giveToNobody is needed because PostgreSQL refuses to run as root.
func (d *database) giveToNobody() {
	nobody := datatest.Must(user.Lookup("nobody"))
	uid := datatest.Must(strconv.Atoi(nobody.Uid))
	gid := datatest.Must(strconv.Atoi(nobody.Gid))
	must(d.t, os.Chown(d.folder, uid, gid))
	d.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (d *database) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(d.bin, program), append(args, "-D", "data")...)
	cmd.Dir = d.folder
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.owner}
	return cmd
}

// start returns once the database answers.
func (d *database) start() {
	server := d.command("postgres", "-h", "127.0.0.1", "-p", d.port,
		"-c", "unix_socket_directories=", "-c", "fsync=off")
	must(d.t, server.Start())
	d.server = server
	eventually(d.t, func() string {
		connection, err := pgx.Connect(d.t.Context(), d.address)
		if err != nil {
			return err.Error()
		}
		connection.Close(d.t.Context())
		return ""
	})
}

// crash is a shutdown in immediate mode, so the next start has to recover.
func (d *database) crash() {
	if d.server == nil {
		return
	}
	must(d.t, d.server.Process.Signal(syscall.SIGQUIT))
	_ = d.server.Wait() // its status says nothing here
	d.server = nil
}

func (d *database) connect() *pgx.Conn {
	connection, err := pgx.Connect(d.t.Context(), d.address)
	must(d.t, err)
	return connection
}

// count is how many rows a FROM clause gives.
func (d *database) count(from string) (rows int) {
	connection := d.connect()
	defer connection.Close(d.t.Context())
	must(d.t, connection.QueryRow(d.t.Context(), "SELECT count(*) FROM "+from).Scan(&rows))
	return rows
}

// awaitRows waits until a FROM clause gives at least so many.
func (d *database) awaitRows(least int, from string) {
	d.t.Helper()
	eventually(d.t, func() string {
		rows := d.count(from)
		if rows < least {
			return fmt.Sprintf("%d rows of %d in %s", rows, least, from)
		}
		return ""
	})
}
