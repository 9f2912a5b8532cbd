package site

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

type searchEntry struct {
	Title string `json:"title"`
	Page  string `json:"page"`
	Words string `json:"words,omitempty"` // also matched
}

// addSearch writes the index as a script, because a page opened from disk cannot fetch JSON.
func (b *builder) addSearch() error {
	slices.SortFunc(b.index, func(x, y searchEntry) int { return strings.Compare(x.Page, y.Page) })
	for _, d := range slices.Backward(b.digests) {
		b.index = append(b.index, searchEntry{
			Title: d.Repository + ", run of " + d.Started.UTC().Format(time.DateTime), Page: d.Page, Words: fmt.Sprint(d.Head, " ", d.Summary.Status, " ", d.Trust),
		})
	}
	encoded, err := json.Marshal(b.index)
	return errors.Join(err, b.write("search-index.js", fmt.Appendf(nil, "const searchIndex = %s;\n", encoded)), b.queue("search.html", "Search", "search", params{}))
}
