package document

import (
	"slices"
	"strings"
)

// LeadToSections points, in place, each link that names a section at that section. Call it after Relink.
// A link to another run's page gets the anchor only if that page is known to have its sections.
func (d Document) LeadToSections(otherPageHasThem bool) {
	for _, section := range d.Sections {
		for _, l := range LinesOf(section.Blocks) {
			for i, span := range l {
				switch {
				case span.Section == "":
				case strings.HasSuffix(span.File, "/index.html"):
					if otherPageHasThem {
						l[i].File += "#" + span.Section
					}
				case slices.ContainsFunc(d.Sections, func(s Section) bool { return s.ID == span.Section }):
					l[i].File = "#" + span.Section
				}
			}
		}
	}
}
