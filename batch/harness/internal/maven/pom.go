package maven

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
)

type coordinates struct {
	Group    string `xml:"groupId"`
	Artifact string `xml:"artifactId"`
	Version  string `xml:"version"`
}

func (c coordinates) name() string { return c.Group + ":" + c.Artifact }

func (c coordinates) String() string { return strings.TrimSuffix(c.name()+":"+c.Version, ":") }

// Coordinates become paths in a repository and in the cache, so these admit no way out of a folder.
var (
	validName    = regexp.MustCompile(`^[\w-][\w.-]*:[\w-][\w.-]*$`)
	validVersion = regexp.MustCompile(`^\w[\w.+~-]*$`)
)

func (c coordinates) valid() bool {
	return validName.MatchString(c.name()) && validVersion.MatchString(c.Version)
}

// fault says why coordinates name no one release.
func (c coordinates) fault() error {
	switch undefined := reference.FindString(c.String()); {
	case undefined != "":
		return fmt.Errorf("%s uses %s, which has no value in its POMs or .mvn/maven.config", c.name(), undefined)
	case c.Version == "":
		return fmt.Errorf("%s has no version", c.name())
	case !c.valid():
		return fmt.Errorf("%q is not a group, artifact and version", c)
	}
	return nil
}

// folder holds all versions of an artifact in a repository.
func (c coordinates) folder() string { return strings.ReplaceAll(c.Group, ".", "/") + "/" + c.Artifact }

type dependency struct {
	coordinates
	Type       string        `xml:"type"`
	Classifier string        `xml:"classifier"`
	Scope      string        `xml:"scope"`
	Optional   string        `xml:"optional"`
	Exclusions []coordinates `xml:"exclusions>exclusion"`
}

// A key is what Maven keeps one version of.
type key struct{ name, extension, classifier string }

// jarTypes are the types that stand for a jar, each with its classifier.
var jarTypes = map[string]string{"": "", "ejb": "", "maven-plugin": "", "ejb-client": "client", "java-source": "sources", "javadoc": "javadoc", "test-jar": "tests"}

func (d dependency) key() key {
	if classifier, isJar := jarTypes[d.Type]; isJar {
		return key{d.name(), "jar", cmp.Or(d.Classifier, classifier)}
	}
	return key{d.name(), d.Type, d.Classifier}
}

// contents are what a POM inherits, and what a profile can add.
type contents struct {
	Properties   properties   `xml:"properties"`
	Modules      []string     `xml:"modules>module"`
	Dependencies []dependency `xml:"dependencies>dependency"`
	Managed      []dependency `xml:"dependencyManagement>dependencies>dependency"`
	Repositories []repository `xml:"repositories>repository"`
}

// A pom is a file as it is written.
type pom struct {
	XMLName xml.Name `xml:"project"`
	coordinates
	contents
	Parent *struct {
		coordinates
		Path *string `xml:"relativePath"`
	} `xml:"parent"`
	Packaging  string       `xml:"packaging"`
	Profiles   []profile    `xml:"profiles>profile"`
	Relocation *coordinates `xml:"distributionManagement>relocation"`

	file string // in the commit; empty for a published POM
}

// identity takes from the parent what the POM leaves out.
func (p *pom) identity() coordinates {
	if p.Parent == nil {
		return p.coordinates
	}
	return coordinates{cmp.Or(p.Group, p.Parent.Group), p.Artifact, cmp.Or(p.Version, p.Parent.Version)}
}
