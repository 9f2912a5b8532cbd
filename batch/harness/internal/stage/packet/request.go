package packet

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Reviewers find fewer faults in a change that is longer than this.
const defaultRequestLines = 400

// A contender is a test that may go into the request.
type contender struct {
	*offer
	name  string
	lines int      // of its file, if that had no other test
	gain  []string // the mutants that it kills, and the repository's tests are not known to
}

// writeRequests fills one request with the tests of all own packages. It returns a part for each package, by its folder,
// or none if the request takes them all.
func writeRequests(ctx context.Context, env *stage.Env, offers []*offer) (map[string]*runs.Request, error) {
	limit := cmp.Or(env.Run.Record.Args.MaxRequestLines, defaultRequestLines)
	offers = slices.DeleteFunc(offers, func(o *offer) bool { return !o.pkg.FirstParty() || len(o.pkg.Accepted()) == 0 })
	contenders, total, err := contendersOf(ctx, offers)
	if err != nil || total <= limit || len(contenders) == 1 {
		return nil, err
	}
	chosen, err := fill(ctx, contenders, limit)
	requests := map[string]*runs.Request{}
	for i := 0; i < len(offers) && err == nil; i++ {
		o := offers[i]
		requests[o.pkg.Folder] = &runs.Request{Tests: append([]string{}, chosen[o]...), MaxLines: limit}
		files, printErr := o.filesWith(ctx, chosen[o])
		if err = printErr; err == nil && len(files) > 0 {
			err = env.File(o.pkg.Path(runs.RequestPatchFile), patchOf(files))
		}
	}
	return requests, err
}

// linesOf leaves out a service's helper, which is the same in every repository and longer than most limits.
func (o *offer) linesOf(ctx context.Context, names []string) (lines int, _ error) {
	files, err := o.filesWith(ctx, names)
	for _, file := range files {
		if len(file.Tests) > 0 {
			lines += bytes.Count(file.Content, []byte("\n"))
		}
	}
	return lines, err
}

func contendersOf(ctx context.Context, offers []*offer) (contenders []contender, total int, err error) {
	for _, o := range offers {
		gains := map[string][]string{}
		for _, m := range o.pkg.Mutation.Mutants {
			for _, test := range m.KilledBy {
				if m.BaselineStatus != runs.Killed {
					gains[test] = append(gains[test], o.pkg.Folder+m.ID)
				}
			}
		}
		for _, name := range o.pkg.Accepted() {
			c := contender{offer: o, name: name, gain: gains[name]}
			if c.lines, err = o.linesOf(ctx, []string{name}); err != nil {
				return nil, 0, err
			}
			contenders = append(contenders, c)
		}
		lines, err := o.linesOf(ctx, o.pkg.Accepted())
		if total += lines; err != nil {
			return nil, 0, err
		}
	}
	return contenders, total, nil
}

// fill takes tests by the kills that they add for each line, and passes over one that does not fit.
// If none does, it takes the shortest.
func fill(ctx context.Context, contenders []contender, limit int) (map[*offer][]string, error) {
	const mostMisses = 20 // each costs a print
	shortest := slices.MinFunc(contenders, func(a, b contender) int { return a.lines - b.lines })
	chosen, used := map[*offer][]string{}, map[*offer]int{}
	for total, misses := 0, 0; len(contenders) > 0 && misses < mostMisses; {
		best := slices.MaxFunc(contenders, func(a, b contender) int { return len(a.gain)*b.lines - len(b.gain)*a.lines })
		contenders = slices.DeleteFunc(contenders, func(c contender) bool { return c.offer == best.offer && c.name == best.name })
		with := append(slices.Clip(chosen[best.offer]), best.name)
		lines, err := best.linesOf(ctx, with)
		if err != nil {
			return nil, err
		} else if total+lines-used[best.offer] > limit {
			misses += min(total, 1)
			continue
		}
		total += lines - used[best.offer]
		chosen[best.offer], used[best.offer] = with, lines
		for i := range contenders {
			contenders[i].gain = slices.DeleteFunc(contenders[i].gain, func(id string) bool { return slices.Contains(best.gain, id) })
		}
	}
	if len(chosen) == 0 {
		chosen[shortest.offer] = []string{shortest.name}
	}
	return chosen, nil
}
