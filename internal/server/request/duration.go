package request

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var durationUnits = map[time.Duration][]string{
	time.Nanosecond:  {"ns"},
	time.Microsecond: {"us", "µs", "μs"},
	time.Millisecond: {"ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds"},
	time.Second:      {"s", "sec", "secs", "second", "seconds"},
	time.Minute:      {"m", "min", "mins", "minute", "minutes"},
	time.Hour:        {"h", "hr", "hrs", "hour", "hours"},
	day:              {"d", "day", "days"},
	week:             {"w", "week", "weeks"},
}

var (
	// These words only repeat what a lower bound already says.
	atLeast = regexp.MustCompile(`^(>=?|≥|\+|at least|over|more than|longer than) ?| ?\+$`)

	thousands    = regexp.MustCompile(`\b[1-9]\d{0,2}(,\d{3})+`)
	decimalComma = regexp.MustCompile(`(\d),(\d)`)

	bareNumber = regexp.MustCompile(`^\d*\.?\d+$`)
	clockTime  = regexp.MustCompile(`^(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$`)
	firstPart  = regexp.MustCompile(`^(\d*\.?\d+) ?(\pL+)\.?,? ?(?:and )?`)
)

// parseDuration reads a duration as people type it, and as the pages print it.
func parseDuration(typed string) (duration time.Duration, ok bool) {
	rest := withUnits(tidyDuration(typed))
	if rest == "" {
		return 0, false
	}
	var total float64
	for rest != "" {
		part := firstPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, false
		}
		number, err := strconv.ParseFloat(part[1], 64)
		unit, known := unitNamed(part[2])
		if err != nil || !known {
			return 0, false
		}
		total += number * float64(unit)
		rest = rest[len(part[0]):]
	}
	if total >= math.MaxInt64 {
		return 0, false
	}
	return time.Duration(math.Round(total)), true
}

// tidyDuration leaves lower case, single spaces, and numbers that strconv can read.
func tidyDuration(typed string) string {
	text := strings.Join(strings.Fields(strings.ToLower(typed)), " ")
	text = atLeast.ReplaceAllString(text, "")
	text = thousands.ReplaceAllStringFunc(text, func(number string) string {
		return strings.ReplaceAll(number, ",", "")
	})
	return decimalComma.ReplaceAllString(text, "$1.$2")
}

// withUnits spells out the forms that have no unit: 90 is seconds, and 1:30 is minutes and seconds.
func withUnits(text string) string {
	if bareNumber.MatchString(text) {
		return text + "s"
	}
	// The zero stands for hours that were left out.
	return clockTime.ReplaceAllString(text, "0${1}h ${2}m ${3}s")
}

func unitNamed(name string) (unit time.Duration, ok bool) {
	for unit, names := range durationUnits {
		if slices.Contains(names, name) {
			return unit, true
		}
	}
	return 0, false
}
