package pipeline

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// gitHub reads a workflow or an action, and the local ones that it uses.
func (r *reader) gitHub(file string, root *yaml.Node) {
	for key, scalar := range scalars(root) {
		if _, err := references(scalar.Value); err != nil && key != "description" {
			r.unread(file, fmt.Sprintf("%v at line %d", err, scalar.Line))
			break
		}
	}
	steps := items(field(field(root, "runs"), "steps"))
	var remote []*yaml.Node
	if image := field(field(root, "runs"), "image"); strings.HasPrefix(image.Value, "docker://") {
		remote = append(remote, image)
	}
	for _, job := range entries(field(root, "jobs")) {
		steps = append(steps, items(field(job, "steps"))...)
		uses := field(job, "uses")
		if called, local := localPath(uses.Value); local {
			r.read(called, r.gitHub)
		} else if uses.Value != "" {
			remote = append(remote, uses)
			r.unreadInclude(uses.Value, file, uses, "it is a workflow outside this commit")
		}
	}
	for _, step := range steps {
		if with := field(step, "with"); isCheckout(step) && field(with, "repository").Value == "" {
			r.checkouts[path.Clean(field(with, "path").Value)] = true
		}
		uses := field(step, "uses")
		if action := r.actionFile(uses.Value); action != "" {
			r.read(action, r.gitHub)
		} else if _, local := localPath(uses.Value); local {
			r.unreadInclude(uses.Value, file, uses, "the commit has no action.yml there")
		} else if uses.Value != "" {
			remote = append(remote, uses)
		}
	}
	mutable := slices.DeleteFunc(remote, func(uses *yaml.Node) bool { return pinned.MatchString(uses.Value) })
	r.noteMutable(file, mutable, "Replace each tag or branch by its full commit SHA, and keep the tag in a comment.")
}

// localPath takes ./ for the workspace, and $/ for the workflow's own commit.
func localPath(uses string) (string, bool) {
	if inCommit, ok := strings.CutPrefix(uses, "$/"); ok {
		uses = "./" + inCommit
	}
	return path.Clean(uses), strings.HasPrefix(uses, "./")
}

func isCheckout(step *yaml.Node) bool {
	return strings.HasPrefix(strings.ToLower(field(step, "uses").Value), "actions/checkout@")
}

// actionFile is empty unless a step uses an action of the commit, which may be checked out into a folder.
func (r *reader) actionFile(uses string) string {
	folder, local := localPath(uses)
	names := strings.Split(folder, "/")
	for i := 0; local && i <= len(names); i++ {
		if i > 0 && !r.checkouts[path.Join(names[:i]...)] {
			continue
		}
		for _, name := range []string{"action.yml", "action.yaml"} {
			if file := path.Join(path.Join(names[i:]...), name); r.exists(file) {
				return file
			}
		}
	}
	return ""
}
