package triage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// reaches are the places that a crash's input can come from, the most exposed first.
var reaches = []string{runs.ReachRoute, runs.ReachCommandLine, runs.ReachFile, runs.ReachPublic, ""}

func rankOf(c runs.Crash) int {
	switch {
	case c.Route && c.Kind == runs.CrashPanic:
		return 0
	case c.Route:
		return 1
	}
	return 2 + slices.Index(reaches, c.Reach)
}

// A message says these of one input, and not of the cause.
var numbers, particulars = regexp.MustCompile(`\d+`), regexp.MustCompile(`\d+|'[^']*'|"[^"]*"`)

// sameCause is true of crashes on one line, and of those with one reason in one function, or in a route and behind it.
func sameCause(a, b runs.Crash) bool {
	alike := func(but *regexp.Regexp) bool {
		return but.ReplaceAllString(a.Message, "") == but.ReplaceAllString(b.Message, "")
	}
	behindRoute := a.Route && b.Reach == runs.ReachRoute && a.Message == b.Message
	return a.At != "" && a.At == b.At && (alike(particulars) || a.Route != b.Route) || behindRoute ||
		a.Symbol == b.Symbol && a.Kind == b.Kind && alike(numbers)
}

// defects has one finding for each cause of crashes that a caller can meet.
func defects(p *runs.Package) (found []runs.Finding) {
	crashes := slices.DeleteFunc(slices.Clone(p.Manifest.Crashes), func(c runs.Crash) bool { return c.Documented || c.Unfair != "" })
	slices.SortStableFunc(crashes, func(a, b runs.Crash) int { return rankOf(a) - rankOf(b) })
	var groups [][]runs.Crash
	for _, crash := range crashes {
		if i := slices.IndexFunc(groups, func(group []runs.Crash) bool { return sameCause(group[0], crash) }); i < 0 {
			groups = append(groups, []runs.Crash{crash})
		} else if !slices.ContainsFunc(groups[i], func(told runs.Crash) bool { return told.Symbol == crash.Symbol }) {
			groups[i] = append(groups[i], crash)
		}
	}
	for _, group := range groups {
		crash := group[0]
		summary := crash.Symbol + " " + whatItDoes(crash) + "." + origins[crash.Reach]
		f := finding(runs.ClassDefect, crash.Symbol, confidenceIn(crash), toTeam, p.Path(runs.ManifestFile), summary)
		f.File, f.Line = splitPlace(crash.At)
		for _, c := range group {
			f.Reproducers = append(f.Reproducers, c.Reproducer)
		}
		found = append(found, f)
	}
	return append(found, unguardedRoutes(p)...)
}

var origins = map[string]string{
	runs.ReachRoute:       " Its arguments can come from a request, though none was seen to cause this.",
	runs.ReachCommandLine: " Its arguments can come from the command line.",
	runs.ReachFile:        " Its arguments can come from a file.",
	runs.ReachPublic:      " Callers of the library can cause this, and its documentation does not warn them.",
}

func confidenceIn(c runs.Crash) float64 {
	switch {
	case c.Kind == runs.CrashExit && c.At == "": // it may be meant
		return 0.5
	case c.Route && c.Kind != runs.CrashStatus:
		return 0.9
	case c.Reach == runs.ReachRoute: // the route may check the input first
		return 0.6
	}
	return 0.8
}

// whatItDoes keeps all that may quote the input behind a colon, where a site can cut it off.
func whatItDoes(c runs.Crash) string {
	at := ""
	if c.At != "" {
		at = " at " + c.At
	}
	switch {
	case c.Kind == runs.CrashHang:
		return "was still running after millions of steps" + at
	case c.Kind == runs.CrashExit && at == "":
		return "ends the service"
	case c.Kind == runs.CrashExit:
		return "ends the service" + at + ": " + c.Message
	case c.Kind == runs.CrashStatus && at == "":
		return "answers with a server error: " + c.Message
	case c.Kind == runs.CrashStatus:
		name, said, _ := strings.Cut(c.Message, ": ")
		return "raises " + name + at + ", and answers with a server error: " + cmp.Or(said, "500")
	case c.Raised:
		return "raises " + c.Message
	}
	return "panics" + at + ": " + c.Message
}

func unguardedRoutes(p *runs.Package) (found []runs.Finding) {
	for _, seen := range p.Manifest.Routes {
		if seen.Unguarded != "" {
			f := finding(runs.ClassDefect, seen.Symbol, 0.6, toSecurity, p.Path(runs.ManifestFile),
				seen.Symbol+" lets one user change what another has made, though other routes refuse that.")
			f.Reproducers = []string{seen.Unguarded}
			found = append(found, f)
		}
	}
	return found
}
