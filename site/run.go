package site

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// auditSections tell how a run came to its results, which few readers ask.
var auditSections = []string{"about", "decisions", "actions", "environment", "reuse", "stages", "evidence", "files"}

// runPages writes the part of the site that is one run's.
type runPages struct {
	*press
	run          *runs.Run
	verification runs.Verification
	home         string
	out          *folder
	addresses    map[string]string // of each published file, from the run's page
	siblings     map[string]string // the fingerprints of the repository's folders, by name
}

// addFolder copies the files of a run or a fold, and queues its pages. last is the run before it in the same folder.
func (p *press) addFolder(dir, home string, last *report.Digest, siblings map[string]string) (
	digests []report.Digest, err error,
) {
	r := runPages{press: p, run: runs.Snapshot(dir), home: home, addresses: map[string]string{}, siblings: siblings}
	r.verification = p.Policy.Verify(r.run)
	if r.out, err = p.top.sub(home); err != nil {
		return nil, err
	}
	p.open = append(p.open, r.out)
	var story report.Document
	switch digests = make([]report.Digest, 1); {
	case !r.verification.Holds():
		story, digests[0] = report.Doubted(r.run, r.verification), report.DigestOf(r.run, r.verification)
	case r.run.Fold != nil:
		story, digests, err = r.addNights()
	default:
		story, digests[0], err = r.addVerified(last)
	}
	if err != nil {
		return nil, err
	}
	page, name := path.Join(home, "index.html"), r.run.Record.Repository
	for i := range digests {
		digests[i].Page, name = page, digests[i].Repository
	}
	evidence := params{Parent: &parent{Title: story.Title, Page: "index.html"}}
	if p.Evidence != EvidenceNone {
		evidence.Signatures = signatures(r.run, r.verification)
	}
	r.queueDocument("evidence.html", "evidence", report.Evidence(r.run, r.verification), evidence)
	repository := &parent{Title: name, Page: rootFrom(page) + address("repositories", name)}
	if r.verification.Holds() {
		foldSections(&story, auditSections...)
	}
	r.queueDocument("index.html", "story", story, params{Parent: repository})
	return digests, nil
}

// addVerified copies the files that may be published, and tells the story without what may not.
func (r runPages) addVerified(last *report.Digest) (story report.Document, digest report.Digest, err error) {
	var toDerive []string
	texts := map[string][]byte{}
	for file, content := range published(r.run, r.Evidence) {
		if why := uncopyable(r.run, file); why != "" {
			r.run.Damage = append(r.run.Damage, runs.Problem{File: strings.ToValidUTF8(file, "\uFFFD"), Detail: why})
			continue
		}
		r.addresses[file] = rawAddress(file)
		if runs.Derived(file) && r.run.Record.Format == runs.Format {
			toDerive = append(toDerive, file)
			continue
		}
		if path.Ext(file) == ".md" && !runs.Derived(file) { // the run's page tells what derived files do
			r.addresses[file], texts[file] = slug(strings.ReplaceAll(file, "/", " "))+".html", content
		}
		if err := r.out.write(rawPath(file), content); err != nil {
			return story, digest, err
		}
	}
	if r.Evidence != EvidenceAll {
		redact(r.run)
	}
	story, digest = report.Story(r.run, r.verification, last)
	for _, file := range toDerive {
		if err := r.out.write(rawPath(file), derived(file, r.run, r.verification, story)); err != nil {
			return story, digest, err
		}
	}
	r.noteWithheld(&story)
	return story, digest, r.queueTexts(texts)
}

// withheld reports whether the run has a file that the site does not.
func (r runPages) withheld(file string) bool { return r.run.Has(file) && r.addresses[file] == "" }

func (r runPages) noteWithheld(story *report.Document) {
	var notice string
	switch n := len(r.run.Files) - len(r.addresses); {
	case r.Evidence == EvidenceNone:
		notice = "This site has no copies of the run's files, and shows no input that crashes the code. They are in the run folder."
	case r.run.Idle() && r.Evidence != EvidenceAll:
		notice = "To save room, this site has no copies of a quiet night's own files. They are in the run folder."
	case n > 0 && r.Evidence != EvidenceAll:
		notice = "This site withholds " + report.Count(n, "file") + " of the run, which may hold inputs that crash the code or tell a dependency's versions apart, or a model's transcripts. The run folder has them."
	default:
		return
	}
	outcome := &story.Sections[0]
	outcome.Blocks = append(outcome.Blocks, report.Block{Paragraph: report.Line{{Text: notice}}})
}

func (r runPages) queueDocument(name, layout string, document report.Document, data params) {
	if r.verification.Holds() && r.Evidence != EvidenceNone {
		document.MarkWithheld(r.withheld)
	}
	document.Relink(func(file string) string {
		// A file of the carried run is on that run's page.
		if r.run.Source != nil && strings.HasPrefix(file, r.run.Cite("")) {
			return rootFrom(path.Join(r.home, name)) + path.Join(r.homeOf(r.run.Source.Dir), "index.html")
		}
		// So is one of a run whose results were reused, if the site still has that run.
		if beside, found := strings.CutPrefix(path.Dir(file), "../"); found && r.siblings[beside] != "" {
			home := r.homeOf(filepath.Join(r.run.Dir, "..", beside))
			return rootFrom(path.Join(r.home, name)) + path.Join(home, "index.html")
		}
		return r.addresses[file]
	})
	document.LeadToSections(r.run.Tested().Pruned == nil)
	nameTheCopies(document)
	r.queueSplit(path.Join(r.home, name), target{folder: r.out, name: name}, layout, document, data)
}

// queueTexts gives each of the run's Markdown files a page.
func (r runPages) queueTexts(texts map[string][]byte) error {
	toRun := &parent{Title: report.Title(r.run), Page: "index.html"}
	for file, text := range texts {
		title, body := titleOf(text)
		if title != "" && path.Base(file) == runs.PacketTextFile.Name {
			title = "Review packet: " + title
		}
		if r.addresses[path.Join(path.Dir(file), runs.PatchFile.Name)] != "" {
			body = []byte(toCopy.Replace(string(body)))
		}
		html, err := renderMarkdown(body, func(target string) string {
			target, _ = url.PathUnescape(target) // a bad escape is no known file
			return r.addresses[path.Join(path.Dir(file), target)]
		}, false)
		if err != nil {
			return err
		}
		name := r.addresses[file]
		r.queue(path.Join(r.home, name), target{folder: r.out, name: name}, cmp.Or(title, path.Base(file)), "text",
			params{Parent: toRun, HTML: html, Source: rawAddress(file)})
	}
	return nil
}

var unsafeInURL = regexp.MustCompile(`[^A-Za-z0-9_/]+`)

// slug makes a path that Hugo and every server leave as it is. Different paths keep different slugs.
func slug(name string) string {
	const longest = 160
	safe := unsafeInURL.ReplaceAllString(name, "-")
	if safe == name && len(safe) <= longest {
		return safe
	}
	return safe[:min(len(safe), longest)] + "-" + strings.TrimPrefix(runs.Digest([]byte(name)), "sha256:")[:8]
}
