package kvstore_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/kvstore"
	"historyd/internal/logtest"
	"historyd/internal/status"
)

func TestFormatVersionFollowsTheRows(t *testing.T) {
	const pinned = "4 6c2c302cb79455d4"
	sum := sha256.Sum256(datatest.Must(os.ReadFile("../status/status_gen.go")))
	if got := fmt.Sprintf("%d %x", kvstore.FormatVersion, sum[:8]); got != pinned {
		t.Errorf("got %q: when a row changes, raise FormatVersion and pin the new pair", got)
	}
}

const pageSize = 16 << 10

var attemptFile, catalogFile = fmt.Sprintf("historyd-%d.db", int64(logtest.Number)), "historyd-catalog.db"

// filled is the files of a store whose larger tables have several pages.
func filled(t *testing.T) map[string][]byte {
	dir := t.TempDir()
	store, attempt := logtest.Store(t, dir)
	lines := logtest.Lines(logtest.Plain(&logtest.Find(datatest.Path("logs/eventlog_v2_app-20270102133736-0000"))[0]))
	for _, count := range []int{200, 400} {
		logtest.Replay(attempt, logtest.Log(t, map[string][]byte{"log": bytes.Join(lines[:count], nil)}))
	}
	update := kvstore.Update{Entries: []*status.Entry{{Number: logtest.Number, Bytes: 1}}}
	update.Entries[0].Revision = attempt.Progress().Revision
	for i := range 500 {
		update.Logs = append(update.Logs, &status.LogFile{Name: fmt.Sprint("log", i)})
	}
	datatest.Check(store.Save(update))
	files := map[string][]byte{}
	for _, name := range []string{attemptFile, catalogFile} {
		files[name] = datatest.Must(os.ReadFile(filepath.Join(dir, name)))
	}
	return files
}

// errOlder is a whole, earlier commit: what bbolt falls back on, and history brings up to date.
var errOlder = errors.New("an older commit")

// answers reads everything in a store, and then writes to both its files.
func answers(dir string) (string, error) {
	store, contents, err := kvstore.Open(dir, "")
	datatest.Check(err)
	defer store.Close()
	if len(contents.Entries) == 0 {
		return "", cmp.Or(contents.Discarded, errOlder)
	}
	var text strings.Builder
	for _, log := range contents.Logs {
		fmt.Fprintln(&text, log)
	}
	attempt, openErr := store.OpenAttempt(logtest.Number)
	if openErr != nil {
		return "", openErr
	}
	defer attempt.Close()
	if attempt.Progress().Revision < contents.Entries[0].Revision {
		return "", errOlder
	}
	v := logtest.View(attempt)
	text.WriteString(logtest.Dump(v))
	writer, writeErr := attempt.NewWriter()
	if writeErr == nil {
		writer.Jobs.Ensure(kvstore.ID(0))
		writeErr = writer.Commit()
	}
	return text.String(), cmp.Or(v.Err(), writeErr, store.Save(kvstore.Update{Logs: contents.Logs}))
}

func TestDamageIsNeverAWrongAnswer(t *testing.T) {
	files := filled(t)
	want := datatest.Must(answers(logtest.Dir(t, files)))
	for name, whole := range files {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, noticed := t.TempDir(), 0
			try := func(what string, damaged []byte) {
				for other, data := range files {
					logtest.Write(filepath.Join(dir, other), data)
				}
				logtest.Write(filepath.Join(dir, name), damaged)
				if got, err := answers(dir); errors.Is(err, kvstore.ErrDamaged) {
					noticed++
				} else if !errors.Is(err, errOlder) && (err != nil || got != want) {
					t.Errorf("%s: a wrong answer, with error %v", what, err)
				}
			}
			random := rand.New(rand.NewPCG(1, 2))
			for range 100 {
				// Most flips go to the start of a page, where its structure is.
				at, damaged := random.IntN(len(whole)/pageSize)*pageSize+random.IntN(16<<random.IntN(3)<<(8*random.IntN(2))), bytes.Clone(whole)
				damaged[at] ^= byte(1 + random.IntN(255))
				try(fmt.Sprint("a flip at ", at), damaged)
			}
			for range 10 {
				at := random.IntN(len(whole))
				try(fmt.Sprint("a cut at ", at), whole[:at])
			}
			looped, swollen, astray := bytes.Clone(whole), bytes.Clone(whole), bytes.Clone(whole)
			for page := 2 * pageSize; page < len(whole); page += pageSize {
				if flags := binary.NativeEndian.Uint16(whole[page+8:]); flags == 1 {
					copy(looped[page+24:], whole[page:page+8])
				} else if flags == 0x10 {
					binary.NativeEndian.PutUint32(swollen[page+12:], 1<<31)
					binary.NativeEndian.PutUint16(astray[page+10:], 1)
					binary.NativeEndian.PutUint64(astray[page+16:], 1<<40)
				}
			}
			before := noticed
			try("branches that lead to themselves", looped)
			try("a free list of two billion pages", swollen)
			try("a free page outside the file", astray)
			if before < 20 || noticed != before+3 {
				t.Errorf("noticed %d of the random faults, and %d of the other three", before, noticed-before)
			}
		})
	}
}

func TestOneProcessAtATime(t *testing.T) {
	dir := t.TempDir()
	logtest.Store(t, dir)
	if _, _, err := kvstore.Open(dir, ""); !errors.Is(err, kvstore.ErrLocked) {
		t.Error(err)
	}
}

func TestScopeHidesOthersWork(t *testing.T) {
	_, attempt := logtest.Store(t, t.TempDir())
	logtest.Replay(attempt, logtest.Log(t, map[string][]byte{"log": logtest.Clean("a")}))
	if all := logtest.Dump(logtest.View(attempt)); !strings.Contains(all, "bob@") {
		t.Fatal("the log has no second user")
	}
	if own := logtest.Dump(attempt.View(kvstore.Scope{Users: []string{"alice"}})); strings.Contains(own, "bob@") || !strings.Contains(own, "User=alice") {
		t.Error("alice should see her own work, and only that")
	}
}
