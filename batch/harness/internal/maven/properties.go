package maven

import (
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Limits on expansion, which end a property that refers to itself or doubles with each step.
const (
	deepestReference = 20
	longestValue     = 2000
)

var reference = regexp.MustCompile(`\$\{[^}]+\}`)

type properties map[string]string

func (p *properties) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	var element struct {
		All []struct {
			XMLName xml.Name
			Value   string `xml:",chardata"`
		} `xml:",any"`
	}
	err := decoder.DecodeElement(&element, &start)
	*p = properties{}
	for _, property := range element.All {
		(*p)[property.XMLName.Local] = property.Value
	}
	return err
}

// layers are properties in their order of precedence.
type layers []properties

func (l layers) value(name string) (string, bool) {
	for _, layer := range l {
		if value, defined := layer[name]; defined {
			return value, true
		}
	}
	return "", false
}

// expand leaves in place a reference that has no value.
func (l layers) expand(text string) string {
	expanded := text
	for range deepestReference {
		if !strings.Contains(expanded, "${") {
			return expanded
		}
		before, length := expanded, len(expanded)
		expanded = reference.ReplaceAllStringFunc(before, func(found string) string {
			value, defined := l.value(found[2 : len(found)-1])
			if length += len(value); !defined || length > longestValue {
				return found
			}
			return value
		})
		if expanded == before {
			return expanded
		}
	}
	return text
}

func (l layers) expandAll(texts ...*string) {
	for _, text := range texts {
		*text = l.expand(*text)
	}
}

func (l layers) coordinates(c coordinates) coordinates {
	l.expandAll(&c.Group, &c.Artifact, &c.Version)
	return c
}

func (l layers) dependencies(written []dependency) []dependency {
	expanded := slices.Clone(written)
	for i := range expanded {
		d := &expanded[i]
		l.expandAll(&d.Group, &d.Artifact, &d.Version, &d.Type, &d.Classifier, &d.Scope, &d.Optional)
		d.Exclusions = slices.Clone(d.Exclusions)
		for j, exclusion := range d.Exclusions {
			d.Exclusions[j] = l.coordinates(exclusion)
		}
	}
	return expanded
}

func (l layers) repositories(written []repository) []repository {
	expanded := slices.Clone(written)
	for i := range expanded {
		r := &expanded[i]
		l.expandAll(&r.ID, &r.URL, &r.Releases, &r.Snapshots)
	}
	return expanded
}

// projectProperties are the values that a POM has about itself, under a prefix.
func projectProperties(p *pom, prefixes ...string) properties {
	own := p.identity()
	values := properties{"groupId": own.Group, "artifactId": own.Artifact, "version": own.Version, "packaging": p.Packaging}
	if p.Parent != nil {
		values["parent.groupId"], values["parent.artifactId"], values["parent.version"] = p.Parent.Group, p.Parent.Artifact, p.Parent.Version
	}
	if p.file != "" {
		values["basedir"] = commitFolder + strings.TrimSuffix("/"+path.Dir(p.file), "/.")
		values["baseUri"] = "file://" + values["basedir"] + "/"
	}
	prefixed := properties{}
	for _, prefix := range prefixes {
		for name, value := range values {
			prefixed[prefix+name] = value
		}
	}
	return prefixed
}
