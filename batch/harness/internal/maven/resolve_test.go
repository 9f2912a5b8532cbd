package maven

import (
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

func when(id, condition string, inner ...string) string {
	return tag("profile", tag("id", id), tag("activation", condition), strings.Join(inner, ""))
}

var library = published(files{
	"leaf:1": "", "leaf:2": "", "leaf:2.5-rc1": "", "leaf:3": "", "leaf:10": "", "twig:1": "", "twig:2": needs("leaf:3"),
	"one:1": needs("leaf:1"), "two:1": needs("leaf:2"), "far:1": needs("one:1"), "both:1": needs("twig:2", "one:1"),
	"private:1": needs("leaf:1"+forTests, "one:1 <scope>provided</scope>", "two:1 <optional>true</optional>", "twig:1 <scope>runtime</scope>"),
	"ranged:1":  needs("leaf:[2,3]"), "ring:1": needs("link:1"), "link:1": needs("ring:1", "app:0.9"), "app:0.9": needs("twig:1"),
	"base:1":     tag("properties", tag("leaf.version", "1")) + manages("leaf:${leaf.version}") + needs("twig:1"),
	"heir:1":     parent("base:1") + needs("leaf"),
	"bom:1":      manages("leaf:2", "inner:1"+bom),
	"inner:1":    manages("leaf:3", "twig:${project.version}"),
	"selfish:1":  manages("leaf:3") + needs("one:1"),
	"old:1":      tag("distributionManagement", tag("relocation", tag("artifactId", "one"))),
	"native:1":   needs("leaf:1 <classifier>${os.detected.name}</classifier>"),
	"orphan:1":   parent("gone:1") + needs("leaf:1"),
	"loop:1":     parent("loop:1"),
	"loop-bom:1": manages("loop-bom:1" + bom),
	"moving:1":   tag("distributionManagement", tag("relocation", tag("version", "2"))),
	"moving:2":   tag("distributionManagement", tag("relocation", tag("version", "1"))),
	"jdk:1":      tag("profiles", when("old", "<jdk>(,9)</jdk>", needs("twig:1")), when("new", "<jdk>[9,)</jdk>", needs("leaf:1"))),
})

func TestGraph(t *testing.T) {
	useSettings(t, mirrorOf("*", serve(t, httptest.NewServer, library, nil).URL))
	for name, c := range map[string]struct{ pom, want, cause string }{
		"the nearest wins":             {needs("far:1", "two:1"), "far:1@1 leaf:2@2 one:1@2 two:1@1", ""},
		"then the first":               {needs("two:1", "one:1"), "leaf:2@2 one:1@1 two:1@1", ""},
		"a loser brings nothing":       {needs("twig:1", "both:1"), "both:1@1 leaf:1@3 one:1@2 twig:1@1", ""},
		"the last of two declarations": {needs("leaf:1", "leaf:2"), "leaf:2@1", ""},
		"what is not passed on":        {needs("private:1"), "private:1@1 twig:1@2", ""},
		"our own optional":             {needs("one:1 <optional>true</optional>"), "leaf:1@2 one:1@1", ""},
		"test scope passes down":       {needs("one:1" + forTests), "leaf:1@2t one:1@1t", ""},
		"the widest scope":             {needs("one:1"+forTests, "two:1"), "leaf:1@2 one:1@1t two:1@1", ""},
		"a direct scope stands":        {needs("leaf:1"+forTests, "two:1"), "leaf:1@1t two:1@1", ""},
		"a deep exclusion":             {needs("far:1 " + without("leaf")), "far:1@1 one:1@2", ""},
		"a wildcard exclusion":         {needs("far:1 "+without("*"), "two:1"), "far:1@1 leaf:2@2 two:1@1", ""},
		"management":                   {manages("leaf:3"+forTests) + needs("one:1"), "leaf:3@2t one:1@1", ""},
		"but not of a direct version":  {manages("leaf:3") + needs("leaf:1"), "leaf:1@1", ""},
		"nor a dependency's":           {needs("selfish:1"), "leaf:1@3 one:1@2 selfish:1@1", ""},
		"a managed exclusion":          {manages("one:1 "+without("leaf")) + needs("far:1"), "far:1@1 one:1@2", ""},
		"a parent's property, changed": {parent("base:1") + tag("properties", tag("leaf.version", "3")) + needs("leaf"), "leaf:3@1 twig:1@1", ""},
		"a dependency's parent":        {needs("heir:1"), "heir:1@1 leaf:1@2 twig:1@2", ""},
		"BOMs, the first first":        {manages("bom:1"+bom) + needs("leaf", "twig"), "leaf:2@1 twig:1@1", ""},
		"a parent before a BOM":        {parent("base:1") + manages("bom:1"+bom) + needs("leaf"), "leaf:1@1 twig:1@1", ""},
		"classifiers do not conflict":  {needs("leaf:2 <type>test-jar</type>", "native:1", "leaf:3"), "leaf:1@2 leaf:2@1 leaf:3@1 native:1@1", ""},
		"a range":                      {needs("leaf:[1,3)"), "leaf:2.5-rc1@1", ""},
		"the latest release":           {needs("leaf:RELEASE"), "leaf:10@1", ""},
		"a range beats a nearer wish":  {needs("leaf:1", "ranged:1"), "leaf:3@1 ranged:1@1", ""},
		"two ranges":                   {needs("leaf:[1,)", "ranged:1"), "leaf:3@1 ranged:1@1", ""},
		"a relocation":                 {needs("old:1"), "leaf:1@2 one:1@1", ""},
		"a circle through the root":    {needs("ring:1"), "link:1@2 ring:1@1", ""},
		"a file of the machine":        {needs("tool:7 <scope>system</scope>"), "tool:7@1", ""},
		"a dependency's profiles":      {needs("jdk:1"), "jdk:1@1 leaf:1@2", ""},
		"a default profile":            {tag("profiles", when("a", "<activeByDefault>true</activeByDefault>", needs("leaf:1"))), "leaf:1@1", ""},

		"a profile that is off": {tag("profiles", when("a", "<activeByDefault>true</activeByDefault>", needs("leaf:1")),
			when("b", "<os><family>!windows</family></os><file><exists>${basedir}/pom.xml</exists></file><property><name>!x</name></property>", needs("twig:1"))),
			"twig:1@1", "the profile a is not active, and would add leaf"},
		"ranges that do not meet":  {needs("leaf:[1]", "ranged:1"), "leaf:1@1 ranged:1@1", "no version of leaf is in all of [1] and [2,3]"},
		"an empty range":           {needs("leaf:[20,)", "twig:1"), "twig:1@1", "no repository has a version of leaf in [20,)"},
		"a missing POM":            {needs("gone:1", "one:1"), "gone:1@1 leaf:1@2 one:1@1", "gone:1 could not be fetched (office does not have it)"},
		"a missing parent":         {parent("gone:1") + needs("leaf:1", "twig"), "leaf:1@1", "the parent gone:1 could not be fetched (office does not have it); twig has no version"},
		"that of a dependency":     {needs("orphan:1"), "leaf:1@2 orphan:1@1", "the parent gone:1"},
		"a parent that is implied": {"<parent/>" + needs("leaf:1"), "leaf:1@1", "the parent has no artifactId"},
		"a missing BOM":            {manages("gone:1"+bom) + needs("leaf:1"), "leaf:1@1", "importing gone: gone:1 could not be fetched"},
		"a property with no value": {needs("leaf:${v}", "twig:1"), "twig:1@1", "leaf uses ${v}, which has no value"},
		"a property that doubles":  {tag("properties", tag("v", "${v}${v}")) + needs("leaf:${v}"), "", "leaf uses ${v}"},
		"a path for a version":     {needs("leaf:../1"), "", "is not a group, artifact and version"},
		"a war file":               {needs("one:1 <type>war</type>"), "one:1@1", "the packages inside it are unknown"},
		"a circle of parents":      {parent("loop:1"), "", "form a circle"},
		"a circle of BOMs":         {manages("loop-bom:1" + bom), "", "imports itself"},
		"a circle of relocations":  {needs("moving:1"), "moving:1@1", "form a circle"},
		"bad XML":                  {"\n<dependencies>", "", "it is not valid: XML syntax error on line 2"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, list(t, Lister{}, adapter.Workspace{}, files{"pom.xml": project("app:1", c.pom)}), c.want, c.cause)
		})
	}
}

func TestEdgesLeadToWinnersAndAreAbsentWhereUnknown(t *testing.T) {
	useSettings(t, mirrorOf("*", serve(t, httptest.NewServer, library, nil).URL))
	got := list(t, Lister{}, adapter.Workspace{}, files{"pom.xml": project("app:1", needs("one:1", "two:1", "gone:1"))})
	const p = "pkg:maven/org.example/"
	want := map[string][]string{p + "app": {p + "gone@1", p + "one@1", p + "two@1"}, p + "one@1": {p + "leaf@1"}, p + "two@1": {p + "leaf@1"}, p + "leaf@1": {}}
	if !reflect.DeepEqual(got.Edges, want) || got.Files[0].Packages != 5 || got.Files[0].Read != runs.ReadInPart {
		t.Errorf("got %v and %+v", got.Edges, got.Files)
	}
}

func TestModulesAreNeverAskedFor(t *testing.T) {
	repository := serve(t, httptest.NewServer, library, nil)
	useSettings(t, mirrorOf("*", repository.URL))
	child := func(name, inner string) string {
		return tag("project", parent("own:${revision}"), tag("artifactId", name), inner)
	}
	commit := files{
		".mvn/maven.config": "# the version\r\n-B -Drevision=4.0\r\n-Pextra\r\n",
		"pom.xml": project("own:${revision}", tag("properties", tag("revision", "0"), tag("scala", "3")), manages("own-bom:4.0"+bom),
			tag("modules", tag("module", "web"), tag("module", "libs/core/build.xml"))),
		"bom/pom.xml":                       project("own-bom:${revision}", manages("leaf:3")),
		"libs/core/build.xml":               child("own-core_${scala}", needs("one:1", "twig:1"+forTests)),
		"web/pom.xml":                       child("own-web", needs("own-core_3:${project.version}")+tag("profiles", when("extra", "", needs("two:1")))),
		"web/src/test/resources/it/pom.xml": project("two:1", needs("far:1")),
	}
	whole := list(t, Lister{}, adapter.Workspace{}, commit)
	expect(t, whole, "leaf:3@2 one:1@1 twig:1@1t two:1@1", "")
	expect(t, list(t, Lister{}, adapter.Workspace{Dir: "web"}, commit), "leaf:3@2 one:1@2 two:1@1", "")
	if repository.saw("own") || len(whole.Files) != 4 || len(whole.Items) != 8 {
		t.Errorf("a module was asked for, or is missing: %+v", whole)
	}
	delete(commit, "libs/core/build.xml")
	expect(t, list(t, Lister{}, adapter.Workspace{}, commit), "leaf:3@2 own-core_3:4.0@1 two:1@1", "libs/core/build.xml: it is absent")
}

func TestAReplayKeepsTheVersionOfARange(t *testing.T) {
	useSettings(t, mirrorOf("*", serve(t, httptest.NewServer, library, nil).URL))
	replay := adapter.Workspace{Resolved: []runs.Item{{Package: group + ":leaf", Version: "2"}}}
	expect(t, list(t, Lister{}, replay, files{"pom.xml": project("app:1", needs("leaf:[1,)"))}), "leaf:2@1", "")
}

func TestPOMsAsPeopleSaveThem(t *testing.T) {
	useSettings(t, mirrorOf("*", serve(t, httptest.NewServer, library, nil).URL))
	clean := project("app:1", needs("one:1"))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + clean)
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(clean, ">", ">\r\n\t"), wide,
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + project("app:1", tag("name", "Bj\xf8rn &oslash;"), needs("one:<!--pinned--><![CDATA[1]]>")),
		strings.Replace(clean, "<project>", `<project xmlns="http://maven.apache.org/POM/4.0.0">`, 1),
	} {
		expect(t, list(t, Lister{}, adapter.Workspace{}, files{"pom.xml": saved}), "leaf:1@2 one:1@1", "")
	}
	for saved, cause := range map[string]string{"": "has no XML", "<html/>": "<project>", strings.Repeat(" ", largestFile) + clean: "over the limit of 8 MiB"} {
		expect(t, list(t, Lister{}, adapter.Workspace{}, files{"pom.xml": saved}), "", cause)
	}
}
