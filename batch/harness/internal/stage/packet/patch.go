package packet

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// An offer is the accepted tests of one package.
type offer struct {
	pkg       *runs.Package
	component adapter.Component
	tests     []adapter.Test
}

func (o *offer) write(ctx context.Context, env *stage.Env) (err error) {
	if o.tests, err = env.Tests(o.pkg); err != nil {
		return err
	}
	files, err := o.filesWith(ctx, o.pkg.Accepted())
	if err == nil {
		_, err = env.WriteSandboxRecord(path.Dir(o.pkg.Path(runs.PatchFile)))
	}
	if err != nil || len(files) == 0 {
		return err
	}
	return env.File(o.pkg.Path(runs.PatchFile), patchOf(files))
}

// filesWith prints some of the tests.
func (o *offer) filesWith(ctx context.Context, names []string) (all []adapter.File, _ error) {
	tests := slices.DeleteFunc(slices.Clone(o.tests), func(test adapter.Test) bool { return !slices.Contains(names, test.Name) })
	for _, unit := range o.component.Units {
		if !slices.ContainsFunc(tests, func(test adapter.Test) bool { return test.Unit == unit.Name() }) {
			continue
		}
		files, err := stage.Print(unit, tests)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	for _, task := range cmp.Or(o.pkg.ModelWork, &runs.ModelWork{}).Tasks {
		keep := slices.DeleteFunc(slices.Clone(task.Tests), func(test string) bool { return !slices.Contains(names, test) })
		if len(keep) == 0 {
			continue
		}
		screened, err := o.component.UnitWith(task.Draft.Beside).Screen(ctx, *task.Draft, keep)
		if err != nil || screened.Refusal != "" {
			return nil, cmp.Or(err, fmt.Errorf("the model's tests of %s no longer pass the screen: %s", task.Subject, screened.Refusal))
		}
		all = append(all, screened.File)
	}
	return all, nil
}

func patchOf(files []adapter.File) (patch []byte) {
	const regularFile = 0o100644
	for _, file := range files {
		fragment := &gitdiff.TextFragment{NewPosition: 1}
		for line := range strings.Lines(string(file.Content)) {
			fragment.Lines = append(fragment.Lines, gitdiff.Line{Op: gitdiff.OpAdd, Line: line})
		}
		fragment.NewLines, fragment.LinesAdded = int64(len(fragment.Lines)), int64(len(fragment.Lines))
		diff := gitdiff.File{NewName: file.Path, IsNew: true, NewMode: regularFile, TextFragments: []*gitdiff.TextFragment{fragment}}
		patch = append(patch, diff.String()...)
	}
	return patch
}
