package printer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A Placement says where a file of tests lies, and what runs it.
type Placement struct {
	Root     string // if set, it leads from the file's folder to the modules of a project that nothing installs
	Unittest bool   // the file must not need pytest
	Helper   string // the module of a service's helper, as the file imports it
	// Variables are set before the project is imported. Every file sets them, since any may be the first to import it.
	Variables []string
	Style
}

// A ScenarioClass is the tests of one route or function.
type ScenarioClass struct {
	Name      string
	Scenarios []scenario.Scenario
}

var serviceClasses = map[string]string{plan.Flask: "FlaskService", plan.ASGI: "AsgiService", plan.Django: "DjangoService"}

func newServiceImports() *imports {
	im := newImports()
	for _, name := range strings.Fields("SET like day Database start_service ServiceTestCase TestCase") {
		im.taken[name] = true
	}
	return im
}

const addingRows = "with service.adding_rows():"

// starter defines start_service.
func starter(im *imports, service plan.Service, launch scenario.Launch) string {
	s := newStepper(im, service)
	app := atom("None")
	if service.Framework != plan.Django {
		app = atom(im.name(service.App.Module, service.App.Path))
	}
	if service.Factory {
		app.text, app.closing = app.text+"(", ")"
	}
	for _, argument := range service.Arguments {
		literal, _ := parse(argument.Literal)
		written := s.data(literal, false)
		if argument.Name.Path != "" {
			written = atom(im.name(argument.Name.Module, argument.Name.Path))
		}
		if argument.Keyword != "" {
			written = named(argument.Keyword, written)
		}
		app.items = append(app.items, written)
	}
	packages := expression{text: "[", closing: "]"}
	for _, name := range service.Packages {
		packages.items = append(packages.items, atom(quote(name)))
	}
	made := expression{"with " + im.helper(serviceClasses[service.Framework]) + "(", []expression{app.after("lambda: "), packages}, ")"}
	if service.SQLAlchemy || service.Framework == plan.Django {
		made.items = append(made.items, atom(im.helper("Database")+map[bool]string{true: "(make_tables=False)", false: "()"}[service.OwnTables]))
	}
	text := "\n\n@" + im.module("contextlib") + ".contextmanager\ndef start_service():\n" + made.lines(im.width, "    ", " as service:")
	if len(launch.Objects) > 0 {
		text += "        " + addingRows + "\n"
	}
	for _, row := range launch.Objects {
		text += s.statement(row).lines(im.width, "            ", "")
	}
	return text + "        yield service\n"
}

// heading has the imports, and between them what must precede those of the project.
func heading(im *imports, variables []string, at Placement, runner string) string {
	var early, comment string
	for _, setting := range variables {
		name, value, _ := strings.Cut(setting, "=")
		early += expression{im.module("os") + ".environ.setdefault(", []expression{atom(quote(name)), atom(quote(value))}, ")"}.lines(im.width, "", "")
	}
	if at.Root != "" {
		early += strings.TrimSuffix(fmt.Sprintf(addToPath, im.module("sys"), im.module("pathlib"), quote(at.Root)), "\n")
	}
	if early != "" {
		early, comment = early+"\n", "  # noqa: E402"
	}
	var helped []expression
	for _, name := range slices.Sorted(maps.Keys(im.helped)) {
		helped = append(helped, atom(name))
	}
	text := strings.TrimPrefix(im.standard()+"\n", "\n") + runner + early + im.own(comment)
	if len(helped) > 0 {
		text += "\n" + im.importFrom(at.Helper, helped, comment)
	}
	return text
}

// A Script is a scenario as serving/play.py reads it.
type Script struct {
	Source string            `json:"source"`
	Steps  []ScriptStep      `json:"steps"`
	Values map[string]string `json:"values"`
}

// A ScriptStep has the statements of a test's step, and an expression for each of its checks.
type ScriptStep struct {
	Method string   `json:"method"`
	Code   string   `json:"code"`
	Checks []string `json:"checks"`
	Keeps  []string `json:"keeps"`
}

// HelperModule is the name under which a sandbox has the helper.
const HelperModule = "service_fleetproof"

// Played writes a script for the search.
func Played(service plan.Service, script scenario.Script) Script {
	im := newServiceImports()
	start, s := starter(im, service, script.Launch), newStepper(im, service)
	var steps []ScriptStep
	for _, step := range script.Steps {
		step.As = "" // it has the headers
		written := ScriptStep{Method: step.Method, Code: s.statement(step).String()}
		if step.Method == scenario.Row {
			written.Code = addingRows + " " + written.Code
		}
		for _, check := range step.Checks {
			written.Checks = append(written.Checks, s.check(step, check).expression().String())
		}
		written.Keeps = s.keeps(step)
		steps = append(steps, written)
	}
	return Script{heading(im, script.Launch.Settings, Placement{Helper: HelperModule}, "") + start, steps, s.variables}
}

const (
	serviceFixture = "\n\n@pytest.fixture\ndef service():\n    with start_service() as started:\n        yield started\n"
	serviceSetUp   = "\n\nclass ServiceTestCase(%s):\n%s    def setUp(self):\n        stack = contextlib.ExitStack()\n" +
		"        self.addCleanup(stack.close)\n        self.service = stack.enter_context(start_service())\n"
)

// ServiceFile returns the tests of a service. Django's are its own kind of test case under any runner.
func ServiceFile(service plan.Service, launch scenario.Launch, classes []ScenarioClass, at Placement) []byte {
	im := newServiceImports()
	im.width = cmp.Or(at.Width, usualWidth)
	w := &serviceWriter{imports: im, service: service, launch: launch, unittest: at.Unittest || service.Framework == plan.Django}
	w.WriteString(starter(im, service, launch))
	runner, base := "", "(ServiceTestCase)"
	switch {
	case service.Framework == plan.Django:
		runner = "from django.test import TestCase\n\n"
		fmt.Fprintf(w, serviceSetUp, "TestCase", "    databases = \"__all__\"\n\n")
	case at.Unittest:
		fmt.Fprintf(w, serviceSetUp, im.module("unittest")+".TestCase", "")
	default:
		runner, base = "import pytest\n\n", ""
		w.WriteString(serviceFixture)
	}
	for _, caller := range launch.Callers {
		if slices.ContainsFunc(classes, func(class ScenarioClass) bool {
			return slices.ContainsFunc(class.Scenarios, func(s scenario.Scenario) bool { return slices.Contains(s.Callers, caller.Name) })
		}) {
			w.login(caller)
		}
	}
	for _, class := range classes {
		fmt.Fprintf(w, "\n\nclass %s%s:", class.Name, base)
		taken := map[string]bool{}
		for _, s := range class.Scenarios {
			name := "test_" + cmp.Or(snakeCase(spelt.Replace(s.Name)), "plain")
			for stem, n := name, 2; taken[name]; n++ {
				name = fmt.Sprint(stem, "_", n)
			}
			taken[name] = true
			w.test(name, s)
		}
	}
	return at.quoted(header + heading(im, launch.Settings, at, runner) + w.String())
}

// spelt keeps apart the values that would give one name without their signs.
var spelt = strings.NewReplacer(" - ", " ", " -'", "", " -", " minus ", "[]", "empty", `" "`, "blank")

type serviceWriter struct {
	*imports
	service  plan.Service
	launch   scenario.Launch
	unittest bool
	strings.Builder
}

// givenBy returns what a login gives beside its headers.
func (s stepper) givenBy(caller scenario.Caller) (variables []string) {
	for _, step := range caller.Steps {
		for _, keep := range step.Keeps {
			if !strings.HasSuffix(keep.Name, "Token") {
				variables = append(variables, s.keep(keep.Name))
			}
		}
	}
	return variables
}

func (w *serviceWriter) login(caller scenario.Caller) {
	s := newStepper(w.imports, w.service)
	fmt.Fprintf(w, "\n\ndef log_in_%s(service):\n", caller.Name)
	for _, step := range caller.Steps {
		w.step(s, step, "    ", false)
	}
	headers := expression{text: "return {", closing: "}"}
	for _, header := range caller.Headers() {
		headers.items = append(headers.items, s.header(header))
	}
	w.WriteString(headers.lines(w.width, "    ", strings.Join(append([]string{""}, s.givenBy(caller)...), ", ")))
}

func (w *serviceWriter) test(name string, one scenario.Scenario) {
	const indent = "        "
	s := newStepper(w.imports, w.service)
	if w.unittest {
		fmt.Fprintf(w, "\n    def %s(self):\n%sservice = self.service\n", name, indent)
	} else {
		fmt.Fprintf(w, "\n    def %s(self, service):\n", name)
	}
	for _, caller := range w.launch.Callers {
		given := append([]string{caller.Name}, s.givenBy(caller)...)
		acts := slices.ContainsFunc(one.Steps, func(step scenario.Step) bool { return step.As == caller.Name })
		if slices.Contains(one.Callers, caller.Name) {
			target := map[bool]string{true: strings.Join(given, ", ") + " = "}[acts || len(given) > 1]
			fmt.Fprintf(w, "%s%slog_in_%s(service)\n", indent, target, caller.Name)
		}
	}
	for i, step := range one.Steps {
		if i > 0 {
			w.WriteString("\n")
		}
		if step.Note != "" && !strings.HasSuffix(one.Name, step.Note) {
			note := naming.InComment(step.Note)
			fmt.Fprintf(w, "%s# %s%s.\n", indent, strings.ToUpper(note[:1]), note[1:])
		}
		w.step(s, step, indent, w.unittest)
	}
}

func (w *serviceWriter) step(s stepper, step scenario.Step, indent string, ofTestCase bool) {
	w.WriteString(s.statement(step).lines(w.width, indent, ""))
	for _, check := range step.Checks {
		c := s.check(step, check)
		statement := c.expression().after("assert ")
		if ofTestCase {
			statement = expression{map[bool]string{true: "self.assertIn(", false: "self.assertEqual("}[c.within], []expression{c.left, c.right}, ")"}
		}
		w.WriteString(statement.lines(w.width, indent, ""))
	}
	for _, keep := range s.keeps(step) {
		w.WriteString(indent + keep + "\n")
	}
}
