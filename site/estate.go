package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// address is where the site has the page of one kind and name.
// A list has no kind and lies at the top, where no repository or team that is called "index" can take its place.
func address(kind, name string) string {
	if kind == "" {
		return cmp.Or(name, "index") + ".html"
	}
	return path.Join(kind, slug(strings.ReplaceAll(name, "/", "\x00"))) + ".html"
}

// estateOf computes the model of the fleet from its runs and its batches' records.
func (b *builder) estateOf(digests []report.Digest, now time.Time) (report.Estate, error) {
	ids, err := runs.BatchIDs(b.Runs)
	var batches []report.BatchDigest
	for _, id := range ids {
		record, err := runs.LoadBatch(b.Runs, id)
		if err != nil {
			record = &runs.Batch{ID: id, Started: runs.BatchStart(id), Problems: []string{"Its record is damaged: " + err.Error()}}
		}
		batches = append(batches, report.DigestOfBatch(record))
	}
	return report.EstateOf(digests, batches, report.View{Now: cmp.Or(b.Now, now), StandsFor: b.StandsFor, Address: address, Security: b.Security}), err
}

// addEstate writes the pages about many runs. The fleet page goes last, so that it never links to a page that is not there yet.
func (b *builder) addEstate(ctx context.Context, built []builtRun, packages *inventory, now time.Time) error {
	digests, dirs := make([]report.Digest, len(built)), map[string]string{}
	for i, run := range built {
		digests[i], dirs[run.Digest.Page] = run.Digest, run.dir
	}
	estate, err := b.estateOf(digests, now)
	if err != nil {
		return err
	}
	if b.Judge != nil {
		b.Judge(estate)
	}
	index := []searchEntry{{Title: "Packages", Page: address("packages", "index")}}
	var pages []func(*press) error
	add := func(entry searchEntry, page func(*press) error) {
		index, pages = append(index, entry), append(pages, page)
	}
	for page, document := range estate.Pages() {
		add(searchEntry{Title: document.Title, Page: page, Words: document.Keywords}, func(p *press) error { return p.addDocument(page, "story", document, params{}) })
	}
	for repository, latest := range estate.Repositories {
		add(searchEntry{Title: latest.Repository, Page: address("repositories", latest.Repository), Words: "repository " + latest.Team},
			func(p *press) error { return p.addRepository(repository, latest, dirs, packages) })
	}
	parts := estate.Parts()
	for _, part := range parts {
		add(searchEntry{Title: part.Name, Page: part.Address}, func(p *press) error { return p.addFleet(estate, part) })
	}
	pages = append(pages, func(p *press) error { return p.addSearch(index, digests) })
	err = errors.Join(b.writeTrends(estate.Trend()), b.writeFeed(estate.Regressions()), b.writeMembers(estate.Members()), b.writeAdvisories(estate, parts),
		b.inParallel(ctx, len(pages), func(p *press, i int) error { return pages[i](p) }))
	if err != nil {
		return err
	}
	return b.inParallel(ctx, 1, func(p *press, _ int) error {
		return errors.Join(p.addPackages(packages), p.render(), p.addFleet(estate, estate.Whole()))
	})
}

func (p *press) addFleet(estate report.Estate, part report.Part) error {
	overview, fleet := part.Overview(), part.Fleet()
	overview.Title, fleet.Filters = part.Name, estate.Filters(part)
	if p.Theme == "" { // only a user's layout may need more than to know that there are some
		fleet.Repositories = fleet.Repositories[:min(len(fleet.Repositories), 1)]
	}
	foldSections(&overview, "regressions", "advisories", "fixing", "generators", "batches", "data")
	answers := part.Answers()
	answers.Relink(func(target string) string { return rootFrom(part.Address) + target })
	return p.addDocument(part.Address, "fleet", overview, params{Fleet: &fleet, Answers: &answers})
}

// foldSections puts some sections last, and has the page show them on request.
func foldSections(document *report.Document, ids ...string) {
	var open, folded []report.Section
	for _, section := range document.Sections {
		if section.Folded = slices.Contains(ids, section.ID); section.Folded {
			folded = append(folded, section)
		} else {
			open = append(open, section)
		}
	}
	document.Sections = append(open, folded...)
}

func (p *press) addDocument(page, layout string, document report.Document, data params) error {
	document.Relink(func(target string) string { return rootFrom(page) + target })
	data.Current = page
	p.queueSplit(page, target{folder: p.top, name: page}, layout, document, data)
	return nil
}

// addRepository takes the runs' folders by their pages.
func (p *press) addRepository(repository report.Estate, latest report.Digest, dirs map[string]string, packages *inventory) error {
	var run *runs.Run
	if dir := dirs[latest.Page]; dir != "" {
		run = p.offered(dir)
	}
	packages.add(repository, latest.Repository, func(page string) *runs.Worklist {
		if run != nil && run.Tested().Dir == dirs[page] {
			return run.Tested().Worklist
		}
		return p.offered(dirs[page]).Tested().Worklist
	})
	page := address("repositories", latest.Repository)
	badge := strings.TrimSuffix(address("badges", latest.Repository), ".html") + ".svg"
	data := params{Badge: rootFrom(page) + badge}
	if file := p.WriteUps[latest.Repository]; file != "" {
		text, err := os.ReadFile(file)
		if err == nil {
			data.HTML, err = renderMarkdown(text, webAddress, true)
		}
		if err != nil {
			return fmt.Errorf("the write-up of %s: %w", latest.Repository, err)
		}
	}
	document := repository.RepositoryPage(run)
	for _, section := range document.Sections {
		highlight(section.Blocks)
	}
	err := p.writeExports(repository, latest.Repository, run, &document)
	if run != nil {
		err = errors.Join(err, p.addOffer(latest.Repository, run.Tested(), &document))
	}
	foldSections(&document, "generators", "exports")
	return errors.Join(err, p.top.write(badge, badgeSVG(repository.Badge())), p.addDocument(page, "story", document, data))
}
