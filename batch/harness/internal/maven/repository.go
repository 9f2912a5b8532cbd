package maven

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
)

// A repository is as a POM or a profile declares it.
type repository struct {
	ID        string `xml:"id"`
	URL       string `xml:"url"`
	Releases  string `xml:"releases>enabled"`
	Snapshots string `xml:"snapshots>enabled"`
}

// central is the repository that every POM inherits from Maven itself.
var central = repository{ID: "central", URL: advisory.MavenCentral(), Snapshots: "false"}

// timestamp ends the version of one build of a snapshot.
var timestamp = regexp.MustCompile(`\d{8}\.\d{6}-\d+$`)

func isSnapshot(version string) bool {
	return strings.HasSuffix(version, "SNAPSHOT") || timestamp.MatchString(version)
}

func (r repository) serves(version string) bool {
	enabled := r.Releases
	if isSnapshot(version) {
		enabled = r.Snapshots
	}
	return enabled == "" || isTrue(enabled)
}

// distinct keeps the first repository of each id.
func distinct(lists ...[]repository) (all []repository) {
	for _, r := range slices.Concat(lists...) {
		if !slices.ContainsFunc(all, func(known repository) bool { return known.ID == r.ID }) {
			all = append(all, r)
		}
	}
	return all
}

// A source is where the requests for a repository go.
type source struct {
	id      string
	address *url.URL
	trusted bool   // the settings define it
	server  server // its credentials, if it is trusted
	refusal error  // why it may not be asked
}

var (
	errBlocked  = errors.New("is blocked by the settings")
	errInsecure = errors.New("was not asked, since it is not https and the settings do not name it")
)

// route applies mirrors. A POM cannot gain credentials by an id, but only by an address that the settings have too.
func (s *settings) route(r repository) source {
	to := source{id: r.ID}
	same := func(address string) bool { return strings.TrimRight(address, "/") == strings.TrimRight(r.URL, "/") }
	if m := s.mirrorOf(r); m != nil {
		to.id, to.trusted, r.URL = m.ID, true, m.URL
		if isTrue(m.Blocked) {
			return source{id: r.ID, refusal: errBlocked}
		}
	} else if slices.Contains(s.repositories, r) {
		to.trusted = true
	} else if i := slices.IndexFunc(s.repositories, func(own repository) bool { return same(own.URL) }); i >= 0 {
		to.id, to.trusted = s.repositories[i].ID, true
	}
	if i := slices.IndexFunc(s.servers, func(server server) bool { return server.ID == to.id }); i >= 0 && to.trusted {
		to.server = s.servers[i]
	}
	var err error
	switch to.address, err = url.Parse(r.URL); {
	case reference.MatchString(r.URL):
		to.refusal = errors.New("has " + reference.FindString(r.URL) + " in its address, which has no value")
	case err != nil:
		to.refusal = errors.New("has an address that is not valid")
	case !to.trusted && to.address.Scheme != "https" && !to.inCommit():
		to.refusal = errInsecure
	case !slices.Contains([]string{"https", "http", "file"}, to.address.Scheme):
		to.refusal = errors.New("has an address that is not https, http or file")
	}
	return to
}

// inCommit is true for a folder that a POM names by its basedir.
func (s source) inCommit() bool {
	return s.address.Scheme == "file" && strings.HasPrefix(path.Clean(s.address.Path)+"/", commitFolder+"/")
}

// mirrorOf prefers a mirror of exactly that id to the first whose pattern matches.
func (s *settings) mirrorOf(r repository) *mirror {
	i := slices.IndexFunc(s.mirrors, func(m mirror) bool { return m.Of == r.ID })
	if i < 0 {
		i = slices.IndexFunc(s.mirrors, func(m mirror) bool { return m.matches(r) })
	}
	if i < 0 {
		return nil
	}
	return &s.mirrors[i]
}

func (m mirror) matches(r repository) (matches bool) {
	address, err := url.Parse(r.URL)
	external := err == nil && address.Scheme != "file" && !slices.Contains([]string{"localhost", "127.0.0.1"}, address.Hostname())
	for pattern := range strings.SplitSeq(m.Of, ",") {
		switch strings.TrimSpace(pattern) {
		case r.ID:
			return true
		case "!" + r.ID:
			return false
		case "*":
			matches = true
		case "external:*":
			matches = matches || external
		case "external:http:*":
			matches = matches || external && address.Scheme == "http"
		}
	}
	return matches
}

type proxy struct {
	Active   string `xml:"active"`
	Host     string `xml:"host"`
	Port     string `xml:"port"`
	Username string `xml:"username"`
	Password string `xml:"password"`
	Except   string `xml:"nonProxyHosts"`
}

// proxyFor takes the first active proxy of the settings, and the environment's where they have none.
func (s *settings) proxyFor(request *http.Request) (*url.URL, error) {
	i := slices.IndexFunc(s.proxies, func(p proxy) bool { return p.Active == "" || isTrue(p.Active) })
	if i < 0 {
		return http.ProxyFromEnvironment(request)
	}
	p := s.proxies[i]
	for pattern := range strings.SplitSeq(p.Except, "|") {
		if direct, _ := path.Match(strings.TrimSpace(pattern), request.URL.Hostname()); direct {
			return nil, nil
		}
	}
	address := &url.URL{Scheme: "http", Host: net.JoinHostPort(p.Host, cmp.Or(p.Port, "8080"))}
	if p.Username != "" {
		address.User = url.UserPassword(p.Username, p.Password)
	}
	return address, nil
}
