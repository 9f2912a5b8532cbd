package checkout

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

var (
	// As git reads it: a scheme, or a colon before any slash.
	urlForm     = regexp.MustCompile(`^[^/]+:`)
	credentials = regexp.MustCompile(`(\w://)[^/\s]*@`)
	query       = regexp.MustCompile(`(\w://[^\s?'"]*)\?[^\s'"]*`)
	unsafeName  = regexp.MustCompile(`[^\pL\pN._-]+`)
)

// IsURL reports whether git would take location for a URL and not a path.
func IsURL(location string) bool { return urlForm.MatchString(location) }

// WithoutCredentials removes the user, password and query from every URL in text.
func WithoutCredentials(text string) string {
	return query.ReplaceAllString(credentials.ReplaceAllString(text, "$1"), "$1")
}

// Publishable returns a URL as records may hold it, and nothing for a place on this machine.
func Publishable(location string) string {
	if !IsURL(location) || strings.HasPrefix(location, "file:") {
		return ""
	}
	return WithoutCredentials(location)
}

func canonical(location string) string {
	if IsURL(location) {
		return strings.TrimRight(WithoutCredentials(location), "/")
	}
	if absolute, err := filepath.Abs(location); err == nil {
		return absolute
	}
	return location
}

// Name returns a repository's short name, which is safe as a folder's.
func Name(location string) string {
	trimmed := strings.TrimSuffix(strings.TrimSuffix(canonical(location), ".git"), "/")
	name := strings.Trim(unsafeName.ReplaceAllString(path.Base(strings.ReplaceAll(trimmed, ":", "/")), "-"), ".-")
	if name == "" {
		return "repository"
	}
	return name
}

// Key names a repository's caches. Two locations never share one.
func Key(location string) string {
	return Name(location) + "-" + strings.TrimPrefix(runs.Digest([]byte(canonical(location))), "sha256:")[:16]
}
