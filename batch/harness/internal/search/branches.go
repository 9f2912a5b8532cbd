package search

import "slices"

// A Branch is a block that runs under a condition which can be put into words.
type Branch struct {
	When    string
	Mutants []int // those in its condition and in its body
}

// when says what sets a pick apart: the boundaries that it was chosen to pin, or a branch that no other pick takes.
func (s *functionSearch) when(p *pick) (when string, also []string) {
	options := s.source.options
	var boundaries []string
	for _, id := range p.requiredKills {
		if boundary := options.Boundaries[id]; boundary != "" && !slices.Contains(boundaries, boundary) {
			boundaries = append(boundaries, boundary)
		}
	}
	if len(boundaries) > 0 {
		return boundaries[0], boundaries[1:]
	}
	most := 0
	for _, block := range slices.Sorted(slices.Values(p.report.Blocks)) {
		branch := options.Branches[block]
		shared := slices.ContainsFunc(s.picks, func(other *pick) bool { return other != p && slices.Contains(other.report.Blocks, block) })
		kills := slices.DeleteFunc(slices.Clone(p.requiredKills), func(id int) bool { return !slices.Contains(branch.Mutants, id) })
		if !shared && len(kills) > most {
			when, most = branch.When, len(kills)
		}
	}
	return when, nil
}
