package infer

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.]*$`)
	// These decide which code runs, or are pinned so that results are the same on every machine.
	reserved = regexp.MustCompile(`^(PATH|HOME|PWD|USER|TMPDIR|TZ|LANG|LC_ALL|(FLEETPROOF|LD|CGO)_.*|PYTHON[A-Z0-9]*|` +
		`PYTEST_ADDOPTS|GO(ROOT|PATH|FLAGS|PROXY|WORK|CACHE|MODCACHE|TOOLCHAIN|OS|ARCH|GC|MAXPROCS|MEMLIMIT|ENV))$`)
)

// Settable says why tests cannot be given a variable, or returns nil.
func Settable(name string) error {
	if !variableName.MatchString(name) {
		return fmt.Errorf("%q is not the name of a variable", name)
	} else if reserved.MatchString(name) {
		return fmt.Errorf("the variable %s is the sandbox's own, and cannot be set", name)
	}
	return nil
}

var assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*=[ \t]*` +
	`(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\r\n]*?))(?:[ \t]+#[^\r\n]*)?[ \t]*\r?$`)

// dotenv reads the first of some files. Libraries for the format take values from the host's own variables.
func (r *reader) dotenv(names ...string) (variables map[string]string, file string) {
	variables, file = map[string]string{}, r.first(names...)
	if file == "" {
		return variables, ""
	}
	text, err := r.text(file)
	if err != nil {
		r.noteUnread(file, err)
	}
	unescape := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)
	for _, found := range assignment.FindAllStringSubmatch(text, mostAssignments) {
		if value, _ := expand(unescape.Replace(found[2])+found[4], variables); value+found[3] != "" {
			variables[found[1]] = value + found[3]
		}
	}
	return variables, file
}

const longestValue, mostAssignments = 32 << 10, 1000

var reference = regexp.MustCompile(`^(\w*):?([-?]?)(.*)$`)

// expand fills in $NAME, ${NAME}, ${NAME:-default} and ${NAME?message}, and reports whether all were known.
func expand(text string, variables map[string]string) (_ string, complete bool) {
	complete, room := true, longestValue
	return os.Expand(text, func(written string) string {
		parts := reference.FindStringSubmatch(strings.ReplaceAll(written, "\n", " "))
		value, known := variables[parts[1]]
		if written == "$" {
			value, known = "$", true
		} else if value == "" && parts[2] == "-" {
			value, known = parts[3], true
		}
		if room -= len(value); room < 0 {
			value, known = "", false
		}
		complete = complete && known
		return value
	}), complete
}

var (
	serverURL = regexp.MustCompile(`^[a-z][a-z0-9+]*://`)
	// The servers of these cannot be started. Without such an address, the application's default holds.
	foreignURL = regexp.MustCompile(`^(mysql|mariadb|mssql|sqlserver|oracle|mongodb|cassandra|amqp|nats|kafka|memcache)[a-z0-9+]*://`)
)

// ServiceIn returns the server that a variable's value is the address of, if any.
func ServiceIn(value string) (server.Access, bool) {
	if serverURL.MatchString(value) {
		access, err := server.Parse(value)
		return access, err == nil
	}
	// PostgreSQL's other form of address, such as "host=db user=app dbname=shop".
	settings := map[string]string{}
	for field := range strings.FieldsSeq(value) {
		key, setting, _ := strings.Cut(field, "=")
		settings[key] = strings.Trim(setting, "'")
	}
	access, _ := server.Parse("postgres") // it is a kind
	access.Host, access.User, access.Database = settings["host"], settings["user"], settings["dbname"]
	access.Port, _ = strconv.Atoi(settings["port"]) // zero is the default
	return access, access.Database != "" && (access.Port == 0 || server.IsPort(access.Port))
}

// Samples are the variables of a repository's .env and of its example, whether or not its tests get them.
// committed are those of .env alone.
func Samples(repository fs.FS, dir string) (_, committed map[string]string) {
	r := &reader{repository: repository, dir: dir}
	samples, _ := r.dotenv("env.example", "example.env", ".env.template")
	committed, _ = r.dotenv(".env")
	example, _ := r.dotenv(exampleFiles...)
	maps.Copy(samples, committed)
	maps.Copy(samples, example)
	return samples, committed
}

var exampleFiles = []string{".env.test", ".env.example", ".env.sample", ".env.dist"}
