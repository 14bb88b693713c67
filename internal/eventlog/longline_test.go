package eventlog

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestHugeLinesKeepTheStartOfLongTexts(t *testing.T) {
	for _, piece := range []string{`a line\n`, `word `, `é`, `\u00e9`, `\\`, `\"],`} {
		long := strings.Repeat(piece, hugeLine/len(piece)+1)
		var got struct{ Before, Long, After string }
		err := json.Unmarshal(shorten([]byte(`{"Before":"a\"","Long":"x`+long+`","After":"b"}`)), &got)
		if err != nil || got.Before != `a"` || got.After != "b" {
			t.Fatalf("%s: %v, with %q and %q", piece, err, got.Before, got.After)
		}
		isMarked := strings.HasSuffix(got.Long, "more bytes are only in the log]")
		if !isMarked || len(got.Long) < keptOfText/4 || strings.ContainsRune(got.Long, utf8.RuneError) {
			t.Errorf("%s: %d bytes that end in %q", piece, len(got.Long), got.Long[max(0, len(got.Long)-80):])
		}
	}
}

func TestHugeLinesKeepTheStartOfLongLists(t *testing.T) {
	const element = `{"Name":"]}\"","Parts":[1,2]},`
	line := `{"List":[` + strings.Repeat(element, hugeLine/len(element)) + `{}],"After":[1,2]}`
	var got struct {
		List  []struct{ Parts []int }
		After []int
	}
	err := json.Unmarshal(shorten([]byte(line)), &got)
	if err != nil || len(got.List) != keptOfList || len(got.After) != 2 {
		t.Errorf("%v, with %d elements and then %v", err, len(got.List), got.After)
	}
}

func TestLongLinesBelowHugeStayWhole(t *testing.T) {
	line := `{"Long":"` + strings.Repeat("x", 2*keptOfText) + `"}`
	if string(shorten([]byte(line))) != line {
		t.Error("it was changed")
	}
}
