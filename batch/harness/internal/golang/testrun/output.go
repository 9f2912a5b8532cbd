package testrun

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
	"github.com/fleetproof/fleetproof/runs"
)

// An Output is what a test binary printed under -test.v=test2json, which frames the lines of package testing so that
// nothing that a test prints can pass for one. Its tests are top-level ones, by their native names.
type Output struct {
	Text     []byte // without the framing
	Outcomes map[string]runs.Outcome
	Said     map[string][]byte // with what subtests said
	// Began has the tests, benchmarks and subtests of the first level that began, with their outcomes or none.
	Began    map[string]runs.Outcome
	UnderWay []string // they had begun, and neither ended nor paused, when the output stopped
	Failed   []string // in order, also those whose only failure so far is a subtest's
	Started  bool     // start-up was over
	Ended    bool
	speaker  string
}

var (
	outcomeWords = map[string]runs.Outcome{"PASS:": runs.Pass, "FAIL:": runs.Fail, "SKIP:": runs.Skipped}
	// Since Go 1.25 these enclose a test's errors.
	errorMarks = strings.NewReplacer("\x0e", "", "\x0f", "")
)

// Read takes the output of one process.
func Read(output []byte) *Output {
	o := &Output{Outcomes: map[string]runs.Outcome{}, Began: map[string]runs.Outcome{}, Said: map[string][]byte{}}
	for line := range strings.Lines(errorMarks.Replace(string(output))) {
		// A test's own output may end without a line break.
		own, framed, isFramed := strings.Cut(line, string(plan.Frame))
		if isFramed && own != "" {
			own += "\n"
		}
		o.say(own)
		if isFramed && o.readFrame(strings.TrimSpace(framed)) {
			o.say(framed)
		}
	}
	return o
}

func (o *Output) say(text string) {
	o.Text, o.Said[o.speaker] = append(o.Text, text...), append(o.Said[o.speaker], text...)
}

// readFrame reports whether the line is one that `go test -v` would show.
func (o *Output) readFrame(line string) (shown bool) {
	words := append(strings.Fields(line), "", "", "")
	kind, name := words[1], words[2]
	test, subtest, _ := strings.Cut(name, "/")
	switch {
	case line == hooks.StartedMarker:
		o.Started = true
		return false
	case line == "PASS" || line == "FAIL":
		o.Ended, o.speaker = true, ""
	case words[0] == "===":
		o.Started = true
		if test != "" { // a panic is printed after a line that names nobody
			o.speaker = test
		}
		if subtest == "" && (kind == "RUN" || kind == "CONT" || kind == "PAUSE") {
			o.setUnderWay(test, kind != "PAUSE")
		}
		if kind == "RUN" && !strings.Contains(subtest, "/") {
			o.Began[name] = ""
		}
		return kind != "NAME" || test != ""
	case words[0] == "---" && outcomeWords[kind] != "":
		o.speaker = test
		o.end(test, subtest, outcomeWords[kind])
	}
	return true
}

func (o *Output) end(test, subtest string, outcome runs.Outcome) {
	if outcome == runs.Fail && !slices.Contains(o.Failed, test) {
		o.Failed = append(o.Failed, test)
	}
	if !strings.Contains(subtest, "/") {
		o.Began[path.Join(test, subtest)] = outcome
	}
	if subtest != "" {
		return
	}
	o.setUnderWay(test, false)
	// A package and its external tests may each have a test of one name.
	if before := o.Outcomes[test]; before != runs.Fail && (before == "" || outcome != runs.Skipped) {
		o.Outcomes[test] = outcome
	}
}

func (o *Output) setUnderWay(test string, underWay bool) {
	o.UnderWay = slices.DeleteFunc(o.UnderWay, func(other string) bool { return other == test })
	if underWay {
		o.UnderWay = append(o.UnderWay, test)
	}
}

// Crashed returns the tests that may have taken the process down. None is to blame if package testing named one itself.
func (o *Output) Crashed() []string {
	_, said, _ := bytes.Cut(o.Said[o.speaker], []byte("--- FAIL: "+o.speaker+" "))
	if bytes.Contains(said, []byte("\npanic: ")) {
		return nil
	}
	return o.UnderWay
}
