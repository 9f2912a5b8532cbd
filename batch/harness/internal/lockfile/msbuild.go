package lockfile

import (
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// MSBuild adds these to every project below them.
const inheritedMSBuildFiles = "Directory.Packages.props Directory.Build.props Directory.Build.targets"

type msbuildFile struct {
	PropertyGroup []struct {
		Properties []struct {
			XMLName xml.Name
			Value   string `xml:",chardata"`
		} `xml:",any"`
	}
	Import []struct {
		Project string `xml:",attr"`
	}
	references []packageReference
}

type packageReference struct {
	XMLName   xml.Name
	Include   string `xml:",attr"`
	Condition string `xml:",attr"`
	Version   string `xml:",attr"`
	Override  string `xml:"VersionOverride,attr"`
	Element   string `xml:"Version"`
}

func parseMSBuild(text string) (file msbuildFile, err error) {
	decoder := func() *xml.Decoder {
		d := xml.NewDecoder(strings.NewReader(text))
		d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		return d
	}
	if err := decoder().Decode(&file); err != nil {
		return file, err
	}
	// References stand at any depth, as under Choose and When.
	for d, condition := decoder(), ""; ; {
		token, err := d.Token()
		if err != nil {
			return file, nil //nolint:nilerr // the text was decoded whole above
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "ItemGroup":
			condition = ""
			for _, attribute := range start.Attr {
				if attribute.Name.Local == "Condition" {
					condition = attribute.Value
				}
			}
		case "PackageReference", "GlobalPackageReference", "PackageVersion":
			var r packageReference
			if err := d.DecodeElement(&r, &start); err != nil {
				return file, err
			}
			r.Condition += condition
			file.references = append(file.references, r)
		}
	}
}

// readMSBuildProperties only checks the file. What it declares counts for each project below it.
func readMSBuildProperties(in input, _ *manifest) error {
	_, err := parseMSBuild(in.text)
	return err
}

var (
	msbuildProperty = regexp.MustCompile(`\$\([\w.-]+\)`)
	toolsImport     = regexp.MustCompile(`^\$\((MSBuild(Tools|Bin|Extensions)Path|VSToolsPath)|Paket\.Restore|Directory\.(Build|Packages)\.`)
	// NuGet takes the lowest version that fits, so a lower bound is as good as a pin.
	lowestVersion = regexp.MustCompile(`^\[?\s*(\d+(?:\.\d+){0,3}(?:-[\w.-]+)?)\s*(?:\]|,.*)?$`)
)

func readMSBuildProject(in input, m *manifest) error {
	project, err := parseMSBuild(in.text)
	if err != nil {
		return err
	}
	files := []msbuildFile{project}
	for dir, top := in.dir(), false; !top; dir, top = path.Dir(dir), dir == "." {
		for name := range strings.FieldsSeq(inheritedMSBuildFiles) {
			text, _ := in.read(path.Join(dir, name)) // most folders have none, and a damaged one has its own entry
			if above, err := parseMSBuild(text); err == nil {
				files = append(files, above)
			}
		}
	}
	properties, central := map[string]string{}, map[string]string{}
	expand := func(text string) string {
		return strings.TrimSpace(msbuildProperty.ReplaceAllStringFunc(text, func(use string) string { return cmp.Or(properties[strings.ToLower(use)], use) }))
	}
	var references []packageReference
	for _, file := range slices.Backward(files) {
		for _, group := range file.PropertyGroup {
			for _, property := range group.Properties {
				properties[strings.ToLower("$("+property.XMLName.Local+")")] = expand(property.Value)
			}
		}
		for _, imported := range file.Import { // any other file may add packages
			m.more = m.more || !toolsImport.MatchString(imported.Project)
		}
		for _, r := range file.references {
			if r.XMLName.Local == "PackageVersion" {
				central[m.key(r.Include)] = cmp.Or(r.Version, r.Element)
			} else if r.Include != "" {
				references = append(references, r)
			}
		}
	}
	m.name = strings.TrimSuffix(path.Base(in.file), path.Ext(in.file))
	for _, r := range references {
		for name := range strings.SplitSeq(expand(r.Include), ";") {
			d := declared{name: strings.TrimSpace(name), optional: r.Condition != ""}
			if lowest := lowestVersion.FindStringSubmatch(expand(cmp.Or(r.Override, r.Version, r.Element, central[m.key(d.name)]))); lowest != nil {
				d.pin = declaredPin{d.name, lowest[1]}
			}
			m.declared = append(m.declared, d)
		}
	}
	return nil
}
