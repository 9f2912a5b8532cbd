package explore

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// Each gives a column's table, name and type, whether it may be left out, and the first value of an enum.
const (
	sqliteColumns = `SELECT m.name, c.name, lower(c.type), CASE WHEN c.dflt_value IS NULL THEN '' ELSE 'default' END, ''
		FROM sqlite_master m JOIN pragma_table_info(m.name) c WHERE m.type = 'table' ORDER BY m.rowid, c.cid`
	postgresColumns = `SELECT table_name::text, column_name::text,
		CASE data_type WHEN 'USER-DEFINED' THEN udt_name::text ELSE data_type::text END,
		CASE WHEN column_default IS NOT NULL OR is_generated = 'ALWAYS' THEN 'default' ELSE '' END,
		coalesce((SELECT enumlabel::text FROM pg_enum JOIN pg_type t ON t.oid = enumtypid
			WHERE t.typname = udt_name ORDER BY enumsortorder LIMIT 1), '')
		FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, ordinal_position`
)

type column struct{ name, kind, optional, label string }

type table struct {
	name    string
	columns []column
}

var (
	bookkeeping  = regexp.MustCompile(`^sqlite_|migration|goose|schema_version`)
	unsetColumn  = regexp.MustCompile(`deleted|revoked|disabled|banned|blocked|archived|parent`)
	activeColumn = regexp.MustCompile(`^(is_)?(active|activated|enabled|(email_)?verified|confirmed)$`)
	rankColumn   = regexp.MustCompile(`role|level|rank|permission|privilege`)
	plainName    = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	reserved     = strings.Fields("all any asc case check column default desc end from group index limit offset order " +
		"primary references select table to transaction unique user values when where window")
)

// seedRows makes up rows for each table: one of the first user's, and one of the second's.
// Where users can sign up, the rows are other people's.
func (e *explorer) seedRows(launch scenario.Launch, signsUp bool) (scenario.Launch, []source) {
	var waiting []madeUp
	for _, t := range atMost(mostTables, e.tables(launch)) {
		for _, user := range []string{firstUser, secondUser}[:t.rows()] {
			statement, named := t.insert(rowEdition(user, signsUp))
			waiting = append(waiting, madeUp{scenario.Step{Method: scenario.SQL, Body: statement}, named})
		}
	}
	return e.addRows(launch, waiting)
}

const mostTables = 30

// madeUp is a row, and the values by which a request can name it.
type madeUp struct {
	step    scenario.Step
	sources []source
}

func rowEdition(user string, othersOwn bool) (ed edition, owner string) {
	ed = userEditions[user]
	if ed.word = []string{"old", "older", "oldest"}[ed.number-1]; othersOwn {
		ed.person, user = []string{"frank", "grace", "heidi"}[ed.number-1], ""
	}
	return ed, user
}

// addRows gives a launch those rows that the database takes, in an order that its foreign keys allow.
func (e *explorer) addRows(launch scenario.Launch, waiting []madeUp) (_ scenario.Launch, sources []source) {
	const passes = 4
	for range passes {
		var steps []scenario.Step
		var refused []madeUp
		for _, row := range waiting {
			steps = append(steps, row.step)
		}
		for i, reply := range e.perform(launch, steps...).Replies {
			switch {
			case reply.Failure != "" || reply.Outside:
				refused = append(refused, waiting[i])
				continue
			case steps[i].Method == scenario.SQL:
				launch.Rows = append(launch.Rows, steps[i].Body)
			default:
				launch.Objects = append(launch.Objects, steps[i])
			}
			sources = append(sources, waiting[i].sources...)
		}
		if waiting = refused; len(refused) == 0 || len(refused) == len(steps) {
			break
		}
	}
	return launch, sources
}

func (e *explorer) tables(launch scenario.Launch) (tables []table) {
	ask := scenario.Step{Method: scenario.SQL, Body: sqliteColumns}
	if launch.Postgres != nil {
		ask.Body = postgresColumns
	}
	var rows [][5]string
	for _, reply := range e.perform(launch, ask).Replies {
		_ = json.Unmarshal(reply.Body, &rows) // a database that cannot say gets no rows
	}
	for _, row := range rows {
		if bookkeeping.MatchString(row[0]) {
			continue
		} else if len(tables) == 0 || tables[len(tables)-1].name != row[0] {
			tables = append(tables, table{name: row[0]})
		}
		last := &tables[len(tables)-1]
		last.columns = append(last.columns, column{row[1], row[2], row[3], row[4]})
	}
	return tables
}

func (c column) isKey() bool {
	return strings.EqualFold(c.name, "id") || strings.HasSuffix(c.name, "_id") || strings.HasSuffix(c.name, "Id")
}

func (c column) isTime() bool { return strings.Contains(c.kind, "time") || c.kind == "date" }

// rows is one for a table that only links two others, so that a test can both add a link and remove one.
func (t table) rows() int {
	links := those(t.columns, func(c column) bool { return c.isKey() && c.name != "id" })
	if len(links) > 1 && !slices.ContainsFunc(t.columns, func(c column) bool { return !c.isKey() && !c.isTime() }) {
		return 1
	}
	return 2
}

func (t table) insert(ed edition, owner string) (statement string, sources []source) {
	var names, values []string
	for _, c := range t.columns {
		value, quoted := c.value(ed)
		needed := c.optional == "" || c.isKey() || c.isTime() || activeColumn.MatchString(c.name)
		if value == "" || unsetColumn.MatchString(c.name) && c.kind != "boolean" || !needed {
			continue
		}
		if !c.isTime() && (quoted || c.name == "id") {
			sources = append(sources, source{noun: singular(t.name), name: bare(c.name), value: value, owner: owner})
		}
		if quoted {
			value = "'" + strings.ReplaceAll(value, "'", "''") + "'"
		}
		names, values = append(names, identifier(c.name)), append(values, value)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)",
		identifier(t.name), strings.Join(names, ", "), strings.Join(values, ", ")), sources
}

func identifier(name string) string {
	if plainName.MatchString(name) && !slices.Contains(reserved, name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// value is empty for a type that is not known.
func (c column) value(ed edition) (value string, quoted bool) {
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(c.kind, kind) })
	}
	if rankColumn.MatchString(c.name) { // the second user must not outrank the first
		ed.number = 1
	}
	isText := has("char", "text", "clob") || c.kind == ""
	switch {
	case c.label != "":
		return c.label, true
	case has("uuid"):
		return ed.text("uuid", "", false), true
	case c.isKey():
		return fmt.Sprint(scenario.FirstRow + ed.number - 1), isText
	case c.isTime() && strings.Contains(c.name, "expir"):
		return "2099-01-01 12:00:00", true
	case c.isTime():
		return fmt.Sprintf("2001-01-0%d 12:00:00", 3-ed.number), true
	case has("bool"):
		return map[bool]string{true: "0", false: "1"}[unsetColumn.MatchString(c.name) || strings.Contains(c.name, "admin")], true
	case has("int", "numeric", "real", "double", "decimal", "float"):
		return fmt.Sprint(ed.number), false
	case has("json", "ARRAY"):
		return "{}", true
	case passwordName.MatchString(bare(c.name)):
		return passwordHash, true
	case isText, has("bytea", "blob"):
		return ed.text(c.name, "", false), true
	}
	return "", false
}
