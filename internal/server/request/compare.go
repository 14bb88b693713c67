package request

import (
	"historyd/internal/compare"
)

// Side reads what the parameters a, aAttempt and aOperation name, or those of b: an operation, or a whole application.
func (r *Request) Side(name string) (*compare.Side, error) {
	var operation *int64
	if r.Query.Has("aOperation") {
		operation = new(r.ID(name + "Operation"))
	}
	return r.Answers.Side(r.address(r.Required(name), r.Query.Get(name+"Attempt")), operation)
}

// Comparison holds the sides a and b against each other.
func (r *Request) Comparison() (*compare.Comparison, error) {
	if r.Query.Has("bOperation") {
		r.Required("aOperation")
	}
	a, err := r.Side("a")
	if err != nil {
		return nil, err
	}
	b, err := r.Side("b")
	if err != nil {
		return nil, err
	}
	return compare.Of(a, b), nil
}
