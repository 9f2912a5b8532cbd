// Package infer works out what a repository's tests need, from its CI and its other files. It only reads.
package infer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/batch/harness/internal/pipeline"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	largestFile  = 1 << 20
	mostServices = 64 // each host and port is one
	// LongestVariables is for all of them together, since each is an argument of the sandbox.
	LongestVariables = 96 << 10
)

// Needs are what a repository says that its tests need.
type Needs struct {
	Variables  map[string]Variable
	Services   []Service
	Migrations []Migrations
	// Alembic is the file of its settings, if the tests expect its migrations to have run.
	Alembic string
	// Lacking are the servers of its CI that cannot be started, and Unread the files that could not be read.
	Lacking, Unread []runs.Gap
}

// A Variable has the file that it is from.
type Variable struct{ Value, From string }

// A Service has the file that it is from.
type Service struct {
	server.Access
	From string
	// Optional means that CI runs the tests without it, so it only says how to reach a server that is wanted anyway.
	Optional bool
}

// A job is one of CI that runs tests.
type job struct {
	file      string
	script    string
	names     string            // of its steps
	variables map[string]string // without those that only CI can work out
	images    []container
}

type container struct {
	image, command string
	hosts          []string
	ports          []int
	variables      map[string]string
}

type reader struct {
	repository fs.FS
	dir        string
	length     int // of the variables so far
	Needs
}

// From looks at the top of a repository, and in the folder that the run is about. CI's word counts first.
func From(repository fs.FS, dir string) Needs {
	r := &reader{repository: repository, dir: dir, Needs: Needs{Variables: map[string]Variable{}}}
	jobs := append(r.gitHubJobs(), r.gitLabJobs()...)
	tests := r.choose(jobs)
	r.addVariables(tests.variables, tests.file)
	committed, _ := r.dotenv(".env")
	example, exampleFile := r.dotenv(exampleFiles...)
	// CI that passes without these values shows that the tests do not want them.
	if tests.file == "" && len(committed) == 0 || exampleFile != "" && strings.Contains(tests.script, path.Base(exampleFile)) {
		r.addVariables(example, exampleFile)
	}
	for _, c := range tests.images {
		if !r.addContainer(c, tests.file) {
			r.Lacking = append(r.Lacking, runs.Gap{Subject: "the service " + imageName(c.image), Reason: fmt.Sprintf(
				"%s starts it for the tests, and fleetproof has only PostgreSQL and Redis; tests that need it do not count",
				tests.file)})
		}
	}
	if maps.Copy(example, committed); len(r.Services) == 0 {
		r.compose(example)
		for i := range r.Services {
			r.Services[i].Optional = tests.file != "" && !strings.Contains(tests.script, "compose")
		}
	}
	if migrates.MatchString(tests.script) {
		if found := r.findMigrations(); found != nil {
			r.addMigrations(*found)
		}
	}
	if len(jobs) == 0 || slices.ContainsFunc(jobs, func(j job) bool { return runsAlembic.MatchString(j.script + j.names) }) {
		r.Alembic = r.findAlembic()
	}
	return r.Needs
}

// choose prefers a job that names the run's folder, and then one with servers.
func (r *reader) choose(jobs []job) (best job) {
	rank := func(j job) (rank int) {
		for _, has := range []bool{j.file != "", r.dir != "." && strings.Contains(j.script, r.dir), len(j.images) > 0} {
			if rank *= 2; has {
				rank++
			}
		}
		return rank
	}
	for _, j := range jobs {
		if rank(j) > rank(best) {
			best = j
		}
	}
	return best
}

var (
	testWord = regexp.MustCompile(`(?i)(\b|_|py|go|unit)test|\b[tn]ox\b`)
	migrates = regexp.MustCompile(`(?i)migrat|goose|dbmate|flyway`)
	// A step's name may be all that tells, where a script of the repository's has the command.
	runsAlembic = regexp.MustCompile(`(?i)alembic|migrat`)
)

func (r *reader) addVariables(variables map[string]string, from string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if _, known := r.Variables[name]; known || Settable(name) != nil || strings.ContainsRune(value, 0) || foreignURL.MatchString(value) {
			continue
		}
		if r.length += len(name) + len(value) + 2; r.length > LongestVariables {
			r.noteUnread(from, errors.New("its variables are over the limit of 96 KiB"))
			return
		}
		r.Variables[name] = Variable{value, from}
	}
}

// addContainer reports whether a server can stand in for it.
func (r *reader) addContainer(c container, from string) bool {
	for _, kind := range server.Kinds {
		if !kind.Images.MatchString(imageName(c.image)) {
			continue
		}
		access := kind.Configured(c.variables, c.command)
		access.Kind = kind
		for _, access.Host = range c.hosts {
			for _, access.Port = range append(slices.Clip(c.ports), kind.Port) {
				if len(r.Services) == mostServices {
					return true
				}
				r.Services = append(r.Services, Service{Access: access, From: from})
			}
		}
		return true
	}
	return false
}

// imageName is without the registry, the owner and the tag.
func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return name
}

// first returns the first of some names that is a file in the run's folder or at the top, or nothing.
func (r *reader) first(names ...string) string {
	for _, dir := range []string{r.dir, "."} {
		for _, name := range names {
			if info, err := fs.Stat(r.repository, path.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				return path.Join(dir, name)
			}
		}
	}
	return ""
}

func (r *reader) text(file string) (string, error) {
	if info, err := fs.Stat(r.repository, file); err != nil || info.Size() > largestFile {
		return "", errors.New("it is no file of up to 1 MiB")
	}
	content, err := fs.ReadFile(r.repository, file)
	text, _, textErr := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return text, errors.Join(err, textErr)
}

// decode leaves empty the parts that have another shape than expected, as one that is an expression has.
func (r *reader) decode(file string, target any) {
	documents, err := pipeline.Parse(r.repository, file, 2*largestFile)
	if len(documents) > 0 {
		err = documents[len(documents)-1].Decode(target) // GitLab may have a header before it
	}
	if _, partly := errors.AsType[*yaml.TypeError](err); err != nil && !partly {
		r.noteUnread(file, err)
	}
}

func (r *reader) noteUnread(file string, err error) {
	r.Unread = append(r.Unread, runs.Gap{Subject: "what " + file + " gives the tests", Reason: err.Error()})
}
