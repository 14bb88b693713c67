package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"historyd/internal/format"
)

// ledgerOf fills a ledger beside an empty log directory. One that an earlier run has kept is used again.
func ledgerOf(apps int) logMaker {
	return func(dir string, _ *recording) (workload, error) {
		logs := workload{dir: filepath.Join(dir, "logs")}
		if _, err := os.Stat(logs.dir); err == nil {
			return logs, nil
		}
		began := time.Now()
		if err := fillLedger(ledgerBeside(logs), apps); err != nil {
			return logs, err
		}
		report("Filling the ledger with "+format.Counted(apps, "application"), since(began))
		return logs, os.Mkdir(logs.dir, 0o700)
	}
}

func ledgerBeside(logs workload) string { return filepath.Join(filepath.Dir(logs.dir), "ledger.db") }

// ledgerPages are the pages across applications, each for several periods.
func ledgerPages() (addresses []string) {
	date := func(daysAgo int) string { return time.Now().AddDate(0, 0, -daysAgo).UTC().Format(time.DateOnly) }
	periods := []string{
		"", "last=1h", "last=2d", "last=30d", "last=333d",
		"from=" + date(200) + "&to=" + date(200),
		"from=" + date(390) + "T01:23:45&to=" + date(17) + "T22:47:11",
	}
	for _, page := range strings.Fields(`
		/? /?sort=-duration& /?sort=name& /?state=failed& /?kind=connect& /?user=owner7&
		/?q=nightly_37& /?q=load&page=3&
		/failures? /failures?user=client0& /failures?by=time& /failures?cause=ERROR_CLASS_0& /failures?q=t1234&
		/usage? /usage?sessions.q=client77& /running?
		/search?user=client0& /search?user=client0&status=failed& /search?q=select& /search?q=sales.t4321&
		/search?q=region+sum&status=failed& /search?q=nothing+has+this& /search?q=application_1700000000000_0000777&`) {
		for _, period := range periods {
			addresses = append(addresses, strings.TrimRight(page+period, "?&"))
		}
	}
	return addresses
}

// asUser has every request say who is asking.
type asUser struct {
	http.RoundTripper
	user, group string
}

func (u asUser) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("X-Forwarded-User", u.user)
	request.Header.Set("X-Forwarded-Groups", u.group)
	return u.RoundTripper.RoundTrip(request)
}

// largeLedger times each page for an admin, for the busiest client with a team's rights, and for a rare client.
func (b *bench) largeLedger(logs workload, store string) error {
	report("Ledger", format.Bytes(folderSize(filepath.Dir(logs.dir))))
	plain := client.Transport
	defer func() { client.Transport = plain }()
	for _, viewer := range []asUser{{plain, "admin", ""}, {plain, "client0", "team0"}, {plain, "client299", ""}} {
		client.Transport = viewer
		s, _, err := start(b.binary, logs, store,
			"--ledger", ledgerBeside(logs), "--auth", "proxy", "--trusted-proxy", "127.0.0.1", "--admin", "admin")
		if err != nil {
			return err
		}
		fmt.Println("  As " + viewer.user + ":")
		report("Ready, from the start of the process", since(s.started))
		peak := s.peakMemory()
		err = timeRequests(s, ledgerPages(), "APP", b.shown)
		report("Memory while answering", format.Bytes(peak()))
		s.stop()
		if err != nil {
			return err
		}
	}
	return nil
}
