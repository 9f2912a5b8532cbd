package site

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// address is where the site has the page of one kind and name.
func address(kind, name string) string {
	return path.Join(kind, slug(strings.ReplaceAll(name, "/", "\x00"))) + ".html"
}

// addEstate writes the pages about many runs. The fleet page goes last, so that it never links to a page that is not there yet.
func (b *builder) addEstate(now time.Time) error {
	estate := report.NewEstate(b.digests, now, address)
	for page, document := range estate.Pages() {
		b.index = append(b.index, searchEntry{Title: document.Title, Page: page})
		if err := b.queueDocument(page, "story", document, params{}); err != nil {
			return err
		}
	}
	for repository, latest := range estate.Repositories {
		if err := b.addRepository(repository, latest); err != nil {
			return err
		}
	}
	for _, part := range estate.Parts() {
		b.index = append(b.index, searchEntry{Title: part.Name, Page: part.Address})
		if err := b.addFleet(part.Address, part.Name, part.Estate); err != nil {
			return err
		}
	}
	if err := errors.Join(b.writeTrends(estate.Trend()), b.writeFeed(estate.Regressions()), b.addSearch(), b.render()); err != nil {
		return err
	}
	return errors.Join(b.addFleet("index.html", "Fleet", estate), b.render())
}

func (b *builder) addFleet(page, title string, estate report.Estate) error {
	overview := estate.Overview()
	overview.Title = title
	return b.queueDocument(page, "fleet", overview, params{Fleet: new(estate.Fleet())})
}

func (b *builder) queueDocument(page, layout string, document report.Document, data params) error {
	document.Relink(func(target string) string { return rootFrom(page) + target })
	data.Story = &document
	return b.queue(page, document.Title, layout, data)
}

func (b *builder) addRepository(repository report.Estate, latest report.Digest) error {
	run, err := runs.Load(b.dirs[latest.Page])
	if err != nil {
		return err
	}
	page := address("repositories", latest.Repository)
	b.index = append(b.index, searchEntry{Title: latest.Repository, Page: page, Words: "repository " + latest.Team})
	badge := strings.TrimSuffix(address("badges", latest.Repository), ".html") + ".svg"
	data := params{Badge: rootFrom(page) + badge}
	if file := b.WriteUps[latest.Repository]; file != "" {
		text, err := os.ReadFile(file)
		if err == nil {
			data.HTML, err = renderMarkdown(text, func(string) string { return "" })
		}
		if err != nil {
			return fmt.Errorf("the write-up of %s: %w", latest.Repository, err)
		}
	}
	return errors.Join(b.write(badge, badgeSVG(repository.Badge())), b.queueDocument(page, "story", repository.RepositoryPage(run), data))
}
