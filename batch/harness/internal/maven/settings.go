package maven

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// settingsFile is a settings.xml.
type settingsFile struct {
	XMLName         xml.Name  `xml:"settings"`
	LocalRepository string    `xml:"localRepository"`
	Offline         string    `xml:"offline"`
	Mirrors         []mirror  `xml:"mirrors>mirror"`
	Servers         []server  `xml:"servers>server"`
	Proxies         []proxy   `xml:"proxies>proxy"`
	Profiles        []profile `xml:"profiles>profile"`
	ActiveProfiles  []string  `xml:"activeProfiles>activeProfile"`
}

type mirror struct {
	ID      string `xml:"id"`
	URL     string `xml:"url"`
	Of      string `xml:"mirrorOf"`
	Blocked string `xml:"blocked"`
}

type server struct {
	ID       string `xml:"id"`
	Username string `xml:"username"`
	Password string `xml:"password"`
	Headers  []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	} `xml:"configuration>httpHeaders>property"`
}

// settings are the user's and the installation's together. Where they differ, the user's come first.
type settings struct {
	localRepository string
	offline         bool
	mirrors         []mirror
	servers         []server
	proxies         []proxy
	repositories    []repository    // of the active profiles
	profiles        map[string]bool // also for the commit's POMs
	// fault stops all requests, since a mirror that was not read may be there to keep names from the public.
	fault error
}

func readSettings() *settings {
	home, _ := os.UserHomeDir() // an account may have none
	args := parseOptions(os.Getenv("MAVEN_ARGS"))
	s := &settings{offline: args.offline, localRepository: args.properties["maven.repo.local"], profiles: map[string]bool{}}
	var profiles []profile
	for _, place := range []struct{ named, folder string }{{args.settings, within(home, ".m2")}, {args.globalSettings, within(installation(), "conf")}} {
		file, err := readSettingsFile(cmp.Or(place.named, within(place.folder, "settings.xml")), home)
		if err != nil {
			if place.named != "" || !errors.Is(err, errAbsent) {
				s.fault = fmt.Errorf("was not asked, since Maven's settings.xml %w", err)
			}
			continue
		}
		s.localRepository, s.offline = cmp.Or(s.localRepository, file.LocalRepository), s.offline || isTrue(file.Offline)
		s.mirrors, s.servers, s.proxies = append(s.mirrors, file.Mirrors...), append(s.servers, file.Servers...), append(s.proxies, file.Proxies...)
		profiles = append(file.Profiles, profiles...)
		for _, id := range file.ActiveProfiles {
			s.profiles[id] = true
		}
	}
	s.localRepository = cmp.Or(s.localRepository, within(home, ".m2/repository"))
	maps.Copy(s.profiles, args.profiles)
	args.profiles = s.profiles
	for _, p := range profiles { // one by one, since a default profile of the settings does not give way to another
		if active, _ := (build{options: args}).split([]profile{p}); len(active) > 0 {
			s.repositories = slices.Concat(layers{p.Properties}.repositories(p.Repositories), s.repositories)
		}
	}
	return s
}

// within is empty for a folder that is unknown.
func within(folder, name string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, name)
}

// installation is Maven's own folder, if Maven is installed.
func installation() string {
	if home := cmp.Or(os.Getenv("MAVEN_HOME"), os.Getenv("M2_HOME")); home != "" {
		return home
	}
	program, err := exec.LookPath("mvn")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(program))
}

func readSettingsFile(name, home string) (*settingsFile, error) {
	if name == "" {
		return nil, errAbsent
	}
	content, err := readFile(os.DirFS(filepath.Dir(name)), filepath.Base(name))
	if err != nil {
		return nil, err
	}
	content = reference.ReplaceAllFunc(content, func(found []byte) []byte {
		property := string(found[2 : len(found)-1])
		value, defined := home, property == "user.home"
		if variable, ok := strings.CutPrefix(property, "env."); ok {
			value, defined = os.LookupEnv(variable)
		}
		if !defined {
			return found
		}
		return []byte(html.EscapeString(value))
	})
	file, err := decode[settingsFile](content)
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok { // its text could quote a password
		return nil, fmt.Errorf("is not valid XML at line %d", syntax.Line)
	}
	return file, err
}
