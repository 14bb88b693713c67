package replay_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/eventlog"
	"historyd/internal/kvstore"
	"historyd/internal/logtest"
)

// withLostEnds drops some ends and has others come late. It stretches time, so that times of grace run out.
func withLostEnds(random *rand.Rand, lines [][]byte) (kept [][]byte) {
	ends := []string{"TaskEnd", "JobEnd", "StageCompleted", "SQLExecutionEnd", "ApplicationEnd"}
	stretch := int64(1 + random.IntN(200))
	var first int64
	late := map[int][][]byte{}
	for n, line := range lines {
		line = timestamp.ReplaceAllFunc(line, func(text []byte) []byte {
			time := datatest.Must(strconv.ParseInt(string(text[1:]), 10, 64))
			if first == 0 {
				first = time
			}
			return fmt.Appendf(nil, ":%d", first+(time-first)*stretch)
		})
		isEnd := slices.ContainsFunc(ends, func(end string) bool {
			return bytes.Contains(line[:min(len(line), 100)], []byte(end+`"`))
		})
		switch chance := random.IntN(100); {
		case !isEnd || chance < 25:
			kept = append(kept, line)
		case chance < 28:
			at := n + random.IntN(len(lines)/2)
			late[at] = append(late[at], line)
		}
		kept = append(kept, late[n]...)
	}
	return kept
}

func dumpWithOpenHours(v *kvstore.View) string {
	text := logtest.Dump(v)
	for _, hour := range v.OpenHours() {
		text += fmt.Sprintln(*hour)
	}
	return text
}

func TestLostEndsInPiecesEqualOneReplay(t *testing.T) {
	eachRecording(t, func(t *testing.T, n int, log *eventlog.Log) {
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(uint64(n), seed))
			lines := withLostEnds(random, logtest.Lines(logtest.Plain(log)))
			dir := logtest.Dir(t, map[string][]byte{"log.inprogress": nil})
			_, attempt := logtest.Store(t, t.TempDir())
			for done := 0; done < len(lines); {
				next := min(len(lines), done+1+random.IntN(len(lines)/30+1))
				logtest.Append(filepath.Join(dir, "log.inprogress"), bytes.Join(lines[done:next], nil))
				logtest.Replay(attempt, &logtest.Find(dir)[0])
				done = next
				if done == len(lines) || random.IntN(20) == 0 {
					inOne := replayedText(t, bytes.Join(lines[:done], nil))
					logtest.Same(t, dumpWithOpenHours(logtest.View(attempt)), dumpWithOpenHours(inOne))
				}
			}
		}
	})
}
