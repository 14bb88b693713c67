package api

import (
	"historyd/internal/kvstore"
	"historyd/internal/server/request"
)

// keptList is route for a list that can be long. Monitors ask for these again and again, and those of an application
// that has ended never change, so their text is kept while the store's budget has room.
func keptList[T any](path, summary string, answer func(*request.Request) (List[T], error), params ...string) Route {
	kept := route(path, request.OpenApp, summary, answer, params...)
	kept.Handle = func(r *request.Request) error {
		list, err := answer(r)
		if err != nil || r.Rejected() {
			return err
		}
		if r.ContentType(jsonType); !r.App.Completed() {
			return list.stream(r)
		}
		// Nothing is sent until the text is whole, or a slow client would hold up the others who wait for it.
		key := "answer " + path + "?" + r.HTTP.URL.RawQuery
		text := kvstore.Memo(r.View, key, func() (keptText, int) { return keepText(list) })
		if text == nil {
			return list.stream(r)
		}
		return text.stream(r)
	}
	return kept
}
