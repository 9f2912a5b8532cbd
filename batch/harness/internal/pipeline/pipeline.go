// Package pipeline reads a repository's CI definitions, and says where they could be turned against it.
package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
)

const (
	largestFile = 1 << 20
	gitLabFile  = ".gitlab-ci.yml"
)

var otherSystems = []string{
	"Jenkinsfile", ".circleci/config.yml", ".travis.yml", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".buildkite", ".drone.yml",
	".woodpecker", ".woodpecker.yml", ".tekton", "cloudbuild.yaml", ".forgejo/workflows", ".gitea/workflows",
}

type reader struct {
	repository fs.FS
	runs.Pipeline
}

// Read never fails: what it cannot read is in the record.
func Read(repository fs.FS) runs.Pipeline {
	r := &reader{repository, runs.Pipeline{Files: []string{}, Gaps: []runs.PipelineGap{}}}
	workflows, _ := fs.Glob(repository, ".github/workflows/*.y*ml") // the pattern is valid
	for _, file := range workflows {
		r.read(file, r.workflow)
	}
	if r.exists(gitLabFile) {
		r.read(gitLabFile, r.gitLab)
	}
	for _, file := range otherSystems {
		if r.exists(file) {
			r.Unread = append(r.Unread, runs.Gap{Subject: file, Reason: "only GitHub Actions and GitLab CI are read"})
		}
	}
	if len(r.Files)+len(r.Unread) == 0 {
		r.Gaps = append(r.Gaps, runs.PipelineGap{
			Kind: runs.PipelineAbsent, Gap: runs.Gap{Subject: "the repository", Reason: "The commit defines no CI, so nothing in it runs the tests before a merge."},
			Fix: "Add a workflow that runs them on each pull request, unless CI is defined elsewhere.",
		})
	}
	return r.Pipeline
}

func (r *reader) exists(file string) bool {
	_, err := fs.Stat(r.repository, file)
	return err == nil
}

func (r *reader) read(file string, check func(file string, root *yaml.Node)) {
	if slices.Contains(r.Files, file) {
		return
	}
	documents, err := r.parse(file)
	if err != nil {
		r.Unread = append(r.Unread, runs.Gap{Subject: file, Reason: err.Error()})
		return
	}
	r.Files = append(r.Files, file)
	for _, document := range documents {
		check(file, document)
		r.pipedDownloads(file, document)
	}
}

func (r *reader) parse(file string) (documents []*yaml.Node, err error) {
	if info, err := fs.Stat(r.repository, file); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil, errors.New("it is absent, or not a file of at most 1 MiB")
	}
	content, err := fs.ReadFile(r.repository, file)
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); err == nil; {
		var document yaml.Node
		if err = decoder.Decode(&document); err == nil {
			documents = append(documents, document.Content...)
		}
	}
	if errors.Is(err, io.EOF) {
		return documents, nil
	}
	return nil, err
}

func (r *reader) note(kind, file string, at *yaml.Node, reason, fix string) {
	r.Gaps = append(r.Gaps, runs.PipelineGap{Kind: kind, Gap: runs.Gap{Subject: fmt.Sprint(file, ":", at.Line), Reason: reason}, Fix: fix})
}

// noteMutable makes one gap of all of a file's references that can be moved.
func (r *reader) noteMutable(file string, references []*yaml.Node, fix string) {
	var names []string
	for _, reference := range references {
		names = append(names, reference.Value)
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > 0 {
		r.note(runs.PipelineMutable, file, references[0], "It runs code by a name that its owner can move: "+strings.Join(names, ", ")+".", fix)
	}
}

var (
	pinned    = regexp.MustCompile(`(^|@)([0-9a-f]{40}|sha256:[0-9a-f]{64})$`)
	comment   = regexp.MustCompile(`(?m)^\s*#.*$`)
	intoShell = regexp.MustCompile(`\b(curl|wget)\b[^|;&\n]*\|\s*(sudo\s+(-\S+\s+)*)?(\w+=\S*\s+)*(\S*/)?((ba|z|da)?sh\b|python3?\s*(-\s|-$|$))|` +
		`\b(ba|z)?sh\s+(-\w+\s+)*["']?(<|\$)\(\s*(curl|wget)\b`)
)

func (r *reader) pipedDownloads(file string, root *yaml.Node) {
	for key, script := range scalars(root) {
		command := comment.ReplaceAllString(strings.ReplaceAll(script.Value, "\\\n", " "), "")
		if key != "name" && key != "description" && slices.ContainsFunc(strings.Split(command, "\n"), intoShell.MatchString) {
			r.note(runs.PipelinePiped, file, script, "It runs a download without checking it.", "Save the file, compare its SHA-256 with one in the repository, and then run it.")
		}
	}
}
