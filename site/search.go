package site

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report"
)

type searchEntry struct {
	Title string `json:"title"`
	Page  string `json:"page"`
	Words string `json:"words,omitempty"` // also matched
}

// addSearch writes the index as a script, because a page opened from disk cannot fetch JSON.
func (p *press) addSearch(index []searchEntry, digests []report.Digest) error {
	slices.SortFunc(index, func(x, y searchEntry) int { return strings.Compare(x.Page, y.Page) })
	for i, d := range slices.Backward(digests) {
		if i > 0 && digests[i-1].Page == d.Page { // folded nights share one
			continue
		}
		index = append(index, searchEntry{
			Title: d.Repository + ", run of " + d.Started.UTC().Format(time.DateTime), Page: d.Page, Words: fmt.Sprint(d.Head, " ", d.Summary.Status, " ", d.Trust),
		})
	}
	encoded, err := json.Marshal(index)
	p.queue("search.html", target{p.top, "search.html"}, "Search", "search", params{})
	return errors.Join(err, p.top.write("search-index.js", fmt.Appendf(nil, "const searchIndex = %s;\n", encoded)))
}
