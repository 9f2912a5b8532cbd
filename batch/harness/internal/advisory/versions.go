package advisory

import (
	"errors"
	"regexp"
	"strings"

	"github.com/google/osv-scalibr/semantic"
)

// Older reports whether version a is known to come before b, by the ecosystem's own rules.
func Older(ecosystem, a, b string) bool {
	version, err := semantic.Parse(a, ecosystem)
	if err != nil {
		return false
	}
	order, err := version.CompareStr(b)
	return err == nil && order < 0
}

var versionStart = regexp.MustCompile(`^v?\d\S*$`)

// IsVersion reports whether text can be compared with the ecosystem's advisories. A branch or an address cannot.
func IsVersion(ecosystem, text string) bool {
	if ecosystem == "Maven" { // any word is a version there, such as Hoxton.SR1
		return text != "" && !strings.ContainsAny(text, " $[](),+")
	}
	_, err := semantic.Parse(text, ecosystem)
	return versionStart.MatchString(text) && (err == nil || errors.Is(err, semantic.ErrUnsupportedEcosystem))
}
