package site

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/site/internal/hugo"
)

// Hugo holds all the pages of a build in memory, so these two bound ours.
const (
	bytesAtOnce = 2 << 20 // of pages' data
	mostPresses = 4
)

// A press has three open files for each folder whose pages are pending, and a process may be limited to 1,024.
const foldersAtOnce = 75

// A press collects pages and has Hugo render them. It is for one goroutine.
type press struct {
	*builder
	pending []hugo.Page
	size    int               // of their data
	targets map[string]target // by address
	open    []*folder         // of the runs whose pages are pending
}

// A target is where a page goes.
type target struct {
	folder *folder
	name   string
	rows   bool // it is a further page of a table, and gets a script of its rows
}

func (to target) script() string { return strings.TrimSuffix(to.name, ".html") + ".js" }

func (to target) write(page []byte) error {
	if to.rows {
		if err := to.folder.write(to.script(), rowsScript(page)); err != nil {
			return err
		}
	}
	return to.folder.write(to.name, page)
}

// keep keeps what the last build wrote, and reports whether all of that is still there.
func (to target) keep() bool {
	return (!to.rows || to.folder.keepIfPresent(to.script())) && to.folder.keepIfPresent(to.name)
}

// params is what the theme's layouts see.
type params struct {
	Root       string              `json:"root"` // the way up to the top of the site
	Parent     *parent             `json:"parent,omitempty"`
	Fleet      *report.Fleet       `json:"fleet,omitempty"`
	Story      *report.Document    `json:"story,omitempty"`
	HTML       string              `json:"html,omitempty"`
	Source     string              `json:"source,omitempty"`
	Signatures []signature         `json:"signatures,omitempty"`
	Badge      string              `json:"badge,omitempty"`
	Answers    *report.Document    `json:"answers,omitempty"`
	Lines      []report.SourceLine `json:"lines,omitempty"`
	Current    string              `json:"current,omitempty"` // the address of the navigation bar's entry that the page is
}

type parent struct {
	Title string `json:"title"`
	Page  string `json:"page"`
}

// inParallel calls do for each number below n, and renders all that it queued.
func (b *builder) inParallel(ctx context.Context, n int, do func(p *press, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0)+1, mostPresses) { // one more than the cores, which works while another waits for the disk
		group.Go(func() error {
			p := &press{builder: b, targets: map[string]target{}}
			defer p.closeRuns()
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if err := errors.Join(ctx.Err(), do(p, i), p.renderIfFull()); err != nil {
					return err
				}
			}
			return p.render()
		})
	}
	return group.Wait()
}

func (p *press) queue(address string, to target, title, layout string, data params) {
	data.Root = rootFrom(address)
	page := hugo.NewPage("/"+address, title, layout, data)
	// A run's pages are kept or made as a whole, by the state of its files.
	if !strings.HasPrefix(address, runsFolder+"/") && p.memory.notePage(address, page) && to.keep() {
		return
	}
	p.pending, p.size = append(p.pending, page), p.size+len(page)
	p.targets[address] = to
}

func rootFrom(address string) string { return strings.Repeat("../", strings.Count(address, "/")) }

func (p *press) renderIfFull() error {
	if p.size < bytesAtOnce && len(p.open) < foldersAtOnce {
		return nil
	}
	return p.render()
}

func (p *press) render() (err error) {
	defer p.closeRuns()
	if len(p.pending) > 0 {
		err = hugo.Render(p.theme, cmp.Or(p.BaseURL, "/"), p.pending, p.publish)
	}
	p.pending, p.size, p.targets = nil, 0, map[string]target{}
	for _, run := range p.open {
		if err == nil {
			err = run.finish()
		}
	}
	return err
}

// publish writes a file that Hugo has made.
func (p *press) publish(name string, content []byte) error {
	if to, isPage := p.targets[name]; isPage {
		return to.write(content)
	}
	p.memory.noteAsset(name)
	return p.top.write(name, content)
}

func (p *press) closeRuns() {
	for _, run := range p.open {
		run.close()
	}
	p.open = nil
}
