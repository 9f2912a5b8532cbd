package maven

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const deepestInheritance = 50

// A model is a POM with its profiles, parents and properties applied. It is never changed once built.
type model struct {
	coordinates
	written      *pom // nil if it could not be had
	dependencies []dependency
	managed      map[key]dependency
	imports      []dependency
	repositories []repository // where its parents, BOMs and dependencies are looked for
	relocation   *coordinates
	inactive     []profile // of the repository's own POM
	problems     []error
}

func (m *model) own() bool { return m.written != nil && m.written.file != "" }

// overlay joins two lists of dependencies. The later one's entry replaces the earlier's in its place, or else gives way.
func overlay(earlier, later []dependency, replace bool) []dependency {
	joined, places := slices.Clone(earlier), map[key]int{}
	for i, d := range joined {
		places[d.key()] = i
	}
	for _, d := range later {
		if i, known := places[d.key()]; !known {
			joined, places[d.key()] = append(joined, d), len(joined)
		} else if replace {
			joined[i] = d
		}
	}
	return joined
}

func (p *pom) withProfiles(b build) contents {
	active, _ := b.split(p.Profiles)
	all := contents{Properties: properties{}}
	for _, part := range slices.Concat([]profile{{contents: p.contents}}, active) {
		maps.Copy(all.Properties, part.Properties)
		all.Dependencies, all.Managed = overlay(all.Dependencies, part.Dependencies, true), overlay(all.Managed, part.Managed, true)
		all.Modules, all.Repositories = append(all.Modules, part.Modules...), slices.Concat(part.Repositories, all.Repositories)
	}
	return all
}

// inherit gives a model that lacks only its BOMs. Known are the repositories of the POMs that led to a published one.
func (r *resolver) inherit(ctx context.Context, start *pom, known []repository) *model {
	m, b := &model{written: start}, r.reactor.build(start)
	// Neither the environment nor the settings' properties are here: a POM could send a secret away in an address.
	values := layers{projectProperties(start, "project.", "pom."), b.properties}
	last := layers{platform, projectProperties(start, "")}
	var all contents
	for p, depth := start, 0; p != nil; depth++ {
		own := p.withProfiles(b)
		values = append(values, own.Properties)
		all.Dependencies, all.Managed = overlay(all.Dependencies, own.Dependencies, false), overlay(all.Managed, own.Managed, false)
		all.Repositories = append(all.Repositories, own.Repositories...)
		soFar := slices.Concat(values, last)
		m.repositories = distinct(r.settings.repositories, known, soFar.repositories(all.Repositories), []repository{central})
		if p.Parent == nil {
			break
		}
		if depth == deepestInheritance {
			m.problems = append(m.problems, fmt.Errorf("the parents of %s form a circle", start.identity().name()))
			break
		}
		var err error
		if p, err = r.parent(ctx, p, soFar, m.repositories); err != nil {
			m.problems = append(m.problems, fmt.Errorf("the parent %w", err))
		}
	}
	values = append(values, last...)
	m.coordinates, m.dependencies = values.coordinates(start.identity()), values.dependencies(all.Dependencies)
	m.managed = map[key]dependency{}
	for _, d := range values.dependencies(all.Managed) {
		if d.Scope == "import" {
			m.imports = append(m.imports, d)
		} else if _, known := m.managed[d.key()]; !known {
			m.managed[d.key()] = d
		}
	}
	if start.Relocation != nil {
		m.relocation = new(values.coordinates(*start.Relocation))
	}
	if m.own() {
		_, m.inactive = b.split(start.Profiles)
		for i, p := range m.inactive {
			m.inactive[i].Dependencies = slices.Concat(layers{p.Properties}, values).dependencies(p.Dependencies)
		}
	}
	return m
}

func (r *resolver) parent(ctx context.Context, child *pom, values layers, repositories []repository) (*pom, error) {
	want := values.coordinates(child.Parent.coordinates)
	if want.Artifact == "" {
		return nil, errors.New("has no artifactId, which only Maven 4 allows")
	}
	if own := r.reactor.parent(child, want); own != nil {
		return own, nil
	}
	want, err := r.choose(ctx, want, repositories, nil)
	if err != nil {
		return nil, err
	}
	return r.fetcher.pom(ctx, want, repositories)
}

// complete imports a model's BOMs, and gives its dependencies what is managed. Importers are the BOMs that led here.
func (r *resolver) complete(ctx context.Context, inherited *model, importers []coordinates) *model {
	m := *inherited
	m.managed, m.dependencies, m.problems = maps.Clone(m.managed), slices.Clone(m.dependencies), slices.Clone(m.problems)
	inParallel(m.imports, func(bom dependency) {
		if bom.valid() && r.ownPOM(ctx, bom.coordinates) == nil {
			_, _ = r.fetcher.pom(ctx, bom.coordinates, m.repositories) // the loop below meets the error again
		}
	})
	importers = append(slices.Clone(importers), m.coordinates)
	for _, bom := range m.imports {
		if slices.Contains(importers, bom.coordinates) || len(importers) > deepestInheritance {
			m.problems = append(m.problems, fmt.Errorf("the BOM %s imports itself", bom.coordinates))
			continue
		}
		imported := r.load(ctx, bom.coordinates, m.repositories, nil, importers)
		if len(imported.problems) > 0 {
			m.problems = append(m.problems, fmt.Errorf("importing %s: %w", bom.name(), imported.problems[0]))
		}
		for k, d := range imported.managed {
			if _, known := m.managed[k]; !known {
				m.managed[k] = d
			}
		}
	}
	for i, d := range m.dependencies {
		managed := m.managed[d.key()]
		d.Version, d.Scope = cmp.Or(d.Version, managed.Version), cmp.Or(d.Scope, managed.Scope)
		if len(d.Exclusions) == 0 {
			d.Exclusions = managed.Exclusions
		}
		m.dependencies[i] = d
	}
	return &m
}

// load gives the model of a module or else of a published POM, at a version within all of ranges.
func (r *resolver) load(ctx context.Context, want coordinates, repositories []repository, ranges []string, importers []coordinates) *model {
	if own := r.ownPOM(ctx, want); own != nil {
		return r.ownModel(ctx, own, importers)
	}
	chosen, err := r.choose(ctx, want, repositories, ranges)
	if err != nil {
		return &model{coordinates: want, problems: []error{err}}
	}
	return r.published.first(fmt.Sprint(chosen, repositories), func() *model {
		p, err := r.fetcher.pom(ctx, chosen, repositories)
		if err != nil {
			return &model{coordinates: chosen, problems: []error{err}}
		}
		m := r.inherit(ctx, p, repositories)
		m.coordinates = chosen // what a POM says of itself may be wrong
		return r.complete(ctx, m, importers)
	})
}

func (r *resolver) ownInherited(ctx context.Context, p *pom) *model {
	return r.inherited.once(p, func() *model { return r.inherit(ctx, p, nil) })
}

func (r *resolver) ownModel(ctx context.Context, p *pom, importers []coordinates) *model {
	return r.ownModels.first(p, func() *model { return r.complete(ctx, r.ownInherited(ctx, p), importers) })
}

// ownPOM returns nil for what is not a module. Another version of a module is a published release, as in Maven.
func (r *resolver) ownPOM(ctx context.Context, want coordinates) *pom {
	for _, p := range r.reactor.poms {
		if p.Artifact != want.Artifact && !strings.Contains(p.Artifact, "${") {
			continue
		}
		if m := r.ownInherited(ctx, p); m.name() == want.name() && (admits(want.Version, m.Version) || reference.MatchString(m.Version)) {
			return p
		}
	}
	return nil
}
