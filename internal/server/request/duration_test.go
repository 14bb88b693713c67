package request

import (
	"testing"
	"time"

	"historyd/internal/format"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[time.Duration][]string{
		0:                       {"0", "0 s"},
		500 * time.Millisecond:  {"500ms", ".5", "0,5 s", "0,500 s"},
		1001 * time.Millisecond: {"1.001s", "1,001 ms"},
		5 * time.Second:         {"5", "5 sec", "5 Secs.", "> 5s", ">=5", "≥ 5 s", "5s+", "at least 5 seconds"},
		90 * time.Second:        {"90", "1.5 minutes", "1 min 30 s", "1m30s", "1:30", "1 minute and 30 seconds"},
		2 * time.Hour:           {"2 h", "2HRS", "2:00:00", "120:00", "\t2\u00a0h \n", "1 hour, 60 min"},
		36 * time.Hour:          {"1.5d", "1 d 12 h"},
		14 * day:                {"2 weeks"},
	} {
		for _, typed := range spellings {
			got, ok := parseDuration(typed)
			if !ok || got != want {
				t.Errorf("%q reads as %v (%t), want %v", typed, got, ok, want)
			}
		}
	}
}

func TestWhatIsNoDurationIsRefused(t *testing.T) {
	for _, typed := range []string{
		"", ">", "soon", "s", "-5s", "< 5s", "5 MB", "1 30", "1h30", "1:75", "1.2.3s", "5s-10s",
		"NaN", "Inf", "1e3", "99999999999999999999", "999999 d",
	} {
		got, ok := parseDuration(typed)
		if ok {
			t.Errorf("%q reads as %v", typed, got)
		}
	}
}

func TestEveryPrintedDurationCanBePasted(t *testing.T) {
	for ms := int64(1); ms < 5000*day.Milliseconds(); ms = ms*3 + 1 {
		printed := format.Duration(ms)
		got, ok := parseDuration(printed)
		if !ok || format.Duration(got.Milliseconds()) != printed {
			t.Errorf("%q reads as %v (%t)", printed, got, ok)
		}
	}
}
