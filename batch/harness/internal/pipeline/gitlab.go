package pipeline

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
)

var onMergeRequests = regexp.MustCompile(`==\s*["']merge_request_event|^merge_requests$|^\$CI_MERGE_REQUEST_I?ID$`)

func (r *reader) gitLab(file string, root *yaml.Node) {
	var mutable []*yaml.Node
	for _, include := range items(field(root, "include")) {
		local, remote := cmp.Or(field(include, "local").Value, include.Value), field(include, "remote")
		switch project, component := field(include, "project"), field(include, "component"); {
		case strings.Contains(local, "://"):
			mutable = append(mutable, withoutAddress(include))
		case local != "":
			r.includeLocal(path.Clean(strings.TrimPrefix(local, "/")))
		case remote.Value != "" && field(include, "integrity").Value == "":
			mutable = append(mutable, withoutAddress(remote))
		case project.Value != "" && !pinned.MatchString(field(include, "ref").Value):
			mutable = append(mutable, project)
		case component.Value != "" && !pinned.MatchString(component.Value):
			mutable = append(mutable, component)
		}
	}
	r.noteMutable(file, mutable, "Give each project or component a full commit SHA, and each remote file an integrity hash.")
	for name, job := range entries(root) {
		hasSecrets := field(job, "secrets").Kind != 0 || field(job, "id_tokens").Kind != 0
		if hasSecrets && runsForMergeRequests(job) {
			r.note(runs.PipelineUntrusted, file, name, "The job "+name.Value+" asks for secrets or an identity token, and runs a merge request's code.",
				"Keep it to protected branches, and test merge requests in a job without them.")
		}
	}
}

// withoutAddress keeps only a file's name, since a URL may hold a token.
func withoutAddress(url *yaml.Node) *yaml.Node {
	address, _, _ := strings.Cut(url.Value, "?")
	return &yaml.Node{Line: url.Line, Value: "the remote " + path.Base(address[strings.LastIndex(address, "@")+1:])}
}

func (r *reader) includeLocal(pattern string) {
	files, _ := fs.Glob(r.repository, pattern) // a bad pattern matches nothing
	if len(files) == 0 {
		files = []string{pattern}
	}
	for _, file := range files {
		r.read(file, r.gitLab)
	}
}

func runsForMergeRequests(job *yaml.Node) bool {
	for _, rule := range items(field(job, "rules")) {
		if onMergeRequests.MatchString(field(rule, "if").Value) {
			return field(rule, "when").Value != "never"
		}
	}
	return mentions(field(job, "only"), onMergeRequests)
}
