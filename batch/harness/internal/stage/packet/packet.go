// Package packet is stage 6: the patch, the draft VEX statements and the text for reviewers.
package packet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// Run writes a packet for every package in scope.
func Run(ctx context.Context, env *stage.Env) error {
	err := env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		return writePatch(ctx, env, p, component)
	})
	if err != nil {
		return err
	}
	for _, p := range env.Run.Packages {
		if err := WriteVEX(env, p); err != nil {
			return err
		}
	}
	if err := writeScannerVEX(env); err != nil {
		return err
	}
	// The text is made from the folder, so it can cite only what is there.
	run, err := runs.Load(env.Dir())
	if err != nil {
		return err
	}
	for _, p := range run.Packages {
		if err := writeText(env, run, p); err != nil {
			return err
		}
	}
	return nil
}

func writePatch(ctx context.Context, env *stage.Env, p *runs.Package, component adapter.Component) error {
	tests, err := env.Tests(p)
	if err != nil {
		return err
	}
	accepted := p.Accepted()
	tests = slices.DeleteFunc(tests, func(test adapter.Test) bool { return !slices.Contains(accepted, test.Name) })
	var patch strings.Builder
	for _, unit := range component.Units {
		files, err := stage.Print(unit, tests)
		if err != nil {
			return err
		}
		for _, file := range files {
			patch.WriteString(newFileDiff(file))
		}
	}
	for _, task := range cmp.Or(p.ModelWork, &runs.ModelWork{}).Tasks {
		keep := slices.DeleteFunc(slices.Clone(task.Tests), func(test string) bool { return !slices.Contains(accepted, test) })
		if len(keep) == 0 {
			continue
		}
		screened, err := component.UnitWith(task.Draft.Beside).Screen(ctx, *task.Draft, keep)
		if err != nil || screened.Refusal != "" {
			return cmp.Or(err, fmt.Errorf("the model's tests of %s no longer pass the screen: %s", task.Subject, screened.Refusal))
		}
		patch.WriteString(newFileDiff(screened.File))
	}
	if _, err := env.WriteSandboxRecord(path.Dir(p.Path(runs.PatchFile))); err != nil {
		return err
	}
	if patch.Len() == 0 {
		return nil
	}
	return env.File(p.Path(runs.PatchFile), []byte(patch.String()))
}

func newFileDiff(file adapter.File) string {
	const regularFile = 0o100644
	fragment := &gitdiff.TextFragment{NewPosition: 1}
	for line := range strings.Lines(string(file.Content)) {
		fragment.Lines = append(fragment.Lines, gitdiff.Line{Op: gitdiff.OpAdd, Line: line})
	}
	fragment.NewLines, fragment.LinesAdded = int64(len(fragment.Lines)), int64(len(fragment.Lines))
	return (&gitdiff.File{NewName: file.Path, IsNew: true, NewMode: regularFile, TextFragments: []*gitdiff.TextFragment{fragment}}).String()
}

func writeText(env *stage.Env, run *runs.Run, p *runs.Package) error {
	text := report.Packet(run, p)
	packet := runs.Packet{
		Package: p.Package, Text: p.Path(runs.PacketTextFile), TestsInPatch: p.Accepted(), VEXCounts: map[string]int{},
		Recommended: report.Recommendation(p).String(), Counts: new(report.PacketCounts(p)), Cites: text.Cites(), Generated: stage.Now(),
	}
	for _, draft := range p.Drafts() {
		packet.VEX = p.Path(runs.VEXFile)
		packet.VEXCounts[draft.Status]++
	}
	if p.Patch != nil {
		packet.Patch, packet.PatchDigest = p.Path(runs.PatchFile), runs.Digest(p.Patch)
		file := p.Path(runs.PullRequestFile)
		if err := env.File(file, report.PullRequest(run, p).Markdown(file)); err != nil {
			return err
		}
	}
	return errors.Join(env.File(packet.Text, text.Markdown(packet.Text)), env.JSON(p.Path(runs.PacketFile), packet))
}
