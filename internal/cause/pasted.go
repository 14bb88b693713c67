package cause

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A pasted error has what the client put around it, and a search box has joined its lines.
var (
	errorClass    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([A-Z_][A-Z0-9_.]{4,})\]`) })
	exceptionName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\w*(Exception|Error|Throwable): `)
	})
	messageEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\n|\sat [\w.$/]+\(|JVM stacktrace|SQLSTATE|== \w+|` +
			`Traceback \(|\sFile "|Driver stacktrace|Caused by`)
	})
)

// maxParts bounds the searches that one pasted error can cost.
const maxParts = 8

// MainParts are the parts of a pasted error that the log most likely has too, the most telling first.
// There are none for a text that does not look like an error.
func MainParts(pasted string) (parts []string) {
	add := func(rest string) {
		if end := messageEnd().FindStringIndex(rest); end != nil {
			rest = rest[:end[0]]
		}
		// What only says where the error passed is in every other error too.
		rest = strings.TrimSpace(rest)
		isWrapper := exceptionName().MatchString(rest) || strings.HasPrefix(rest, "An exception was thrown from") ||
			strings.HasPrefix(rest, "An error occurred while calling")
		if rest != "" && !isWrapper && rest != pasted && !slices.Contains(parts, rest) && len(parts) < maxParts {
			parts = append(parts, rest)
		}
	}
	class := errorClass().FindStringSubmatchIndex(pasted)
	if class != nil {
		add(pasted[class[0]:])
	}
	for _, name := range exceptionName().FindAllStringIndex(pasted, 4*maxParts) {
		add(pasted[name[1]:])
	}
	if class != nil || len(parts) > 0 {
		add(Of(pasted).Summary)
	}
	if class != nil {
		parts = append(parts, pasted[class[2]:class[3]])
	}
	return parts
}
