package ledger_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"historyd/internal/datatest"
	"historyd/internal/ledger"
	"historyd/internal/status"
	"historyd/internal/usage"
)

// fieldsOf names the fields of a type, and of those inside it, in order.
func fieldsOf(t reflect.Type) (names []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return fieldsOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			names = append(append(names, t.Name()+"."+field.Name), fieldsOf(field.Type)...)
		}
	}
	return names
}

// A ledger can never be made again, so what it has stored must always read back.
func TestStoredTypesKeepTheirFields(t *testing.T) {
	var byName, byOrder []string
	for _, stored := range []any{
		status.Application{}, status.Operation{}, ledger.Texts{}, ledger.LogState{}, ledger.Finding{}, usage.Session{},
	} {
		byName = append(byName, fieldsOf(reflect.TypeOf(stored))...)
	}
	for _, stored := range []any{status.HourOfWork{}, usage.Rollup{}} {
		byOrder = append(byOrder, fieldsOf(reflect.TypeOf(stored))...)
	}
	pinned := string(datatest.Must(os.ReadFile("testdata/fields.txt")))
	inJSON, inTuples, _ := strings.Cut(pinned, "\n\n")
	for name := range strings.FieldsSeq(inJSON) {
		if !slices.Contains(byName, name) {
			t.Errorf("%s is stored as JSON under that name: renaming or removing it needs a migration", name)
		}
	}
	if !slices.Equal(byOrder, strings.Fields(inTuples)) || status.NumOutcomes != 10 {
		t.Errorf("these are stored in this order, and a change needs a migration: got %v", byOrder)
	}
}
