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
	largestFile  = 1 << 20
	heaviestFile = 16 << 20
	gitLabFile   = ".gitlab-ci.yml"
)

// otherSystems are patterns of the files that configure CI which is not read.
var otherSystems = strings.Fields(`Jenkinsfile* */Jenkinsfile *.[Jj]enkinsfile .circleci/config.y*ml .travis.y*ml azure-pipelines*.y*ml
	.azure-pipelines* .azuredevops/pipelines bitbucket-pipelines.yml .buildkite .drone.* .woodpecker* .tekton cloudbuild*.y*ml cloudbuild.json
	buildspec*.y*ml .forgejo/workflows .gitea/workflows appveyor.yml .appveyor.yml .cirrus.* .semaphore .teamcity bamboo-specs codefresh.y*ml
	bitrise.yml codemagic.yaml .harness .prow.yaml .zuul.* zuul.d zuul.yaml .builds .build.yml .gitlab-ci.yaml`)

var pinned = regexp.MustCompile(`(^|@)([0-9a-f]{40}|sha256:[0-9a-f]{64})$`)

type reader struct {
	runs.Pipeline
	repository fs.FS
	documents  map[string][]*yaml.Node // of each file that was tried
	noted      map[[2]string]bool
	checkouts  map[string]bool // the folders into which workflows check out the repository
	listing    []string        // all files, once a wildcard has needed them
	traced     int
}

// Read never fails: what it cannot read is in the record.
func Read(repository fs.FS) runs.Pipeline {
	r := &reader{
		Pipeline: runs.Pipeline{Files: []string{}, Gaps: []runs.PipelineGap{}}, repository: repository,
		documents: map[string][]*yaml.Node{}, noted: map[[2]string]bool{}, checkouts: map[string]bool{},
	}
	for _, file := range r.glob(".github/workflows/*.y*ml") {
		r.read(file, r.gitHub)
		r.traceWorkflow(file)
	}
	if r.exists(gitLabFile) {
		r.read(gitLabFile, r.gitLab)
	}
	for _, pattern := range otherSystems {
		for _, file := range r.glob(pattern) {
			r.unread(file, "only GitHub's workflows and GitLab's "+gitLabFile+" are understood")
		}
	}
	r.Files = slices.DeleteFunc(r.Files, func(file string) bool { return r.noted[[2]string{file}] })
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

func (r *reader) glob(pattern string) []string {
	files, _ := fs.Glob(r.repository, pattern) // the patterns are ours, and valid
	return files
}

// read checks a file once, however many others include it.
func (r *reader) read(file string, check func(file string, root *yaml.Node)) {
	if _, tried := r.documents[file]; tried {
		return
	}
	documents, err := Parse(r.repository, file, heaviestFile)
	if r.documents[file] = documents; err != nil {
		r.unread(file, err.Error())
		return
	}
	r.Files = append(r.Files, file)
	for _, document := range documents {
		check(file, document)
		r.pipedDownloads(file, document)
	}
}

// root is empty for a file that was not read.
func (r *reader) root(file string) *yaml.Node {
	if documents := r.documents[file]; len(documents) > 0 {
		return documents[0]
	}
	return &yaml.Node{}
}

// Parse reads a file of CI. It refuses one that is heavier than some bytes with its aliases written out.
func Parse(repository fs.FS, file string, heaviest int) (documents []*yaml.Node, err error) {
	switch info, err := fs.Stat(repository, file); {
	case err != nil || !info.Mode().IsRegular():
		return nil, errors.New("the commit has no such file")
	case info.Size() > largestFile:
		return nil, errors.New("it is over the limit of 1 MiB")
	}
	content, err := fs.ReadFile(repository, file)
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); err == nil; {
		var document yaml.Node
		if err = decoder.Decode(&document); err == nil {
			documents = append(documents, document.Content...)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if weight(&yaml.Node{Content: documents}, heaviest) > heaviest {
		return nil, fmt.Errorf("it is over the limit of %d MiB with its aliases written out", heaviest>>20)
	}
	if slices.ContainsFunc(documents, func(root *yaml.Node) bool { return root.Kind != yaml.MappingNode && root.Tag != "!!null" }) {
		return nil, errors.New("it is not a YAML mapping")
	}
	return documents, nil
}

func place(file string, at *yaml.Node) string { return fmt.Sprint(file, ":", at.Line) }

// isNew is true the first time that it is asked. Gaps are told apart by their place and fix, and unread files by their name.
func (r *reader) isNew(subject, fix string) bool {
	known := r.noted[[2]string{subject, fix}]
	r.noted[[2]string{subject, fix}] = true
	return !known
}

func (r *reader) note(kind, where, reason, fix string) {
	if r.isNew(where, fix) {
		r.Gaps = append(r.Gaps, runs.PipelineGap{Kind: kind, Gap: runs.Gap{Subject: where, Reason: reason}, Fix: fix})
	}
}

func (r *reader) unread(name, reason string) {
	if r.isNew(name, "") {
		r.Unread = append(r.Unread, runs.Gap{Subject: name, Reason: reason})
	}
}

func (r *reader) unreadInclude(name, file string, at *yaml.Node, reason string) {
	r.unread(name, reason+" (named at "+place(file, at)+")")
}

// noteMutable makes one gap of all of a file's references that can be moved.
func (r *reader) noteMutable(file string, references []*yaml.Node, fix string) {
	var names []string
	for _, reference := range references {
		names = append(names, reference.Value)
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > 0 {
		r.note(runs.PipelineMutable, place(file, references[0]), "It runs code by a name that its owner can move: "+strings.Join(names, ", ")+".", fix)
	}
}
