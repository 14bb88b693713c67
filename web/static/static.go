// Package static is the style sheet, scripts and icon of the pages. NOTICE says which scripts are vendored.
package static

import (
	"embed"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"
)

// Files are served below /static.
//
//go:embed *.css *.js *.svg
var Files embed.FS

// Version changes with any of the files, so that browsers may keep them for good.
var Version = sync.OnceValue(func() string {
	var hash uint64
	entries, _ := Files.ReadDir(".")
	for _, entry := range entries {
		content, _ := Files.ReadFile(entry.Name())
		hash = xxh3.HashSeed(content, hash)
	}
	return strconv.FormatUint(hash, 36)
})
