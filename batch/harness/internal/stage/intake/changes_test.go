package intake

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestMarkChanges(t *testing.T) {
	graph := func(listed ...string) (items []runs.Item) {
		for _, text := range listed {
			parts := strings.Fields(text)
			items = append(items, runs.Item{Ecosystem: parts[0], Package: parts[1], Version: parts[2], Change: runs.ChangeNone})
		}
		return items
	}
	before := graph("Go up v1.9.0", "Go kept v1.0.0", "Go gone v1.0.0", "PyPI down 2.0", "npm twice 1.0.0", "npm twice 2.0.0")
	for _, c := range []struct {
		gaps []runs.Gap
		want string
	}{
		{nil, "[bumped v1.9.0 unchanged  downgraded 2.0 added  unchanged  bumped 2.0.0 removed v1.0.0]"},
		{[]runs.Gap{{}}, "[bumped v1.9.0 unchanged  downgraded 2.0 unknown  unchanged  bumped 2.0.0 unknown v1.0.0]"},
	} {
		worklist := runs.Worklist{Gaps: c.gaps, BaseGaps: c.gaps, Items: graph("Go up v1.10.0", "Go kept v1.0.0", "PyPI down 2.0rc1", "PyPI gone 1", "npm twice 1.0.0", "npm twice 3.0.0")}
		markChanges(&worklist, before)
		var got []string
		for _, item := range slices.Concat(worklist.Items, worklist.Removed) {
			got = append(got, item.Change, item.OldVersion)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
