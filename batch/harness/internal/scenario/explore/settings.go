package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

var (
	// A test must not try settings that lead to other places, that use up the machine, or that do more than serve.
	unsafeSetting = regexp.MustCompile(`(^|_)(host|addr\w*|port|ur[il]s?|endpoint|server$|proxy|cert|tls|ssl|path|dir|file|` +
		`config|dsn|db|database|redis|otel|stress|random|delete|reset|drop|purge|flush|install|daemon|exec|command|home)($|_)`)
	prefixSetting = regexp.MustCompile(`prefix$|base_path$`)
	usageWord     = regexp.MustCompile(`\w+`)
)

const mostSettings, stepsForASetting = 120, 8

// settingDrafts starts the service with one more setting each, and keeps the requests that then go otherwise.
func (e *explorer) settingDrafts() (drafts []*draft) {
	var calls []*call
	for _, r := range those(e.routes, func(r *route) bool { return r.succeeds() && r.HandlerFile != "" }) {
		if t := r.plain; t.harmless() && t.pinnable() && t.reply.Millis < quickMillis && t.as == "" && len(e.setUp(t.call)) == 0 {
			calls = append(calls, t.call)
		}
	}
	if len(calls) == 0 || e.past(varyingShare) {
		return nil
	}
	usual := scenario.Scenario{Steps: stepsOf(calls...)}
	before := e.playAll([]scenario.Scenario{usual, usual})
	var scenarios []scenario.Scenario
	for _, setting := range atMost(mostSettings, e.otherSettings(before[0].Start.Hits)) {
		s := scenario.Scenario{Settings: []string{setting}, Steps: stepsOf(calls...)}
		for i := 0; strings.HasSuffix(setting, "=/example") && i < len(s.Steps); i++ {
			if s.Steps[i].Method != scenario.GRPC {
				s.Steps[i].Path = "/example" + s.Steps[i].Path
			}
		}
		scenarios = append(scenarios, s)
	}
	for i, played := range e.playAll(scenarios) {
		d := &draft{name: scenarios[i].Settings[0], settings: scenarios[i].Settings}
		_, value, _ := strings.Cut(d.name, "=")
		if played.Start.Ended && !lacked(played.Start) {
			d.steps = []*planned{{Step: scenario.Step{Method: scenario.Exit}}}
		}
		for j, reply := range played.Replies {
			if len(before[0].Replies) <= j || len(before[1].Replies) <= j || len(d.steps) == stepsForASetting {
				break
			}
			was := before[0].Replies[j]
			differs := !slices.Equal(reply.Hits, was.Hits) && j > 0 || scenarios[i].Steps[j].Path != usual.Steps[j].Path ||
				!slices.Equal(checksOf([]scenario.Reply{reply, before[1].Replies[j]}), checksOf([]scenario.Reply{was, before[1].Replies[j]})) ||
				reply.Status != was.Status
			if differs || j == len(calls)-1 && len(d.steps) == 0 && !slices.Equal(played.Start.Hits, before[0].Start.Hits) {
				d.steps = append(d.steps, &planned{Step: scenarios[i].Steps[j], optional: true, echoes: value})
			}
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// otherSettings has a few values for each setting, among them the words of its help that the code compares with.
func (e *explorer) otherSettings(atStart []int) []string {
	var compared []string
	for _, number := range atStart {
		if clue := e.app.Clues[number]; clue != nil {
			compared = append(compared, clue.Texts...)
		}
	}
	var lists [][]string
	for _, s := range e.app.Settings {
		values := map[scenario.Kind][]string{
			scenario.Boolean: {"true", "false"}, scenario.Integer: {"7", "0", "-1"}, scenario.Decimal: {"7"},
			scenario.Duration: {"7s"}, scenario.String: {"example"},
		}[s.Kind]
		switch name := scenario.Words(s.Name); {
		case slices.ContainsFunc(e.launch.Settings, func(set string) bool { return strings.HasPrefix(set, s.Name+"=") }):
			continue
		case prefixSetting.MatchString(name):
			values = []string{"/example", "example", "/example/"}
		case unsafeSetting.MatchString(name):
			continue
		case s.Kind == scenario.String && !strings.HasPrefix(s.Name, "-"): // a variable does not say its type
			values = append(values, "7", "true", "7s")
		}
		values = append(values, those(usageWord.FindAllString(s.Usage, -1), func(word string) bool {
			return s.Kind == scenario.String && slices.Contains(compared, word)
		})...)
		var list []string
		for _, value := range those(distinct(values), func(value string) bool { return value != s.Default }) {
			list = append(list, s.Name+"="+value)
		}
		lists = append(lists, list)
	}
	return byTurns(lists)
}
