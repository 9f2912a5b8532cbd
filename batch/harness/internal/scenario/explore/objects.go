package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// madeUpUUID lacks its last three digits.
const madeUpUUID = "00000000-0000-4000-8000-000000000"

var (
	adminField = regexp.MustCompile(`^(is_)?(superuser|staff|admin)$`)
	roleField  = regexp.MustCompile(`^(user_)?(role|type|level)$`)
	adminRole  = regexp.MustCompile(`(?i)admin|super`)
)

// discoverWithObjects makes the users rows of the application's own model, which is quicker than signing up and gives
// an administrator. If none of them can log in, the rows are other people's.
func (e *explorer) discoverWithObjects(launch scenario.Launch) {
	e.explore(e.seedObjects(launch, false))
	e.dropRowsThatLeadOutside()
	if asRows := e.world; len(e.launch.Callers) == 0 && len(e.guarded()) > 0 && e.signsUp() && e.accounts {
		reached := e.reached()
		if e.explore(e.seedObjects(launch, true)); e.reached() <= reached {
			e.world = asRows
		}
	}
}

// dropRowsThatLeadOutside leaves out a model whose rows make routes reach for a server, as a job's row may for its queue.
func (e *explorer) dropRowsThatLeadOutside() {
	var hindered []scenario.Scenario
	for _, r := range those(e.routes, func(r *route) bool { return r.plain != nil && (!r.succeeds() || r.plain.reply.Outside) }) {
		for _, t := range atMost(1, those(r.tried, func(t *tried) bool { return t.reply.Outside && t.succeeded() })) {
			hindered = append(hindered, e.scenarioOf(stepsOf(append(e.setUp(t.call), t.call)...)))
		}
	}
	models := e.app.InProcess.Models
	for _, m := range those(models, func(m scenario.Model) bool {
		return !m.Account && !slices.ContainsFunc(models, func(other scenario.Model) bool { return refersTo(other, m.Name) })
	}) {
		launch := e.launch
		launch.Objects = those(launch.Objects, func(row scenario.Step) bool { return row.Path != m.Name })
		var plays []scenario.Play
		for _, s := range hindered {
			plays = append(plays, scenario.Play{Script: launch.Script(s), Reuse: true})
		}
		for i, played := range e.play(plays) {
			if allSucceed(plays[i].Script.Steps, played.Replies) && !slices.ContainsFunc(played.Replies, lacked) {
				launch.Callers = nil
				e.explore(launch, those(e.sources, func(s source) bool { return s.maker == nil && s.noun != singular(m.Name) }))
				return
			}
		}
	}
}

// seedObjects makes up two rows of each model. A third is an administrator, or a row that no other refers to and that can
// therefore be deleted.
func (e *explorer) seedObjects(launch scenario.Launch, othersOwn bool) (scenario.Launch, []source) {
	var waiting []madeUp
	models := atMost(mostTables, e.app.InProcess.Models)
	for _, m := range models {
		referred := slices.ContainsFunc(models, func(other scenario.Model) bool { return refersTo(other, m.Name) })
		users := []string{firstUser, secondUser}
		if m.Account && slices.ContainsFunc(m.Fields, givesRank) || !m.Account && referred {
			users = append(users, adminUser)
		}
		for _, user := range users {
			ed, owner := rowEdition(user, othersOwn)
			if !e.isOwned(m, len(models)) {
				owner = ""
			} else if !m.Account && owner == adminUser {
				owner = firstUser
			}
			waiting = append(waiting, e.object(m, ed, owner))
		}
	}
	return e.addRows(launch, waiting)
}

func refersTo(m scenario.Model, name string) bool {
	return slices.ContainsFunc(m.Fields, func(f *scenario.Shape) bool { return f.Refers == name })
}

func givesRank(f *scenario.Shape) bool {
	return adminField.MatchString(f.Name) || roleField.MatchString(f.Name) && f.Refers == "" && f.Kind == scenario.String
}

func (e *explorer) model(name string) (m scenario.Model) {
	if i := slices.IndexFunc(e.app.InProcess.Models, func(m scenario.Model) bool { return m.Name == name }); i >= 0 {
		return e.app.InProcess.Models[i]
	}
	return m
}

// isOwned reports whether a model's rows are users, or lead to one within some steps.
func (e *explorer) isOwned(m scenario.Model, steps int) bool {
	const most = 3
	return m.Account || steps > 0 && slices.ContainsFunc(m.Fields, func(f *scenario.Shape) bool {
		return f.Refers != "" && e.isOwned(e.model(f.Refers), min(steps, most)-1)
	})
}

func (e *explorer) object(m scenario.Model, ed edition, owner string) madeUp {
	row, referred := madeUp{step: scenario.Step{Method: scenario.Row, Path: m.Name}}, map[string]int{}
	hollow := slices.ContainsFunc(m.Fields, func(f *scenario.Shape) bool { return f.Kind == scenario.Object && !f.Optional })
	var entries []string
	for _, f := range m.Fields {
		value, name := e.fieldValue(m, f, ed), bare(f.Name)
		switch {
		case f.Name == m.Key:
			value, name = keyOf(f, ed.number), "id"
		case f.Refers == m.Name:
			continue
		case f.Refers != "": // a second reference to users, as from a message, is to the other one
			value = keyOf(f, (ed.number-1+referred[f.Refers])%2+1)
			referred[f.Refers]++
		}
		if value == "" {
			continue
		}
		entries = append(entries, jsonOf(f.Name)+":"+value)
		if names := f.Refers == "" && f.Kind <= scenario.Integer && !passwordName.MatchString(name); names || f.Name == m.Key {
			row.sources = append(row.sources, source{
				noun: singular(m.Name), name: name, value: unquoted(value), owner: owner, account: m.Account, hollow: hollow,
			})
		}
	}
	row.step.Body = "{" + strings.Join(entries, ",") + "}"
	return row
}

func keyOf(f *scenario.Shape, number int) string {
	switch key := fmt.Sprint(scenario.FirstRow + number - 1); {
	case f.Kind == scenario.List:
		return "[" + keyOf(f.Parts[0], number) + "]"
	case f.Format == "uuid":
		return jsonOf(madeUpUUID + key)
	case f.Kind == scenario.String:
		return jsonOf(key)
	default:
		return key
	}
}

// fieldValue is empty for a field that is left to its default.
func (e *explorer) fieldValue(m scenario.Model, f *scenario.Shape, ed edition) string {
	isAdmin := m.Account && ed.number == userEditions[adminUser].number
	switch {
	case m.Account && givesRank(f) && f.Kind == scenario.Boolean:
		return fmt.Sprint(isAdmin)
	case m.Account && givesRank(f) && (isAdmin || !f.Optional):
		roles := those(slices.Concat(f.OneOf, []string{"admin", "user"}), func(role string) bool { return adminRole.MatchString(role) == isAdmin })
		return jsonOf(roles[0])
	case f.Format == "bcrypt":
		return jsonOf(passwordHash)
	case f.Kind == scenario.Boolean && activeColumn.MatchString(f.Name): // a third row has the first's parent, which may allow one
		return fmt.Sprint(m.Account || ed.number < userEditions[adminUser].number)
	case f.Kind == scenario.Boolean && !f.Optional:
		return fmt.Sprint(!unsetColumn.MatchString(f.Name) && ed.number == 1)
	case unsetColumn.MatchString(f.Name), m.Account && givesRank(f), m.Account && tokenName.MatchString(bare(f.Name)):
		return ""
	case f.Kind == scenario.Time && strings.Contains(f.Name, "expir"):
		return `"2099-01-01T12:00:00+00:00"`
	case f.Kind == scenario.Time:
		return fmt.Sprintf(`"2001-01-0%dT12:00:00+00:00"`, 4-ed.number)
	case f.Format == "date":
		return jsonOf([]string{"2001-01-01", "2099-01-02", "2001-01-03"}[ed.number-1])
	case len(f.OneOf) > 0:
		return ed.json(&scenario.Shape{Kind: f.Kind, OneOf: e.comparedFirst(f.OneOf)}, false)
	case f.Optional:
		return ""
	case f.Kind == scenario.Object:
		return "{}"
	case f.Kind == scenario.List:
		return "[]"
	case f.Kind == scenario.String && strings.HasSuffix(f.Name, "json"):
		return `"{}"`
	case f.Kind == scenario.Integer && (f.Name == "number" || strings.HasSuffix(f.Name, "_number")):
		return keyOf(f, ed.number) // it may have to be unique
	}
	return ed.json(f, m.Account)
}

// comparedFirst starts with the choices that the code names.
func (e *explorer) comparedFirst(choices []string) []string {
	var texts []string
	for _, clue := range e.app.Clues {
		texts = append(texts, clue.Texts...)
	}
	return distinct(append(those(choices, func(choice string) bool { return slices.Contains(texts, choice) }), choices...))
}

// isNamedIn reports whether some requests may speak of a row.
func (e *explorer) isNamedIn(row scenario.Step, text string) bool {
	m := e.model(row.Path)
	return slices.ContainsFunc(leavesIn([]byte(row.Body)), func(l leaf) bool {
		named := m.Account && personName.MatchString(bare(l.name)) || m.Account && l.name == "email" ||
			l.name == m.Key && strings.Contains(bare(text), singular(m.Name))
		return named && strings.Contains(text, fmt.Sprint(l.value))
	})
}
