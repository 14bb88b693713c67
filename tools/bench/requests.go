package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"historyd/internal/format"
)

// appAddresses are every page and API route of one application, aimed at its widest stage and at a late operation.
func appAddresses(s *server, id string) ([]string, error) {
	api, page := "/api/v1/applications/"+id, "/history/"+id
	var stages []struct{ StageID, AttemptID, NumTasks int64 }
	var operations []struct {
		Number                    int64
		JobTag, SessionID, UserID string
		JobIDs, SQLExecIDs        []string
	}
	if err := errors.Join(s.decode(api+"/stages?status=complete", &stages), s.decode(api+"/connect/operations", &operations)); err != nil {
		return nil, err
	}
	widest := stages[0]
	for _, stage := range stages {
		if stage.NumTasks > widest.NumTasks {
			widest = stage
		}
	}
	o := operations[0]
	for _, later := range operations {
		if len(later.JobIDs) > len(o.JobIDs) || len(later.JobIDs) == len(o.JobIDs) && len(operations) > 100 {
			o = later
		}
	}
	stagePage := fmt.Sprintf("%s/stages/stage/?id=%d&attempt=%d", page, widest.StageID, widest.AttemptID)
	stageAPI := fmt.Sprintf("%s/stages/%d/%d", api, widest.StageID, widest.AttemptID)
	tag := "?jobTag=" + url.QueryEscape(o.JobTag)
	addresses := []string{
		stagePage, stagePage + "&sort=-gcTime&page=300", stagePage + "&status=succeeded&executor=localhost",
		fmt.Sprintf("%s/connect/operation/?id=%d", page, o.Number), page + "/connect/session/?id=" + o.SessionID + "&user=" + url.QueryEscape(o.UserID),
		page + "/jobs/job/?id=" + o.JobIDs[0], page + "/SQL/execution/?id=" + o.SQLExecIDs[0],
		fmt.Sprintf("/compare?a=%s&aOperation=%d&b=%[1]s&bOperation=%[2]d", id, o.Number), "/compare?a=" + id + "&b=" + id,
	}
	for _, path := range strings.Fields(`/ /connect/ /connect/operations/ /connect/operations/?q=range&sort=statement /connect/sessions/ /failures/ /usage/
		/jobs/ /jobs/?q=range&sort=-duration /stages/ /stages/?sort=description /SQL/ /StreamingQuery/ /executors/ /storage/ /overrides/ /environment/`) {
		addresses = append(addresses, page+path)
	}
	addresses = append(addresses, stageAPI+"/taskSummary", stageAPI+"/taskList?sortBy=-runtime&length=100", stageAPI+"?details=false&withSummaries=true")
	for _, path := range []string{
		"/jobs", "/stages", "/sql?length=100", "/allexecutors", "/environment", "/storage/rdd", "/connect/sessions", "/connect/operations",
		"/connect/operations/detail" + tag, "/connect/operations/runs" + tag, "/findings", "/failures", "/usage",
	} {
		addresses = append(addresses, api+path)
	}
	return addresses, nil
}

// siteAddresses are the pages and routes that span applications.
func siteAddresses(s *server, id string) ([]string, error) {
	var operations []struct{ OperationID, SessionID, UserID string }
	var failures struct{ Groups []struct{ Cause string } }
	api := "/api/v1/applications/" + id
	if err := errors.Join(s.decode(api+"/connect/operations?length=1", &operations), s.decode(api+"/failures", &failures)); err != nil {
		return nil, err
	}
	o, search := operations[0], "/api/v1/search?q="
	return []string{
		"/", "/?q=connect&sort=name", "/failures", "/failures?cause=" + url.QueryEscape(failures.Groups[0].Cause), "/usage", "/running", "/logs", "/api/v1/applications",
		search + o.OperationID, search + o.SessionID, search + url.QueryEscape(o.UserID), search + "cannot+be+found", search + "nothing+has+this",
	}, nil
}

// timeRequests prints each address's first answer, and its median of some more, the slowest first.
func timeRequests(s *server, addresses []string, id string, shown int) error {
	type row struct {
		address       string
		first, median time.Duration
		size          int64
	}
	var rows []row
	for _, address := range addresses {
		took := make([]time.Duration, 6)
		var size int64
		for i := range took {
			var err error
			if took[i], size, err = s.fetch(address); err != nil {
				return err
			}
		}
		slices.Sort(took[1:])
		rows = append(rows, row{format.Shorten(strings.ReplaceAll(address, id, "APP"), 70), took[0], took[3], size})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(b.median+b.first/4, a.median+a.first/4) })
	firsts := make([]time.Duration, len(rows))
	for i, r := range rows {
		firsts[i] = r.first
	}
	slices.Sort(firsts)
	quick, _ := slices.BinarySearch(firsts, 100*time.Millisecond)
	report("First answers: the median", milliseconds(firsts[len(firsts)/2]))
	report("First answers under 100 ms", fmt.Sprintf("%d of %d", quick, len(firsts)))
	fmt.Printf("  %-74s %9s %9s %10s\n", fmt.Sprintf("The slowest of %d requests", len(rows)), "first", "again", "answer")
	for _, r := range rows[:min(len(rows), shown)] {
		fmt.Printf("  %-74s %6.1f ms %6.1f ms %10s\n", r.address, r.first.Seconds()*1000, r.median.Seconds()*1000, format.Bytes(r.size))
	}
	return nil
}
