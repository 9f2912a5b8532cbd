package infer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const gitLabFile = ".gitlab-ci.yml"

// GitLab itself follows no more.
const mostExtensions = 11

type gitLabJob struct {
	Extends, Script lines
	Before          lines `yaml:"before_script"`
	Variables       settings
	Services        []named
}

func (r *reader) gitLabJobs() (jobs []job) {
	if r.first(gitLabFile) != gitLabFile {
		return nil
	}
	var top gitLabJob
	var all map[string]gitLabJob
	if r.decode(gitLabFile, &all); len(all) > 0 {
		r.decode(gitLabFile, &top)
	}
	top = top.with(all["default"])
	for _, name := range slices.Sorted(maps.Keys(all)) {
		left := mostExtensions
		whole := top.with(all[name].extended(all, &left))
		if !strings.HasPrefix(name, ".") && testWord.MatchString(strings.Join(whole.Script, "\n")) {
			jobs = append(jobs, whole.job())
		}
	}
	return jobs
}

func (j gitLabJob) extended(all map[string]gitLabJob, left *int) (whole gitLabJob) {
	for _, name := range j.Extends {
		if *left--; *left >= 0 {
			whole = whole.with(all[name].extended(all, left))
		}
	}
	return whole.with(j)
}

// with merges variables, and replaces all else that the other has.
func (j gitLabJob) with(other gitLabJob) gitLabJob {
	variables := settings{}
	maps.Copy(variables, j.Variables)
	maps.Copy(variables, other.Variables)
	if other.Variables = variables; other.Script == nil {
		other.Script = j.Script
	}
	if other.Before == nil {
		other.Before = j.Before
	}
	if other.Services == nil {
		other.Services = j.Services
	}
	return other
}

func (j gitLabJob) job() job {
	tests := job{file: gitLabFile, script: strings.Join(slices.Concat(j.Before, j.Script), "\n"), variables: settings{}}
	for name, text := range j.Variables {
		if value, complete := expand(text, j.Variables); complete {
			tests.variables[name] = value
		}
	}
	for _, service := range j.Services {
		image, variables := cmp.Or(service.Name, service.Value), maps.Clone(tests.variables)
		maps.Copy(variables, service.Variables)
		repository, _, _ := strings.Cut(image, ":")
		tests.images = append(tests.images, container{
			image: image, command: strings.Join(service.Command, " "), variables: variables,
			hosts: strings.Fields(strings.ReplaceAll(repository, "/", "-") + " " + strings.ReplaceAll(service.Alias, ",", " ")),
		})
	}
	return tests
}
