package mutate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// A span is where a site lies in the rendered file.
type span struct {
	site       *site
	start, end int
}

// setAside gives up the innermost site around an error or, failing that, those on its line.
func setAside(spans []span, rendered []byte, offset int) bool {
	var innermost *site
	for _, s := range spans {
		if s.start <= offset && offset < s.end {
			innermost = s.site
		}
	}
	if innermost != nil {
		innermost.fixed = true
		return true
	}
	found := false
	for _, s := range spans {
		if len(s.site.edits) > 0 && !bytes.ContainsRune(rendered[min(offset, s.start):max(offset, s.start)], '\n') {
			s.site.fixed, found = true, true
		}
	}
	return found
}

// render applies the patches of the sites, which come outermost first.
func render(file *source.File, sites []*site, hooksPath string) ([]byte, []span) {
	type placed struct {
		patch
		index int
	}
	var patches []placed
	var spans []span
	for _, s := range sites {
		if !s.fixed {
			for _, p := range s.patches {
				patches = append(patches, placed{p, len(spans)})
			}
			spans = append(spans, span{site: s, start: -1})
		}
	}
	if len(patches) == 0 {
		return file.Content, nil
	}
	order := func(p placed) int {
		if p.closes {
			return -1 - p.index
		}
		return p.index
	}
	slices.SortStableFunc(patches, func(a, b placed) int { return cmp.Or(a.start-b.start, order(a)-order(b)) })

	done := int(file.Syntax.Name.End() - file.Syntax.FileStart)
	rendered := fmt.Appendf(slices.Clone(file.Content[:done]), "; import %s %q", hooksName, hooksPath)
	for _, p := range patches {
		rendered = append(rendered, file.Content[done:p.start]...)
		s := &spans[p.index]
		if s.start < 0 {
			s.start = len(rendered)
		}
		rendered, done = append(rendered, p.text...), p.end
		s.end = len(rendered)
	}
	return append(rendered, file.Content[done:]...), spans
}
