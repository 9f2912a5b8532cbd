package batch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A decisionEntry is one entry of the file of decisions, as it is written.
type decisionEntry struct {
	Advisory     string   `yaml:"advisory"`
	Finding      string   `yaml:"finding"`
	Repositories nameList `yaml:"repositories"`
	Status       string   `yaml:"status"`
	Reason       string   `yaml:"reason"`
	By           string   `yaml:"by"`
	Until        string   `yaml:"until"`
}

// A nameList may also be written as one name, or as several with commas between them.
type nameList []string

func (l *nameList) UnmarshalYAML(node *yaml.Node) error {
	written := []string{node.Value}
	if node.Kind != yaml.ScalarNode {
		if err := node.Decode(&written); err != nil {
			return err
		}
	}
	*l = strings.Fields(strings.ReplaceAll(strings.Join(written, ","), ",", " "))
	return nil
}

// everyRepository stands for all in a list of repositories, unless one has that name.
const everyRepository = "all"

// Security returns the fleet's deadlines, and reads its decisions. An error names the file and the line.
// Only what judges the fleet reads them, so a worker or a run by hand needs no such file.
func (f *Fleet) Security() (report.Security, error) {
	security := report.Security{FixWithin: f.FixWithin.bySeverity()}
	if f.Decisions == "" {
		return security, nil
	}
	content, err := readLimited(f.Decisions)
	if err == nil {
		security.Decisions, err = f.parseDecisions(content)
	}
	if err != nil {
		return security, fmt.Errorf("%s: %w", f.Decisions, err)
	}
	return security, nil
}

func (f *Fleet) parseDecisions(content []byte) (decisions []report.Decision, _ error) {
	var entries []decisionEntry
	list, err := decodeDocument(content, &entries)
	if err != nil {
		return nil, err
	}
	bySubject := map[string][]int{}
	for i, entry := range entries {
		node := item(list, i)
		d, err := f.decisionOf(entry, node)
		if err != nil {
			return nil, err
		}
		for _, earlier := range bySubject[d.Subject()] {
			if shared := sharedRepository(decisions[earlier].Repositories, d.Repositories); shared != "" {
				return nil, atLine(node, fmt.Errorf("line %d already decides on %s for %s; keep one of the two",
					item(list, earlier).Line, d.Advisory+d.Finding, shared))
			}
		}
		d.Place = fmt.Sprintf("%s, line %d", filepath.Base(f.Decisions), node.Line)
		decisions, bySubject[d.Subject()] = append(decisions, d), append(bySubject[d.Subject()], i)
	}
	return decisions, nil
}

// sharedRepository takes an empty list for all.
func sharedRepository(a, b []string) string {
	if len(a) == 0 || len(b) == 0 {
		return append(slices.Concat(a, b), "all repositories")[0]
	}
	for _, name := range a {
		if slices.ContainsFunc(b, func(other string) bool { return strings.EqualFold(name, other) }) {
			return name
		}
	}
	return ""
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z][\w.:-]*$`)
	// Word processors put these where a hyphen was typed.
	dashes = strings.NewReplacer("\u2010", "-", "\u2011", "-", "\u2012", "-", "\u2013", "-", "\u2212", "-")
)

func (f *Fleet) decisionOf(entry decisionEntry, node *yaml.Node) (report.Decision, error) {
	typed := func(text string) string { return dashes.Replace(strings.TrimSpace(text)) }
	d := report.Decision{
		Advisory: typed(entry.Advisory), Finding: typed(entry.Finding), Reason: strings.TrimSpace(entry.Reason), By: strings.TrimSpace(entry.By),
		Status: strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(typed(entry.Status))),
	}
	var unknown, undated error
	d.Repositories, unknown = f.repositoriesNamed(entry.Repositories)
	d.Until, undated = parseDay(typed(entry.Until))
	return d, cmp.Or(
		failIf((d.Advisory == "") == (d.Finding == ""), node, "a decision needs exactly one of advisory and finding"),
		failIf(!identifier.MatchString(d.Advisory+d.Finding), node, "%q is not one id, such as CVE-2024-33663; each id needs an entry of its own", d.Advisory+d.Finding),
		atLine(child(node, "repositories"), unknown),
		failIf(d.Status == "", node, "this decision has no status; choose one of %s, %s, %s", runs.RiskAccepted, runs.NotAffected, runs.FalsePositive),
		checkChoice(node, "status", d.Status, runs.RiskAccepted, runs.NotAffected, runs.FalsePositive),
		failIf(d.Reason == "", child(node, "reason"), "this decision has no reason; say why, for whoever reads it next"),
		failIf(d.By == "", child(node, "by"), "this decision does not say who made it; add by"),
		atLine(child(node, "until"), undated),
	)
}

// repositoriesNamed gives today's names, or none for all. A fleet that discovers repositories may come to have any name.
func (f *Fleet) repositoriesNamed(written []string) (names []string, _ error) {
	if len(written) == 0 {
		return nil, fmt.Errorf("this decision names no repositories; list some, or write `repositories: %s`", everyRepository)
	}
	var known []string
	for _, r := range f.Repositories {
		known = append(known, r.Name)
	}
	for _, name := range written {
		i := slices.IndexFunc(f.Repositories, func(r Repository) bool {
			return slices.ContainsFunc(r.names(), func(own string) bool { return strings.EqualFold(own, name) })
		})
		switch {
		case i >= 0:
			names = append(names, known[i])
		case strings.EqualFold(name, everyRepository) || name == "*":
			return nil, nil
		case len(f.Discover) == 0:
			return nil, fmt.Errorf("the fleet has no repository %q; did you mean %q?", name, nearest(name, known))
		default:
			names = append(names, name)
		}
	}
	return names, nil
}

var dayOrMonthFirst = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})$`)

// parseDay takes only the forms that nobody could read as another day. A time of day is dropped.
func parseDay(text string) (time.Time, error) {
	const advice = "write the last day on which it holds as year-month-day, such as 2027-03-31"
	for _, layout := range []string{"2006-1-2", "2006/1/2", time.RFC3339, time.DateTime, "2 January 2006", "2 Jan 2006", "January 2, 2006", "Jan 2, 2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), nil
		}
	}
	switch {
	case text == "":
		return time.Time{}, fmt.Errorf("this decision has no until; %s", advice)
	case dayOrMonthFirst.MatchString(text):
		return time.Time{}, fmt.Errorf("the date %q is ambiguous, since some write the day first and some the month; %s", text, advice)
	}
	return time.Time{}, fmt.Errorf("%q is not a date; %s", text, advice)
}

// Deadlines say how long an advisory of each severity may stay open.
type Deadlines struct {
	Critical *Duration `yaml:"critical,omitempty"`
	High     *Duration `yaml:"high,omitempty"`
	Medium   *Duration `yaml:"medium,omitempty"`
	Low      *Duration `yaml:"low,omitempty"`
	Unrated  *Duration `yaml:"unrated,omitempty"`
}

func (d Deadlines) bySeverity() map[runs.Severity]time.Duration {
	given := map[runs.Severity]time.Duration{}
	for severity, allowed := range map[runs.Severity]*Duration{
		runs.Critical: d.Critical, runs.High: d.High, runs.Medium: d.Medium, runs.Low: d.Low, runs.Unrated: d.Unrated,
	} {
		if allowed != nil {
			given[severity] = time.Duration(*allowed)
		}
	}
	return given
}
