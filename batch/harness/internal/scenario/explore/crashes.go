package explore

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// findCrashes keeps the shortest request for each kind of fault in a route, if it fails again by itself in a service that
// has none of the made-up rows.
func (e *explorer) findCrashes() {
	const mostShortened = 4
	var suspects []*tried
	for _, r := range e.inFocus() {
		var alone []*call
		for _, t := range atMost(mostShortened, those(r.tried, func(t *tried) bool { return e.blames(t) && len(t.after) > 0 })) {
			alone = append(alone, t.vary("", func(v *call) { v.after = nil }))
		}
		e.probe(alone)
		faults := those(r.tried, e.blames)
		slices.SortStableFunc(faults, func(a, b *tried) int {
			return cmp.Or(weight(a)-weight(b), strings.Compare(textOf(a.step()), textOf(b.step())))
		})
		kinds := map[string]bool{}
		for _, t := range faults {
			if crash := crashOf(t); !kinds[crash.Kind+crash.At] {
				suspects, kinds[crash.Kind+crash.At] = append(suspects, t), true
			}
		}
	}
	var plays []scenario.Play
	for _, t := range suspects {
		plays = append(plays, scenario.Play{Script: e.withoutRows(t).Script(e.scenarioOf(stepsOf(append(e.setUp(t.call), t.call)...)))})
	}
	for i, played := range e.play(plays) {
		if last := len(plays[i].Script.Steps) - 1; len(played.Replies) > last {
			again := &tried{call: suspects[i].call, reply: played.Replies[last]}
			if crash := crashOf(again); e.blames(again) && crash.Kind == crashOf(suspects[i]).Kind {
				crash.Reproducer = e.reproducer(again.call)
				e.result.Crashes = append(e.result.Crashes, crash)
			}
		}
	}
}

// withoutRows keeps the users' rows. It keeps the others too for a request that differs only in its body or its keys from
// one that has succeeded with them.
func (e *explorer) withoutRows(t *tried) scenario.Launch {
	launch := e.launch
	if launch.Rows = nil; !t.route.succeeds() || !slices.Equal(t.params, t.route.plain.params) || t.as != t.route.plain.as {
		launch.Objects = those(launch.Objects, func(row scenario.Step) bool { return e.model(row.Path).Account })
	}
	return launch
}

var (
	unsetSetting  = regexp.MustCompile(`(?i)is required|not set|must be set|missing|not initiali[sz]ed`)
	endsOnPurpose = regexp.MustCompile(`(?i)/(panic|crash|exit|quit\w*|shutdown|kill|die)$`)
	nothingThere  = regexp.MustCompile(`nil|NoneType|DoesNotExist|NoResultFound|AssertionError`)
)

func weight(t *tried) int {
	return 1000*(len(t.after)+len(t.as)) + 100*strings.Count(t.note, "with") + len(textOf(t.step()))
}

// blames is false wherever the way in which the service was started could be the cause. A route that has never succeeded
// may lack something, so only a panic counts there that says more than "nil", and names no setting.
func (e *explorer) blames(t *tried) bool {
	if !isFault(t.step(), t.reply) || lacked(t.reply) || t.byLuck() && t.reply.Panic == "" ||
		t.status() == 0 && t.reply.Panic == "" && !t.reply.Ended {
		return false
	}
	said := cmp.Or(t.reply.Panic, t.reply.Log)
	unset := unsetSetting.MatchString(said) || slices.ContainsFunc(e.app.Settings, func(s scenario.Setting) bool {
		return strings.Contains(said, s.Name)
	})
	return t.route.succeeds() || !unset && (t.reply.Panic != "" && !nothingThere.MatchString(t.reply.Panic) ||
		t.reply.Panic == "" && t.reply.Ended && len(t.route.params) == 0)
}

func crashOf(t *tried) runs.Crash {
	crash := runs.Crash{
		Symbol: t.route.Symbol, Route: true, Shape: cmp.Or(t.note, "a plain request"),
		Kind: runs.CrashPanic, Message: t.reply.Panic, At: t.reply.PanicAt,
	}
	switch {
	case t.reply.Ended:
		crash.Kind, crash.Message = runs.CrashExit, cmp.Or(crash.Message, "the service ends")
		if endsOnPurpose.MatchString(t.route.Path) {
			crash.Unfair = "Its path says that it is there to end the service."
		}
	case t.route.Template != "" && crash.Message != "": // the framework would have caught it
		crash.Kind = runs.CrashStatus
	case crash.Message == "":
		crash.Kind, crash.Message = runs.CrashStatus, fmt.Sprint(t.reply.Status, " ", http.StatusText(t.reply.Status))
	}
	return crash
}

// reproducer writes a call, and what must precede it, as commands for a shell.
func (e *explorer) reproducer(c *call) string {
	return e.commands(e.scenarioOf(stepsOf(append(e.setUp(c), c)...)))
}

func (e *explorer) commands(s scenario.Scenario) string {
	steps := e.launch.Script(s).Steps
	var lines []string
	for _, row := range e.launch.Objects {
		if e.isNamedIn(row, textOf(steps...)) {
			lines = append(lines, "# a row of "+row.Path+": "+row.Body)
		}
	}
	if e.app.InProcess != nil && e.app.InProcess.CSRF && strings.Contains(textOf(steps...), formType) {
		lines = append(lines, "# each form needs its CSRF token too")
	}
	for _, step := range steps {
		line := e.command(step)
		for _, keep := range withoutUnusedKeeps(step, textOf(steps...)).Keeps {
			line += fmt.Sprintf("  # gives {{%s}}", keep.Name)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (e *explorer) command(step scenario.Step) string {
	words, target := []string{"curl"}, []string{quoted("http://localhost:" + e.usualPort(scenario.Port) + step.Path)}
	switch step.Method {
	case scenario.Mint:
		return strings.TrimSpace("# " + step.Path + " " + step.Body)
	case scenario.GRPC:
		words, target = []string{"grpcurl", "-plaintext"}, []string{"localhost:" + e.usualPort(scenario.GRPCPort), quoted(step.Path[1:])}
	case http.MethodHead:
		words = append(words, "--head")
	case http.MethodGet:
	default:
		words = append(words, "-X", quoted(step.Method))
	}
	if step.Method != scenario.GRPC && strings.IndexAny(step.Body, "{[") == 0 && !strings.Contains(textOf(step), "Content-Type: ") {
		words = append(words, "-H", quoted("Content-Type: application/json"))
	}
	for _, header := range step.Headers {
		words = append(words, "-H", quoted(header))
	}
	if step.Body != "" {
		words = append(words, map[bool]string{true: "-d", false: "--data-raw"}[step.Method == scenario.GRPC], quoted(step.Body))
	}
	return strings.Join(append(words, target...), " ")
}

// quoted keeps a text one word of a shell's, whatever is in it.
func quoted(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if strings.ContainsFunc(text, unicode.IsControl) { // a command stays on one line
		return "$'" + strings.NewReplacer(`\"`, `"`, "'", `\'`).Replace(strings.TrimSuffix(strconv.Quote(text)[1:], `"`)) + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
