package ledger

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

var errInUse = errors.New("another historyd is serving from it, and only PostgreSQL can be shared")

func lockPath(ledgerPath string) string { return ledgerPath + ".lock" }

// lock takes a file for this server alone, if the options ask for that. It always sets unlock.
func (l *Ledger) lock() error {
	l.unlock = func() {}
	if !l.options.Exclusive || l.engine.isShared() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(l.options.Address), 0o700); err != nil {
		return err
	}
	lock := flock.New(lockPath(l.options.Address))
	isLocked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !isLocked {
		return errInUse
	}
	l.unlock = func() { _ = lock.Unlock() } // it also ends with the process
	return nil
}
