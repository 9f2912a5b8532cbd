package infer

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type workflow struct {
	Env  settings
	Jobs map[string]gitHubJob
}

type gitHubJob struct {
	Env      settings
	Defaults struct{ Run gitHubStep }
	Steps    []gitHubStep
	Services map[string]struct {
		Image, Command string
		Env            settings
		Ports          []named
	}
}

type gitHubStep struct {
	Name, Run, Uses string
	Dir             string `yaml:"working-directory"`
	Env             settings
}

func (r *reader) gitHubJobs() (jobs []job) {
	files, _ := fs.Glob(r.repository, ".github/workflows/*.y*ml") // the pattern is valid
	for _, file := range files {
		var w workflow
		r.decode(file, &w)
		for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
			if j, runsTests := w.job(w.Jobs[name]); runsTests {
				j.file = file
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

func (w workflow) job(from gitHubJob) (j job, runsTests bool) {
	j.variables, j.script = evaluate(from.Env, evaluate(w.Env, nil)), from.Defaults.Run.Dir
	for _, name := range slices.Sorted(maps.Keys(from.Services)) {
		service := from.Services[name]
		j.images = append(j.images, container{
			image: service.Image, command: service.Command, hosts: []string{name},
			ports: published(service.Ports, nil), variables: evaluate(service.Env, j.variables),
		})
	}
	for _, step := range from.Steps {
		j.names += step.Name + "\n"
		if j.script += "\n" + step.Dir + " " + step.Uses + " " + step.Run; testWord.MatchString(step.Run) {
			j.variables, runsTests = evaluate(step.Env, j.variables), true
		}
	}
	return j, runsTests
}

var (
	expression  = regexp.MustCompile(`\$\{\{\s*(.*?)\s*\}\}`)
	servicePort = regexp.MustCompile(`^job\.services\.[\w-]+\.ports(?:\['?(\d+)'?\]|\.(\d+))$`)
)

// evaluate adds variables to outer ones. It leaves out those that need a secret, or another thing that only CI has.
func evaluate(variables, outer map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, outer)
	for name, text := range variables {
		room := longestValue
		all[name] = expression.ReplaceAllStringFunc(text, func(whole string) string {
			inner := expression.FindStringSubmatch(whole)[1]
			if port := servicePort.FindStringSubmatch(inner); port != nil {
				return port[1] + port[2]
			}
			other, isVariable := strings.CutPrefix(inner, "env.")
			value, known := outer[other]
			if room -= len(value); !isVariable || !known || room < 0 {
				return whole
			}
			return value
		})
		if expression.MatchString(all[name]) {
			delete(all, name)
		}
	}
	return all
}
