package printer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// An errorCheck is one way to tell an error. A table has a column for each that its rows use.
type errorCheck int

const (
	byText errorCheck = iota // for an error that has nothing else
	byType
	bySentinel
)

var errorColumnTypes = [...]string{byText: "string", byType: "interface{}", bySentinel: "error"}

// checkOf returns how to tell an error that the driver has reported, and what to compare it with.
func (t *table) checkOf(err value.Value) (errorCheck, callplan.KnownError) {
	i := slices.IndexFunc(t.plan.Errors, func(e callplan.KnownError) bool { return len(err.Items) == 1 && e.Key() == string(err.Items[0].Text) })
	switch {
	case i < 0:
		return byText, callplan.KnownError{}
	case t.plan.Errors[i].IsType:
		return byType, t.plan.Errors[i]
	}
	return bySentinel, t.plan.Errors[i]
}

func (t *table) noteErrorChecks(rows [][]value.Value) {
	for _, row := range rows {
		if t.rejects(row) {
			check, _ := t.checkOf(row[len(row)-1])
			t.errorChecks = append(t.errorChecks, check)
		}
	}
	t.errorChecks = slices.Compact(slices.Sorted(slices.Values(t.errorChecks)))
}

// errorColumn is plain wantErr for the best way that the table has.
func (t *table) errorColumn(check errorCheck) string {
	if check == slices.Max(t.errorChecks) {
		return "wantErr"
	}
	return [...]string{byText: "wantErrText", byType: "wantErrType"}[check]
}

// target is the second argument of errors.Is or errors.As.
func (im *imports) target(e callplan.KnownError) string {
	name := im.Qualified(e.Package, e.Name)
	if !e.IsType {
		return name
	}
	return "new(" + map[bool]string{true: "*"}[e.IsPointer] + name + ")"
}

func (t *table) errorField(err value.Value) string {
	check, known := t.checkOf(err)
	if check == byText {
		return t.errorColumn(check) + ": " + quote(string(err.Text))
	}
	return t.errorColumn(check) + ": " + t.target(known)
}

func (b *body) checkError() {
	failure := func(verb, want string) string {
		return fmt.Sprintf("t.Fatalf(\"%s() error = %%v, want %s\", err%s)", b.plan.Name, verb, strings.TrimSuffix(", "+want, ", "))
	}
	var branches []string
	last := "if err != nil {\n" + failure("none", "") + "\n}"
	for _, check := range b.errorChecks {
		switch want := "tt." + b.errorColumn(check); check {
		case byText:
			branches = append(branches, fmt.Sprintf("if %[1]s != \"\" {\nif err == nil || err.Error() != %[1]s {\n%s\n}\n}", want, failure("%q", want)))
		case byType:
			branches = append(branches, fmt.Sprintf("if %[1]s != nil {\nif !%s.As(err, %[1]s) {\n%[3]s\n}\n}", want, b.name("errors", "errors"), failure("a %T", want)))
		case bySentinel:
			last = fmt.Sprintf("if !%s.Is(err, %s) {\n%s\n}", b.name("errors", "errors"), want, failure("%v", want))
		}
	}
	b.line("%s", strings.Join(append(branches, last), " else "))
}

// tellError has the driver report an error as the first of the known ones that it matches.
func (b *body) tellError(result string) {
	b.line("switch %s = err; {", result)
	for _, e := range b.plan.Errors {
		b.line("case err != nil && %s.%s(err, %s):\n%s = %s.Known(err, %q)",
			b.name("errors", "errors"), map[bool]string{true: "As", false: "Is"}[e.IsType], b.target(e), result, b.driver, e.Key())
	}
	b.line("}")
}
