package request

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"historyd/internal/format"
	"historyd/internal/status"
)

// These read query parameters. A bad one reads as its default, and turns the answer into a 400 that names it,
// unless the handler tolerates it.

// parseQuery refuses what Go would drop, since a filter that is dropped gives a wrong answer.
func parseQuery(raw string) (url.Values, error) {
	raw = strings.ReplaceAll(raw, ";", "%3B") // plain text to Spark, and to browsers
	query, err := url.ParseQuery(raw)
	if err == nil {
		return query, nil
	}
	for pair := range strings.SplitSeq(raw, "&") {
		if _, err := url.ParseQuery(pair); err != nil {
			name, value, _ := strings.Cut(pair, "=")
			return query, badValue(format.Shorten(name, 100), value, "%25 in place of a percent sign")
		}
	}
	return query, &Error{http.StatusBadRequest, err.Error()}
}

func badValue(name, value, want string) error {
	return &Error{http.StatusBadRequest, fmt.Sprintf("bad value %q for parameter %s: expected %s", format.Shorten(value, 100), name, want)}
}

// rejection is a bad parameter.
type rejection struct {
	name string
	want string // what would have been right
	err  error
}

// Reject records a bad parameter.
func (r *Request) Reject(name, value, want string) {
	r.rejections = append(r.rejections, rejection{name, want, badValue(name, value, want)})
}

// Rejected reports a bad parameter, so that a handler can skip costly work.
func (r *Request) Rejected() bool { return r.badParam() != nil }

// Tolerate keeps a bad value of a parameter from turning the answer into a 400.
// The handler must then ask Expected, and tell the reader itself.
func (r *Request) Tolerate(name string) { r.tolerated = append(r.tolerated, name) }

// Expected is what a parameter should have been, if it was read and proved bad, and else "".
func (r *Request) Expected(name string) string {
	for _, rejected := range r.rejections {
		if rejected.name == name {
			return rejected.want
		}
	}
	return ""
}

// badParam is the error for the first bad parameter that is not tolerated.
func (r *Request) badParam() error {
	for _, rejected := range r.rejections {
		if !slices.Contains(r.tolerated, rejected.name) {
			return rejected.err
		}
	}
	return nil
}

// Required is a parameter that must be given.
func (r *Request) Required(name string) string {
	if !r.Query.Has(name) {
		missing := &Error{http.StatusBadRequest, "missing parameter " + name}
		r.rejections = append(r.rejections, rejection{name, "a value", missing})
	}
	return r.Query.Get(name)
}

// Int is a whole number of at least lowest.
func (r *Request) Int(name string, fallback, lowest int) int {
	text := r.Query.Get(name)
	if text == "" {
		return fallback
	}
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(value) < lowest {
		r.Reject(name, text, fmt.Sprintf("a whole number from %d to %d", lowest, math.MaxInt32))
		return fallback
	}
	return int(value)
}

// ID is a number that must be given.
func (r *Request) ID(name string) int64 {
	value, err := strconv.ParseInt(r.Required(name), 10, 64)
	if err != nil {
		r.Reject(name, r.Query.Get(name), "a whole number")
	}
	return value
}

// PathID is a number in the path. Anything else there is an id that nothing has.
func (r *Request) PathID(name string) int64 {
	value, err := strconv.ParseInt(r.Param(name), 10, 64)
	if err != nil {
		return -1
	}
	return value
}

// Bool is true or false, in any case.
func (r *Request) Bool(name string, fallback bool) bool {
	if chosen := r.Choices(name, "true", "false"); len(chosen) > 0 {
		return chosen[0] == "true"
	}
	return fallback
}

// Choices is the values of a parameter that may repeat, in any case, as they are spelled in allowed.
func (r *Request) Choices(name string, allowed ...string) (chosen []string) {
	for _, value := range r.Query[name] {
		if at := slices.IndexFunc(allowed, func(a string) bool { return strings.EqualFold(a, value) }); at >= 0 {
			chosen = append(chosen, allowed[at])
		} else if value != "" {
			r.Reject(name, value, "one of "+strings.Join(allowed, ", "))
		}
	}
	return chosen
}

// Outcome is one of some outcomes by its name, or Pending if the parameter is not given.
func (r *Request) Outcome(name string, allowed ...status.Outcome) status.Outcome {
	names := status.OutcomeNames(allowed)
	if chosen := r.Choices(name, names...); len(chosen) > 0 {
		return allowed[slices.Index(names, chosen[0])]
	}
	return status.Pending
}

// Duration is in milliseconds, from a text such as 500ms, 5 sec, 1 min 30 s or 1:30. A bare number is seconds.
func (r *Request) Duration(name string) int64 {
	text := strings.TrimSpace(r.Query.Get(name))
	if text == "" {
		return 0
	}
	duration, ok := parseDuration(text)
	if !ok {
		r.Reject(name, text, "a duration such as 500ms, 30s, 5min, 2h or 7d")
		return 0
	}
	return duration.Milliseconds()
}

// Spark's forms of a date come first. Those without a zone are in UTC.
var timeLayouts = []string{"2006-1-2", "2006-01-02T15:04:05.000Z0700", time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"}

// zoneOffsets are the zone names that a date may end with. Go would take an unknown name for UTC.
var zoneOffsets = strings.NewReplacer("GMT+", "+", "GMT-", "-", "GMT", "Z", "UTC", "Z", "EST", "-0500", "EDT", "-0400", "CEST", "+0200", "CET", "+0100",
	"CST", "-0600", "CDT", "-0500", "MST", "-0700", "MDT", "-0600", "PST", "-0800", "PDT", "-0700", "JST", "+0900")

// Time is a date or a time in epoch milliseconds, or zero.
func (r *Request) Time(name string) int64 {
	text := strings.TrimSpace(r.Query.Get(name))
	if text == "" {
		return 0
	}
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, zoneOffsets.Replace(text)); err == nil {
			return max(1, parsed.UnixMilli())
		}
	}
	r.Reject(name, text, "a date such as 2027-01-31 or 2027-01-31T09:30:00.000GMT")
	return 0
}

// Period is from and to, or the last stretch of time. By default it is all time.
func (r *Request) Period() status.Period {
	period := status.Period{From: r.Time("from"), To: r.Time("to")}
	if !strings.Contains(r.Query.Get("to"), "T") && period.To != 0 {
		period.To += 24*time.Hour.Milliseconds() - 1 // that day is included
	}
	if last := r.Duration("last"); last > 0 {
		period.From = max(period.From, time.Now().UnixMilli()-last)
	}
	if period.To != 0 && period.To < period.From {
		r.Reject("to", r.Query.Get("to"), "a time after the start of the range")
	}
	return period
}

// maxQuantiles bounds the work of one request.
const maxQuantiles = 1000

// Quantiles is a list of shares between 0 and 1, in ascending order.
func (r *Request) Quantiles(fallback ...float64) (quantiles []float64) {
	text := r.Query.Get("quantiles")
	if text == "" {
		return fallback
	}
	for item := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		quantile, err := strconv.ParseFloat(strings.TrimSpace(item), 64)
		if err != nil || !(quantile >= 0 && quantile <= 1) || len(quantiles) == maxQuantiles {
			r.Reject("quantiles", item, fmt.Sprintf("up to %d numbers from 0 to 1, with commas between", maxQuantiles))
			return fallback
		}
		quantiles = append(quantiles, quantile)
	}
	slices.Sort(quantiles)
	return quantiles
}
