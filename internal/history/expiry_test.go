package history_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
	"historyd/internal/redact"
	"historyd/internal/storage"
)

// The names of a log's files have its id in lower case, with the attempt joined on.
const (
	rollingID     = "App-1"
	rollingFolder = "eventlog_v2_app-1_2"
	rollingMarker = rollingFolder + "/appstatus_app-1_2.inprogress"
)

func partName(number int) string { return fmt.Sprintf("%s/events_%d_app-1_2", rollingFolder, number) }

// rollingParts are a log with an ACL, in four parts. The first has all that comes before any job.
func rollingParts() [][]byte {
	head, rest := halves(rollingID)
	head = bytes.Replace(head, []byte(`"App ID":`), []byte(`"App Attempt ID":"2","App ID":`), 1)
	const properties = `"Spark Properties":{`
	head = bytes.Replace(head, []byte(properties), []byte(properties+`"spark.ui.view.acls":"vera",`), 1)
	// Spark logs its environment again when a jar is added. Only the first one's ACLs count.
	const later = `{"Event":"SparkListenerEnvironmentUpdate",` + properties + `"spark.ui.view.acls":"*"}}` + "\n"
	parts, lines := [][]byte{head}, logtest.Lines(append([]byte(later), rest...))
	for some := range slices.Chunk(lines, len(lines)/3+1) {
		parts = append(parts, bytes.Join(some, nil))
	}
	return parts
}

// rolling starts on so many of the parts.
func rolling(t *testing.T, count int) *rig {
	logs := files{rollingMarker: nil}
	for i, part := range rollingParts()[:count] {
		logs[partName(i+1)] = part
	}
	return newRig(t, logs).start()
}

func (r *rig) roll(numbers ...int) {
	for _, number := range numbers {
		logtest.Write(r.path(".new"), rollingParts()[number-1])
		r.rename(".new", partName(number))
	}
}

func (r *rig) remove(names ...string) {
	for _, name := range names {
		datatest.Check(os.Remove(r.path(name)))
	}
}

func (r *rig) catchUp() {
	r.scans()
	r.settle()
}

func (r *rig) wantHeadOf(whole *rig) {
	r.t.Helper()
	if apps := r.AllAttempts(); len(apps) != 1 || apps[0].App.ID != rollingID {
		r.t.Fatalf("%s", r.logs())
	}
	got, want := r.item(rollingID).Application, whole.item(rollingID).Application
	if !reflect.DeepEqual(
		[]any{got.AttemptID, got.Name, got.User, got.Start, got.SparkVersion, got.ACL.Users},
		[]any{"2", want.Name, want.User, want.Start, want.SparkVersion, []string{"vera"}},
	) {
		r.t.Errorf("got %+v, want the head of %+v", got, want)
	}
}

func TestExpiredPartsChangeNothing(t *testing.T) {
	whole := rolling(t, 4)
	for name, expire := range map[string]func(*rig){
		"while it runs": func(r *rig) {
			r.remove(rollingMarker, partName(1))
			r.catchUp()
			r.roll(4)
		},
		"out of order": func(r *rig) {
			r.remove(partName(2))
			r.catchUp()
			r.remove(partName(1))
			r.roll(4)
		},
		"while it is stopped": func(r *rig) {
			r.stop()
			r.remove(rollingMarker, partName(1), partName(2))
			r.roll(4)
			r.start()
		},
		"between restarts": func(r *rig) {
			r.remove(partName(1))
			r.start().remove(partName(2))
			r.start().roll(4)
		},
		"into an archive": func(r *rig) {
			r.archive(partName(1))
			r.roll(4)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rolling(t, 3)
			expire(r)
			r.catchUp()
			r.wantHeadOf(whole)
			logtest.Same(t, r.dump(rollingID), whole.dump(rollingID))
			if logs := r.Logs(); !logs[0].InProgress || r.operations(rollingID) != 3 {
				t.Errorf("%d operations, %+v", r.operations(rollingID), logs)
			}
		})
	}
}

func TestPartsThatExpiredUnreadAreLosses(t *testing.T) {
	r := rolling(t, 2)
	r.stop()
	r.remove(partName(1), partName(2))
	r.roll(4)
	r.start().wantHeadOf(rolling(t, 1))
	r.wantReplayed(len(rollingParts()[3]))
	causes := strings.Join(r.Logs()[0].Causes(), "\n")
	if !strings.Contains(causes, "part 2 was removed") || !strings.Contains(causes, "missing before this one: 1") {
		t.Error(causes)
	}
}

func TestPartThatArrivesLateIsRead(t *testing.T) {
	r := rolling(t, 1)
	r.roll(3, 4)
	r.catchUp()
	r.roll(2)
	r.catchUp()
	logtest.Same(t, r.dump(rollingID), rolling(t, 4).dump(rollingID))
}

func TestRebuildKeepsTheHead(t *testing.T) {
	whole := rolling(t, 4)
	for name, lose := range map[string]func(*rig){
		"its file":    func(r *rig) { datatest.Check(os.Remove(r.attemptFiles()[0])) },
		"the catalog": func(r *rig) { logtest.Write(filepath.Join(r.options.Store, "historyd-catalog.db"), nil) },
		"the store":   func(r *rig) { datatest.Check(os.RemoveAll(r.options.Store)) },
		"other masking": func(r *rig) {
			r.options.Masker = datatest.Must(redact.New(redact.Patterns{Keys: "master"}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rolling(t, 4)
			r.remove(partName(1))
			r.catchUp()
			r.stop()
			lose(r)
			r.start().awaitJobs(rollingID, 2)
			r.wantHeadOf(whole)
			r.wantReplayed(len(slices.Concat(rollingParts()[1:]...)))
		})
	}
}

func TestHeadGoesWithItsLog(t *testing.T) {
	r := rolling(t, 4)
	r.remove(partName(1))
	r.catchUp()
	datatest.Check(os.RemoveAll(r.path(rollingFolder)))
	r.catchUp()
	r.stop()
	logtest.Write(r.path(partName(3)), rollingParts()[2])
	if r.start().item(rollingID) != nil {
		t.Error("a log that came later took the head of one that was removed")
	}
}

func TestWhatCannotBeReplayedAgainIsEvictedLast(t *testing.T) {
	r := rolling(t, 4)
	r.remove(partName(1))
	r.catchUp()
	logtest.Write(r.path("b"), logtest.Clean("b"))
	logtest.Write(r.path("c"), logtest.Clean("c"))
	r.awaitJobs("b", 2)
	r.awaitJobs("c", 2)
	r.catchUp()
	r.options.MaxBytes = r.Stats().StoreBytes - 1
	r.start().awaitJobs(rollingID, 2)
	r.wantReplayed(0)
	if len(r.attemptFiles()) != 2 {
		t.Errorf("files: %v", r.attemptFiles())
	}
}

// archive has the listing show some files in an archive, and no others. Opening one of them fails the test.
func (r *rig) archive(names ...string) {
	r.dir.onList.Store(new(func(listing *storage.Listing) error {
		for i, file := range listing.Files {
			if slices.Contains(names, file.Name) {
				listing.Files[i].Archive = "GLACIER"
			}
		}
		return nil
	}))
	if r.History != nil {
		r.catchUp()
	}
	r.dir.onOpen.Store(new(func(name string) error {
		if slices.Contains(names, name) {
			r.t.Errorf("%s was opened in its archive", name)
		}
		return nil
	}))
}
