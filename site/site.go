// Package site renders run folders as a static site, whose links work from disk and under any path.
package site

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site/internal/hugo"
	"github.com/fleetproof/fleetproof/themes"
)

// Hugo holds all the pages of a build in memory, so it gets them a few hundred at a time.
const pagesAtOnce = 300

// Options say what to build and where.
type Options struct {
	Runs, Out   string
	BaseURL     string            // optional: it only adds canonical links
	Theme       string            // optional: a folder whose files replace the theme's
	WriteUps    map[string]string // a Markdown file for each repository that has one, by name
	Evidence    string            // which of a run's files to publish; EvidenceSafe by default
	TrustedKeys []crypto.PublicKey
}

// ErrNoRuns is matched by the error for a folder of runs that does not exist.
var ErrNoRuns = errors.New("there is no folder of runs")

// Build writes the site and returns the path of its first page. A damaged run
// gets a page that says so, and costs no other run its own.
func Build(ctx context.Context, options Options) (string, error) {
	dirs, err := runs.Find(options.Runs)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w at %s; run `fleetproof batch`, or name one with --runs", ErrNoRuns, options.Runs)
	} else if err != nil {
		return "", err
	}
	theme, err := themes.WithOverrides(options.Theme)
	if err != nil {
		return "", err
	}
	out, err := openOutput(ctx, options.Out)
	if err != nil {
		return "", err
	}
	defer out.close()
	b := &builder{Options: options, output: out, theme: theme, dirs: map[string]string{}}
	if b.memory, err = recall(out, options, theme); err != nil {
		return "", err
	}
	for _, dir := range dirs {
		if err := errors.Join(ctx.Err(), b.addRunIfChanged(dir)); err != nil {
			return "", err
		}
	}
	if err := b.addEstate(time.Now()); err != nil {
		return "", err
	}
	if err := b.memory.store(out); err != nil {
		return "", err
	}
	return filepath.Join(options.Out, "index.html"), out.finish()
}

type builder struct {
	Options
	*output
	memory  *memory
	theme   fs.FS
	pending []hugo.Page
	digests []report.Digest
	index   []searchEntry
	dirs    map[string]string // each run's folder, by its page
}

// params is what the theme's layouts see.
type params struct {
	Root       string           `json:"root"` // the way up to the top of the site
	Parent     *parent          `json:"parent,omitempty"`
	Fleet      *report.Fleet    `json:"fleet,omitempty"`
	Story      *report.Document `json:"story,omitempty"`
	HTML       string           `json:"html,omitempty"`
	Source     string           `json:"source,omitempty"`
	Signatures []signature      `json:"signatures,omitempty"`
	Badge      string           `json:"badge,omitempty"`
}

type parent struct {
	Title string `json:"title"`
	Page  string `json:"page"`
}

// queue adds a page, and renders once there are enough.
func (b *builder) queue(address, title, layout string, data params) error {
	data.Root = rootFrom(address)
	if b.pending = append(b.pending, hugo.Page{URL: "/" + address, Title: title, Layout: layout, Params: data}); len(b.pending) < pagesAtOnce {
		return nil
	}
	return b.render()
}

func rootFrom(address string) string { return strings.Repeat("../", strings.Count(address, "/")) }

func (b *builder) render() error {
	pages := b.pending
	b.pending = nil
	if len(pages) == 0 {
		return nil
	}
	return hugo.Render(b.theme, cmp.Or(b.BaseURL, "/"), pages, b.write)
}
