package main

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/ledger"
	"historyd/internal/logtest"
	"historyd/internal/server/servertest"
)

// account is a user who has never run historyd, and who names neither a store nor a ledger.
type account struct {
	t    *testing.T
	home string
}

func newAccount(t *testing.T) account {
	t.Parallel()
	return account{t, t.TempDir()}
}

func (a account) command(args ...string) *exec.Cmd {
	cmd := command(a.t, args...)
	cmd.Env = append(cmd.Env, "HISTORYD_STORE=", "HOME="+a.home, "XDG_DATA_HOME=", "XDG_CACHE_HOME=")
	return cmd
}

func (a account) serve(args ...string) *process {
	return launch(a.t, a.command(args...)).awaitListening(a.t)
}

// recordAndDelete serves a new directory with one log, and leaves that directory empty.
func (a account) recordAndDelete(id string, flags ...string) (dir string) {
	dir = logtest.Dir(a.t, map[string][]byte{id: logtest.Clean(id)})
	p := a.serve(append(flags, dir)...)
	awaitKept(a.t, p, id)
	p.stop(syscall.SIGTERM)
	must(a.t, os.Remove(filepath.Join(dir, id)))
	return dir
}

// wantKept serves directories, and requires the ledger to have just some applications.
func (a account) wantKept(args []string, ids ...string) {
	a.t.Helper()
	p := a.serve(args...)
	defer p.stop(syscall.SIGTERM)
	await(a.t, p.url+"/readyz", "ready")
	awaitKept(a.t, p, ids...)
}

// files are the paths of all that is in the home folder.
func (a account) files() (paths []string) {
	must(a.t, fs.WalkDir(os.DirFS(a.home), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func (a account) ledgers() []string {
	return slices.DeleteFunc(a.files(), func(path string) bool { return filepath.Base(path) != "ledger.db" })
}

// awaitKept waits until the ledger has the two failures of each of some small logs, in order, and no others.
func awaitKept(t *testing.T, p *process, ids ...string) {
	t.Helper()
	eventually(t, func() string {
		response, body := servertest.Get(t, p.url+"/api/v1/failures/operations")
		var found []string
		for _, rest := range strings.Split(body, `"appId":"`)[1:] {
			id, _, _ := strings.Cut(rest, `"`)
			found = append(found, id)
		}
		slices.Sort(found)
		want := slices.Sorted(slices.Values(slices.Concat(ids, ids)))
		if response.StatusCode != http.StatusOK || !slices.Equal(found, want) {
			return response.Status + " with failures of " + strings.Join(found, ", ")
		}
		return ""
	})
}

func TestDefaultLedgerOutlivesTheCache(t *testing.T) {
	user := newAccount(t)
	first := user.recordAndDelete("first")
	for _, cache := range []string{".cache", "Library/Caches"} {
		must(t, os.RemoveAll(filepath.Join(user.home, cache)))
	}
	user.wantKept([]string{first}, "first")
	user.wantKept([]string{first + "/"}, "first")
	user.wantKept([]string{"file://" + first}, "first")
}

func TestDefaultLedgerFollowsTheDataVariable(t *testing.T) {
	user := newAccount(t)
	data := t.TempDir()
	cmd := user.command(t.TempDir())
	cmd.Env = append(cmd.Env, "XDG_DATA_HOME="+data)
	launch(t, cmd).awaitListening(t)
	if len(ledger.Home(filepath.Join(data, "historyd")).Ledgers()) != 1 || len(user.ledgers()) != 0 {
		t.Errorf("the home folder has %q", user.files())
	}
}

func TestAddingADirectoryHidesNoHistory(t *testing.T) {
	user := newAccount(t)
	first := user.recordAndDelete("first")
	added := logtest.Dir(t, map[string][]byte{"added": logtest.Clean("added")})
	user.wantKept([]string{first, added}, "first", "added")
}

func TestDirectoriesServedTogetherJoinTheirLedgers(t *testing.T) {
	user := newAccount(t)
	first := user.recordAndDelete("first")
	second := user.recordAndDelete("second")
	user.wantKept([]string{first}, "first")
	user.wantKept([]string{second, first}, "first", "second")
	if len(user.ledgers()) != 1 {
		t.Errorf("the ledgers are %q", user.ledgers())
	}
	user.wantKept([]string{first, second}, "first", "second")
	user.wantKept([]string{t.TempDir()})
}

func TestJoiningSparesLedgersThatAreInUse(t *testing.T) {
	user := newAccount(t)
	dirs := []string{t.TempDir(), t.TempDir()}
	servers := []*process{user.serve(dirs[0]), user.serve(dirs[1])}
	user.wantKept(dirs)
	for i, id := range []string{"first", "second"} {
		logtest.Write(filepath.Join(dirs[i], id), logtest.Clean(id))
		awaitKept(t, servers[i], id)
		servers[i].stop(syscall.SIGTERM)
		must(t, os.Remove(filepath.Join(dirs[i], id)))
	}
	user.wantKept(dirs, "first", "second")
}

func TestServersSideBySideDoNotHideEachOthersLogs(t *testing.T) {
	user := newAccount(t)
	ids := []string{"first", "second"}
	var dirs []string
	for _, id := range ids {
		dirs = append(dirs, logtest.Dir(t, map[string][]byte{id: logtest.Clean(id)}))
	}
	user.wantKept(dirs, ids...)
	servers := []*process{user.serve(dirs[0]), user.serve(dirs[1])}
	for i, server := range servers {
		awaitKept(t, server, ids...)
		eventually(t, func() string {
			_, listed := servertest.Get(t, server.url+"/api/v1/applications")
			if !strings.Contains(listed, `"`+ids[i]+`"`) || strings.Contains(listed, `"`+ids[1-i]+`"`) {
				return "the server of " + ids[i] + " lists " + listed
			}
			return ""
		})
	}
}

func TestNamedLedgerIsNotSharedByTwoServers(t *testing.T) {
	user, file := newAccount(t), filepath.Join(t.TempDir(), "ledger.db")
	user.serve(t.TempDir(), "--ledger", file)
	second := user.command(t.TempDir(), "--ledger", file, "--listen", "127.0.0.1:0")
	wantRefusal(t, second, "another historyd is serving from it")
}

func TestJoiningADamagedLedgerSparesTheSoundOne(t *testing.T) {
	// The first is found when the ledger is opened, and the second only while it is being copied.
	for _, onDamagedPages := range []string{"SQLite format", "DIVIDE_BY_ZERO"} {
		t.Run(onDamagedPages, func(t *testing.T) {
			user := newAccount(t)
			first := user.recordAndDelete("first")
			damagePages(t, filepath.Join(user.home, user.ledgers()[0]), onDamagedPages)

			// The sound ledger is the larger, so the other is copied into it.
			larger := newFleet(t)
			larger.add(3)
			ids := []string{fleetApp(0), fleetApp(1), fleetApp(2)}
			user.wantKept([]string{larger.dir}, ids...)
			for _, id := range ids {
				must(t, os.Remove(filepath.Join(larger.dir, id)))
			}
			user.wantKept([]string{first, larger.dir}, ids...)
			if !strings.Contains(strings.Join(user.files(), "\n"), "ledger.db.damaged-") {
				t.Errorf("no ledger was set aside among %q", user.files())
			}
		})
	}
}

// damagePages wipes the pages of an SQLite file that have a text.
func damagePages(t *testing.T, path, text string) {
	const pageSize = 4096
	file := datatest.Must(os.ReadFile(path))
	for page := range slices.Chunk(file, pageSize) {
		if bytes.Contains(page, []byte(text)) {
			clear(page)
		}
	}
	must(t, os.WriteFile(path, file, 0o600))
}
