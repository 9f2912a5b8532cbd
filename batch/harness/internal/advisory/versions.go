package advisory

import "github.com/google/osv-scalibr/semantic"

// Older reports whether version a is known to come before b, by the ecosystem's own rules.
func Older(ecosystem, a, b string) bool {
	version, err := semantic.Parse(a, ecosystem)
	if err != nil {
		return false
	}
	order, err := version.CompareStr(b)
	return err == nil && order < 0
}
