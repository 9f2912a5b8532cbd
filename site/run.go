package site

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// addRunIfChanged keeps the pages of a run whose files and predecessor are as the last build saw them.
func (b *builder) addRunIfChanged(dir string) error {
	within, err := filepath.Rel(b.Runs, dir)
	if err != nil {
		return err
	}
	home := path.Join("runs", slug(filepath.ToSlash(within)))
	state := fingerprint(dir)
	known, unchanged := b.memory.earlier[home]
	if unchanged = unchanged && known.State == state+digestOf(b.before(known.Digest)) && b.keep(home); !unchanged {
		if known.Digest, err = b.addRun(dir, home); err != nil {
			return err
		}
		known.State = state + digestOf(b.before(known.Digest))
	}
	b.memory.Runs[home] = known
	b.digests, b.dirs[known.Digest.Page] = append(b.digests, known.Digest), dir
	return nil
}

func (b *builder) addRun(dir, home string) (report.Digest, error) {
	run, err := runs.Load(dir)
	if err != nil {
		return report.Digest{}, err
	}
	verification, err := evidence.Verify(run, b.TrustedKeys)
	if err != nil {
		return report.Digest{}, err
	}
	digest := report.DigestOf(run, verification, path.Join(home, "index.html"))
	return digest, b.addRunPages(run, verification, digest)
}

// addRunPages copies a run's files, and queues its pages.
func (b *builder) addRunPages(run *runs.Run, verification runs.Verification, digest report.Digest) error {
	page, home := digest.Page, path.Dir(digest.Page)
	addresses, texts, err := b.copyFiles(run, home)
	if err != nil {
		return err
	}
	for file, text := range texts {
		html, err := renderMarkdown(text, func(target string) string { return addresses[path.Join(path.Dir(file), target)] })
		if err == nil {
			err = b.queue(path.Join(home, addresses[file]), path.Base(file), "text", params{
				Parent: &parent{Title: report.Title(run), Page: "index.html"}, HTML: html, Source: rawAddress(file),
			})
		}
		if err != nil {
			return err
		}
	}
	withheld := b.Evidence != EvidenceAll && withholdReproducers(run)
	story := report.Story(run, verification, b.before(digest))
	if withheld {
		outcome := &story.Sections[0]
		outcome.Blocks = append(outcome.Blocks, report.Block{Paragraph: report.Line{{Text: "The inputs that reproduce its defects are in the run folder, and not on this site."}}})
	}
	story.Relink(func(file string) string { return addresses[file] })
	if err := b.addEvidence(run, verification, home, addresses); err != nil {
		return err
	}
	repository := &parent{Title: digest.Repository, Page: rootFrom(page) + address("repositories", digest.Repository)}
	return b.queue(page, story.Title, "story", params{Parent: repository, Story: &story})
}

// before returns the repository's previous run. A repository's folders are named by time, so it was the last one added.
func (b *builder) before(digest report.Digest) *report.Digest {
	if len(b.digests) == 0 {
		return nil
	}
	if last := b.digests[len(b.digests)-1]; last.Repository == digest.Repository && last.Started.Before(digest.Started) {
		return &last
	}
	return nil
}

// copyFiles returns the address of each file that could be read, from the run's page, and the Markdown files' text.
func (b *builder) copyFiles(run *runs.Run, home string) (addresses map[string]string, texts map[string][]byte, err error) {
	folder, err := runs.OpenFolder(run.Dir)
	if err != nil {
		return nil, nil, err
	}
	defer folder.Close()
	addresses, texts = map[string]string{}, map[string][]byte{}
	for _, file := range published(run, b.Evidence) {
		content, err := folder.Read(file)
		if err != nil {
			continue // the page names it, with no link
		}
		if err := b.write(path.Join(home, rawPath(file)), content); err != nil {
			return nil, nil, err
		}
		addresses[file] = rawAddress(file)
		if path.Ext(file) == ".md" && file != runs.StoryFile {
			addresses[file], texts[file] = slug(strings.ReplaceAll(file, "/", " "))+".html", content
		}
	}
	return addresses, texts, nil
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
