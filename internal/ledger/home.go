package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Home is the folder of a user's default ledgers. Each has a folder in it, with a list of its log directories.
//
// Log directories that have been served together share a ledger, so adding one hides no history. Others do not, so a
// look at some sample logs leaves no trace in a cluster's usage.
type Home string

const homeLedgerName, homeListName = "ledger.db", "directories"

// DefaultHome is in the user's data folder, which nothing cleans out.
func DefaultHome() (Home, error) {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return Home(filepath.Join(data, "historyd")), nil
	}
	user, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return Home(filepath.Join(user, "Library", "Application Support", "historyd")), err
	}
	return Home(filepath.Join(user, ".local", "share", "historyd")), err
}

// Ledgers are the paths of all of them.
func (h Home) Ledgers() (paths []string) {
	folders, _ := os.ReadDir(string(h)) // it is made with the first ledger
	for _, folder := range folders {
		path := filepath.Join(string(h), folder.Name(), homeLedgerName)
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func listPath(ledgerPath string) string { return filepath.Join(filepath.Dir(ledgerPath), homeListName) }

// Open opens the ledger of some log directories. If they have had several so far, those become one.
func (h Home) Open(ctx context.Context, directories []string, options Options) (*Ledger, error) {
	var paths []string
	all := slices.Clone(directories)
	for _, path := range h.Ledgers() {
		text, _ := os.ReadFile(listPath(path))
		listed := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
		if slices.ContainsFunc(listed, func(dir string) bool { return slices.Contains(directories, dir) }) {
			paths, all = append(paths, path), append(all, listed...)
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	// Copying the smaller ones into the largest is the least work.
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(sizeOf(b), sizeOf(a)) })

	fresh := filepath.Join(string(h), digestOf(slices.Concat(all, paths)...)[:16], homeLedgerName)
	l, err := openFirstFree(ctx, append(slices.Clone(paths), fresh), options)
	if err != nil {
		return nil, err
	}
	err = writeList(listPath(l.options.Address), all)
	for _, other := range paths {
		if err == nil && other != l.options.Address {
			err = l.takeOver(ctx, other)
		}
	}
	if err != nil {
		l.Close()
		return nil, fmt.Errorf("ledger %s: %w", l, err)
	}
	return l, nil
}

// openFirstFree passes over the ledgers that other servers use.
func openFirstFree(ctx context.Context, paths []string, options Options) (l *Ledger, err error) {
	options.Exclusive = true
	for _, options.Address = range paths {
		l, err = Open(ctx, options)
		if !errors.Is(err, errInUse) {
			break
		}
	}
	return l, err
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// writeList replaces the file in one step.
func writeList(path string, directories []string) error {
	text := strings.Join(directories, "\n") + "\n"
	if old, _ := os.ReadFile(path); string(old) == text {
		return nil
	}
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// takeOver removes another default ledger once all of it is in this one, unless it is in use.
func (l *Ledger) takeOver(ctx context.Context, path string) error {
	l.options.Logger.Info("joining the ledgers of log directories that are now served together",
		"from", path, "into", l.String())
	// With a server's options, a damaged one is set aside, and does not stop every start.
	options := l.options
	options.Address, options.Exclusive = path, false
	other, err := Open(ctx, options)
	if err != nil {
		return err
	}
	err = l.Absorb(ctx, other)
	other.Close()
	if err != nil && other.Restarts() == 0 {
		return err
	}
	// The last process to close a ledger removes its journal. So a server is still adding to this one.
	if _, err := os.Stat(path + "-wal"); err == nil {
		return nil
	}
	for _, file := range []string{path, path + "-shm", lockPath(path), listPath(path), filepath.Dir(path)} {
		_ = os.Remove(file) // one that stays is only copied again
	}
	return nil
}
