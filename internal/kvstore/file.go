// Package kvstore keeps replayed applications in bbolt: a file for each attempt, and one catalog.
// It is a cache of the logs, so it answers damage with ErrDamaged and never repairs. docs/architecture.md has the format.
package kvstore

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// FormatVersion changes with the layout of any row, and with what a replay makes of the same log.
const FormatVersion = 4

// Errors that callers act on.
var (
	ErrDamaged = errors.New("the store was made by another version or with other redaction patterns, or is damaged")
	ErrLocked  = errors.New("another historyd is using it")
)

// digestTable holds the sum of each other table's checksums. It shows rows that went missing, which their own checksums cannot.
const digestTable = "digests"

// file is a bbolt file in which every value starts with a checksum of itself, its key, its table and the file's salt.
// It is never synced: what a power cut loses fails these checks, and is replayed.
type file struct {
	db       *bolt.DB
	pages    *os.File // what db has open
	salt     string
	verified sync.Map // of table names
}

func openFile(path, salt string, create bool) (*file, error) {
	f := &file{salt: salt}
	err := guard(func() (err error) {
		f.db, err = bolt.Open(path, 0o600, &bolt.Options{
			Timeout: 300 * time.Millisecond, NoSync: true, NoGrowSync: true, NoStatistics: true,
			FreelistType: bolt.FreelistMapType, InitialMmapSize: 64 << 20, PageSize: pageSize,
			OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
				if !create {
					flag &^= os.O_CREATE
				}
				f.pages, err = os.OpenFile(name, flag, mode)
				return f.pages, err
			},
		})
		if err == nil {
			err = f.db.View(f.checkTop)
		}
		return err
	})
	if err == nil {
		return f, nil
	}
	if f.db != nil {
		f.close()
	} else if f.pages != nil {
		// After a panic bbolt leaves the file open, and mapped, which would keep its lock.
		_ = syscall.Flock(int(f.pages.Fd()), syscall.LOCK_UN)
		f.pages.Close()
	}
	switch {
	case errors.Is(err, ErrDamaged):
		return nil, err
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.As(err, new(syscall.Errno)) && (create || !errors.Is(err, fs.ErrNotExist)):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
}

// guard turns what bbolt does on a bad page, a panic or a memory fault, into ErrDamaged.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, panicked)
		}
	}()
	return use()
}

// close gives up after a moment, since a panic inside bbolt can leave its locks held for good.
func (f *file) close() {
	closed := make(chan struct{})
	go func() {
		_ = guard(f.db.Close)
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(2 * time.Second):
	}
}

func (f *file) digest(tx *bolt.Tx, table string) (uint64, error) {
	body, err := f.bucket(tx, digestTable).get([]byte(table))
	if len(body) != checksumSize {
		return 0, err
	}
	return binary.BigEndian.Uint64(body), nil
}

// checked is a table that has been seen whole since the file was opened: every row there, and found by its key.
func (f *file) checked(tx *bolt.Tx, table string) (bucket, error) {
	b := f.bucket(tx, table)
	if _, done := f.verified.Load(table); done {
		return b, nil
	}
	want, err := f.digest(tx, table)
	if err != nil {
		return b, err
	}
	var sum uint64
	if b.Bucket != nil {
		if err := f.checkTree(tx, uint64(b.Root())); err != nil {
			return b, err
		}
		cursor, finder := b.Cursor(), b.Cursor()
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			if found, _ := finder.Seek(key); len(key) != keySize || !bytes.Equal(found, key) {
				return b, fmt.Errorf("%w: keys out of order in %s", ErrDamaged, table)
			}
			if _, err := b.unwrap(key, value); err != nil {
				return b, err
			}
			sum += binary.BigEndian.Uint64(value)
		}
	}
	if sum != want {
		return b, fmt.Errorf("%w: rows missing from %s", ErrDamaged, table)
	}
	f.verified.Store(table, true)
	return b, nil
}

// read runs use in a transaction, which must be short: a commit that grows the file waits for it.
func (f *file) read(table string, use func(bucket) error) error {
	return guard(func() error {
		return f.db.View(func(tx *bolt.Tx) error {
			b, err := f.checked(tx, table)
			if err != nil {
				return err
			}
			return use(b)
		})
	})
}

// change puts a row, or deletes it if value is nil. A value starts with room for its checksum.
type change struct {
	key   Key
	value []byte
	order int // Of two changes to a key, the later counts. A stable sort would be slower.
}

func newValue(size int) []byte { return make([]byte, checksumSize, checksumSize+size) }

// changes are by table.
type changes map[string][]change

func (c changes) add(table string, key Key, value []byte) {
	c[table] = append(c[table], change{key, value, len(c[table])})
}

func (f *file) commit(all changes) error {
	return guard(func() error {
		return f.db.Update(func(tx *bolt.Tx) error {
			for table, rows := range all {
				if err := f.apply(tx, table, rows); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (f *file) apply(tx *bolt.Tx, table string, rows []change) error {
	b, err := f.checked(tx, table)
	if err != nil {
		return err
	}
	digests := f.bucket(tx, digestTable)
	sum, err := f.digest(tx, table)
	for _, each := range []*bucket{&b, &digests} {
		if err == nil && each.Bucket == nil {
			each.Bucket, err = tx.CreateBucket([]byte(each.name))
		}
	}
	if err != nil {
		return err
	}
	// bbolt splits pages only at commit, so inserts out of order would each move a whole node.
	slices.SortFunc(rows, func(a, b change) int { return cmp.Or(a.key.compare(b.key), a.order-b.order) })
	b.FillPercent = 0.95
	highest, _ := b.Cursor().Last()
	for _, row := range rows {
		key := row.key.bytes()
		if bytes.Compare(key, highest) > 0 {
			highest = key
		} else if old := b.Get(key); len(old) >= checksumSize {
			sum -= binary.BigEndian.Uint64(old)
		}
		if row.value == nil {
			err = b.Delete(key)
		} else {
			err = b.seal(key, row.value)
			sum += binary.BigEndian.Uint64(row.value)
		}
		if err != nil {
			return err
		}
	}
	return digests.seal([]byte(table), binary.BigEndian.AppendUint64(newValue(checksumSize), sum))
}
