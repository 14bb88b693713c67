package ledger

import "context"

// Forget removes applications for good: they are not recorded again, even if their logs are there or come back.
// It returns the ids that the ledger had, or had forgotten before.
func (l *Ledger) Forget(ctx context.Context, ids []string) (known []string, err error) {
	err = l.write(ctx, func(b *batch) {
		for _, id := range ids {
			// No pass can add to an attempt that is gone, while it is being removed.
			attempts := b.exec(sqlOf("UPDATE attempts SET gone = 1, pending = 0 WHERE app_id = ?", nameKey(id)))
			if attempts == 0 && !b.isForgotten(id) {
				continue
			}
			b.exec(insertInto("forgotten", "digest", field{"digest", digestOf(id)}))
			b.exec(sqlOf("DELETE FROM leases WHERE app_id = ?", nameKey(id)))
			known = append(known, id)
		}
	})
	if err != nil || len(known) == 0 {
		return nil, err
	}
	if _, err := l.removeAll(ctx, inTexts("app_id", nameKeys(known))); err != nil {
		return nil, err
	}
	return known, l.use(func(p pools) error { return l.engine.scrub(ctx, p.writer) })
}

func (t *transaction) isForgotten(id string) bool {
	return t.number(sqlOf("SELECT 1 FROM forgotten WHERE digest = ?", digestOf(id))) == 1
}

// Forgotten is the applications that Forget has removed.
type Forgotten map[string]bool

// Has reports whether an application is one of them.
func (f Forgotten) Has(id string) bool { return len(f) > 0 && f[digestOf(id)] }

// Forgotten reads them.
func (l *Ledger) Forgotten(ctx context.Context) (Forgotten, error) {
	forgotten := Forgotten{}
	err := l.read(ctx, func(tx *transaction) {
		var digest string
		tx.each(sqlOf("SELECT digest FROM forgotten"), func() { forgotten[digest] = true }, &digest)
	})
	return forgotten, err
}
