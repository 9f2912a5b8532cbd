package site

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// Users are the repositories that use a package.
type Users struct {
	Uses []report.Use `json:"uses"`
	// Doubts says, by repository, why it may use the package although Uses does not have it.
	Doubts       map[string]string `json:"not_fully_known"`
	Repositories int               `json:"repositories"` // how many were looked at
}

// Who answers from the site's index, if that is of today and the runs are as it saw them.
// Otherwise it verifies the runs that its answer rests on.
func Who(ctx context.Context, options Options, query report.Query) (Users, error) {
	b, dirs, err := newBuilder(options)
	if err != nil {
		return Users{}, err
	}
	v := b.indexed(dirs, query.Package)
	if v == nil {
		if v, err = b.readInventory(ctx, dirs, query.Package); err != nil {
			return Users{}, err
		}
	}
	uses := append([]report.Use{}, query.Select(v.uses)...)
	report.SortUses(uses)
	return Users{uses, v.Doubts, v.Repositories}, nil
}

// stateOf changes when a run or a batch's record is added, finished or removed. It does not see an edit within a run.
func (b *builder) stateOf(dirs []string) string {
	ids, _ := runs.BatchIDs(b.Runs) // the model reports what is wrong with the folder
	var state strings.Builder
	fmt.Fprintln(&state, b.Policy.Digest(), b.StandsFor)
	note := func(name, file string) {
		if info, err := os.Lstat(file); err == nil {
			fmt.Fprintln(&state, name, info.ModTime().UnixNano())
		}
	}
	for _, dir := range dirs {
		note(b.homeOf(dir), dir)
	}
	for _, id := range ids {
		note(id, filepath.Join(b.Runs, runs.BatchesFolder, id+".json"))
	}
	return runs.Digest([]byte(state.String()))
}

// indexed returns the part of the site's index that has a package, or nil if it cannot be used.
func (b *builder) indexed(dirs []string, name string) *inventory {
	v := &inventory{}
	head, err := os.ReadFile(filepath.Join(b.Out, indexHeadName))
	if err != nil || json.Unmarshal(head, &v.indexHead) != nil || v.Parts < 1 || v.State != b.stateOf(dirs) || !v.AsOf.Equal(b.today()) {
		return nil
	}
	var rows []useRow
	part, err := os.ReadFile(filepath.Join(b.Out, partName(partOf(name, v.Parts))))
	if err != nil || json.Unmarshal(bytes.TrimSuffix(bytes.TrimPrefix(part, []byte(partStart)), []byte(partEnd)), &rows) != nil {
		return nil
	}
	for _, row := range rows {
		v.uses = append(v.uses, row.use())
	}
	return v
}

func (b *builder) today() time.Time { return cmp.Or(b.Now, time.Now()).UTC().Truncate(24 * time.Hour) }
