package site

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// runPages writes the part of the site that is one run's.
type runPages struct {
	*press
	run          *runs.Run
	verification runs.Verification
	home         string
	out          *folder
	addresses    map[string]string // of each published file, from the run's page
}

// addRun copies a run's files, and queues its pages. last is the run before it in the same folder.
func (p *press) addRun(dir, home string, last *report.Digest) (report.Digest, error) {
	r := runPages{press: p, run: runs.Examine(dir), home: home, addresses: map[string]string{}}
	r.verification = p.Policy.Verify(r.run)
	var err error
	if r.out, err = p.top.sub(home); err != nil {
		return report.Digest{}, err
	}
	p.open = append(p.open, r.out)
	if err := r.addFiles(); err != nil {
		return report.Digest{}, err
	}
	withheld := p.Evidence != EvidenceAll && withholdReproducers(r.run)
	story, digest := report.Story(r.run, r.verification, last)
	digest.Page = path.Join(home, "index.html")
	if withheld {
		outcome := &story.Sections[0]
		outcome.Blocks = append(outcome.Blocks, report.Block{Paragraph: report.Line{{Text: "Inputs that crash its code or tell a dependency's versions apart are in the run folder, and not on this site."}}})
	}
	repository := &parent{Title: digest.Repository, Page: rootFrom(digest.Page) + address("repositories", digest.Repository)}
	r.queueDocument("index.html", "story", story, params{Parent: repository})
	return digest, nil
}

func (r runPages) queueDocument(name, layout string, document report.Document, data params) {
	document.Relink(func(file string) string {
		// A file of the carried run is on that run's page.
		if r.run.Source != nil && strings.HasPrefix(file, r.run.Cite("")) {
			return rootFrom(path.Join(r.home, name)) + path.Join(r.homeOf(r.run.Source.Dir), "index.html")
		}
		return r.addresses[file]
	})
	data.Story = &document
	r.queue(path.Join(r.home, name), target{r.out, name}, document.Title, layout, data)
}

// addFiles copies the files that may be published, and queues the pages that show them.
func (r runPages) addFiles() error {
	texts, signing := map[string][]byte{}, map[string][]byte{}
	for file, content := range r.run.Contents(published(r.run, r.Evidence)) {
		if err := r.out.write(rawPath(file), content); err != nil {
			return err
		}
		r.addresses[file] = rawAddress(file)
		switch name := path.Base(file); {
		case path.Ext(file) == ".md" && !runs.Derived(file): // the run's page tells what derived files do
			r.addresses[file], texts[file] = slug(strings.ReplaceAll(file, "/", " "))+".html", content
		case name == runs.EnvelopeName || name == runs.PublicKeyName:
			signing[file] = content
		}
	}
	toRun := &parent{Title: report.Title(r.run), Page: "index.html"}
	for file, text := range texts {
		html, err := renderMarkdown(text, func(target string) string { return r.addresses[path.Join(path.Dir(file), target)] })
		if err != nil {
			return err
		}
		name := r.addresses[file]
		r.queue(path.Join(r.home, name), target{r.out, name}, path.Base(file), "text", params{Parent: toRun, HTML: html, Source: rawAddress(file)})
	}
	r.queueDocument("evidence.html", "evidence", report.Evidence(r.run, r.verification), params{Parent: toRun, Signatures: signatures(r.verification, signing)})
	return nil
}

// rawPath ends in .txt, so that no server or browser takes a run's file for active content.
func rawPath(file string) string { return path.Join("files", file) + ".txt" }

func rawAddress(file string) string { return (&url.URL{Path: rawPath(file)}).EscapedPath() }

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
