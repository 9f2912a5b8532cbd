package pipeline

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
)

var onMergeRequests = regexp.MustCompile(`==\s*["']merge_request_event|^merge_requests$|^\$CI_MERGE_REQUEST_I?ID$`)

func (r *reader) gitLab(file string, root *yaml.Node) {
	includes := items(field(root, "include"))
	for name, job := range entries(root) {
		includes = append(includes, items(field(field(job, "trigger"), "include"))...)
		hasSecrets := field(job, "secrets").Kind != 0 || field(job, "id_tokens").Kind != 0
		if hasSecrets && runsForMergeRequests(job) {
			r.note(runs.PipelineUntrusted, place(file, name), "The job "+name.Value+" asks for secrets or an identity token, and runs a merge request's code.",
				"Keep it to protected branches, and test merge requests in a job without them.")
		}
	}
	var mutable []*yaml.Node
	for _, include := range includes {
		if reference := r.include(file, include); reference != nil {
			mutable = append(mutable, reference)
		}
	}
	r.noteMutable(file, mutable, "Give each project or component a full commit SHA, and each remote file an integrity hash.")
}

// include reads one entry or says why it cannot. It returns the entry's reference if that can be moved.
func (r *reader) include(file string, include *yaml.Node) (mutable *yaml.Node) {
	local, remote := cmp.Or(field(include, "local").Value, include.Value), field(include, "remote")
	if strings.Contains(local, "://") {
		local, remote = "", &yaml.Node{Line: include.Line, Value: local}
	}
	project, component, template, artifact := field(include, "project"), field(include, "component"), field(include, "template"), field(include, "artifact")
	isPinned := true
	switch {
	case strings.Contains(local, "$"):
		r.unreadInclude(local, file, include, "its path depends on a variable")
	case local != "":
		for _, included := range r.matching(path.Clean(strings.TrimPrefix(local, "/"))) {
			r.read(included, r.gitLab)
		}
	case remote.Value != "":
		mutable, isPinned = &yaml.Node{Line: remote.Line, Value: "the remote " + fileName(remote.Value)}, field(include, "integrity").Value != ""
		r.unreadInclude(fileName(remote.Value), file, include, "it is fetched from an address")
	case project.Value != "":
		mutable, isPinned = project, pinned.MatchString(field(include, "ref").Value)
		for _, included := range items(field(include, "file")) {
			r.unreadInclude(path.Join(project.Value, included.Value), file, include, "it is in another project")
		}
	case component.Value != "":
		mutable, isPinned = component, pinned.MatchString(component.Value)
		r.unreadInclude(component.Value, file, include, "it is a component outside this commit")
	case template.Value != "":
		r.unreadInclude(template.Value, file, include, "it is one of GitLab's templates")
	case artifact.Value != "":
		r.unreadInclude(artifact.Value, file, include, "a job writes it when the pipeline runs")
	case len(include.Content) > 0:
		r.unread(place(file, include), "it includes a file in a way that is not understood")
	}
	if isPinned {
		return nil
	}
	return mutable
}

// fileName leaves out the rest of an address, which may hold a token.
func fileName(url string) string {
	address, _, _ := strings.Cut(url, "?")
	return path.Base(address[strings.LastIndex(address, "@")+1:])
}

// matching has GitLab's wildcards, in which ** is any text and need not be a whole folder's name.
func (r *reader) matching(pattern string) []string {
	if !strings.Contains(pattern, "*") {
		return []string{pattern}
	}
	wildcard, err := regexp.Compile("^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*").Replace(regexp.QuoteMeta(pattern)) + "$")
	if err == nil && r.listing == nil {
		err = fs.WalkDir(r.repository, ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				r.listing = append(r.listing, file)
			}
			return err
		})
	}
	if err != nil {
		r.unread(pattern, "the files that it matches could not be listed")
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.listing), func(file string) bool { return !wildcard.MatchString(file) })
}

func runsForMergeRequests(job *yaml.Node) bool {
	for _, rule := range items(field(job, "rules")) {
		if onMergeRequests.MatchString(field(rule, "if").Value) {
			return field(rule, "when").Value != "never"
		}
	}
	return mentions(field(job, "only"), onMergeRequests)
}
