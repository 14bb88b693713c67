package answer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/logtest"
	"historyd/internal/server/api"
	"historyd/internal/server/servertest"
)

// The application's own report comes from its store file, and the other from what the ledger was told of each change.
func TestLedgerFollowsTasksWhoseEndsComeLate(t *testing.T) {
	var early, late [][]byte
	for _, line := range datatest.TeamLines() {
		line = append(bytes.Clone(line), '\n')
		switch {
		case bytes.Contains(line, []byte(`"SparkListenerTaskEnd"`)):
			late = append(late, line)
		case !bytes.Contains(line, []byte(`"SparkListenerApplicationEnd"`)):
			early = append(early, line)
		}
	}
	pieces := slices.Collect(slices.Chunk(early, len(early)/6))
	pieces = slices.AppendSeq(pieces, slices.Chunk(late, len(late)/3))
	dir := logtest.Dir(t, map[string][]byte{"log.inprogress": bytes.Join(pieces[0], nil)})
	site := servertest.Start(t, dir)
	for n, piece := range pieces[1:] {
		marker := fmt.Appendf(nil, `{"Event":"SparkListenerJobStart","Job ID":%d}`+"\n", 9000+n)
		logtest.Append(filepath.Join(dir, "log.inprogress"), append(bytes.Join(piece, nil), marker...))
		eventually(t, fmt.Sprint("the same sums after piece ", n), func() bool {
			status, _ := site.Get(t, fmt.Sprintf("/api/v1/applications/%s/jobs/%d", team, 9000+n))
			own := get[api.Usage](t, site, "/applications/"+team+"/usage")
			return status == http.StatusOK && coreSecondsOf(own) == coreSecondsOf(get[api.Usage](t, site, "/usage"))
		})
	}
}

func coreSecondsOf(report api.Usage) (text string) {
	for _, consumer := range append(report.Users, report.Sessions...) {
		text += fmt.Sprintln(consumer.User, consumer.SessionID, consumer.CoreSeconds, consumer.Tasks)
	}
	return text
}
