package site

import (
	"cmp"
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
// The search takes packages from their own index.
func (p *press) addSearch(index []searchEntry, digests []report.Digest) error {
	slices.SortFunc(index, func(x, y searchEntry) int { return strings.Compare(x.Page, y.Page) })
	for _, d := range slices.Backward(digests) {
		commit := cmp.Or(d.Commit, d.Head)
		if last := &index[len(index)-1]; last.Page == d.Page { // folded nights share one
			if last.Words += " " + d.RunID; !strings.Contains(last.Words, commit) {
				last.Words += " " + commit
			}
			continue
		}
		title := d.Repository + ", run of " + d.Started.UTC().Format(time.DateTime)
		if d.Started.IsZero() {
			title = d.Repository + ", run without a date"
		}
		index = append(index, searchEntry{Title: title, Page: d.Page, Words: fmt.Sprint(d.Summary.Status, " ", d.Trust, " ", commit, " ", cmp.Or(d.RunID, d.Folder))})
	}
	encoded, err := json.Marshal(index)
	p.queue("search.html", target{folder: p.top, name: "search.html"}, "Search", "search", params{})
	return errors.Join(err, p.top.write("search-index.js", fmt.Appendf(nil, "const searchIndex = %s;\n", encoded)))
}
