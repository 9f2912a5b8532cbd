package scenario

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// TestSecret has 32 bytes, which some ciphers insist on.
const TestSecret = "only-for-tests-0123456789abcdefg"

// An Offer is what the repository's environment has for a service.
type Offer struct {
	// Variables are those of its own tests, and Samples those of files such as .env.example.
	Variables, Samples map[string]string
	// Committed are those of .env itself, which may be real.
	Committed map[string]string
	// Databases are the ways to give it a PostgreSQL, the likeliest first.
	Databases []Postgres
}

var (
	credentialName = regexp.MustCompile(`(secret|key|token|pass|password|pwd|pw|salt)$`)
	credentialWord = regexp.MustCompile(`secret|key|token|pass|pwd|_pw$|salt|credential|private`)
	// A word or a duration would also be found where it is no secret.
	harmlessValue = regexp.MustCompile(`^([a-z]{0,10}|[\d.smh]{0,7})$`)
	plainValue    = regexp.MustCompile(`^[\w.,:/*-]{1,24}$`)
	wordOrAddress = regexp.MustCompile(`^([A-Za-z]{0,12}|[\d.smh:]{0,21})$`)
	separators    = regexp.MustCompile(`[-_.]+`)
)

func isSecret(name, value string) bool {
	return credentialWord.MatchString(Words(name)) && !harmlessValue.MatchString(value)
}

// Secrets returns the credentials of files such as .env, which the service may read by itself and no record may have.
func (o Offer) Secrets() (secrets []string) {
	for _, file := range []map[string]string{o.Samples, o.Committed} {
		for _, name := range slices.Sorted(maps.Keys(file)) {
			value := file[name]
			if address, err := url.Parse(value); err == nil && address.User != nil {
				name = "password"
				value, _ = address.User.Password()
			}
			if isSecret(name, value) && value != o.Variables[name] && !slices.Contains(secrets, value) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

// Publishable takes only short and plain values of the samples, since a committed .env may hold more than its team
// would publish. A credential becomes TestSecret.
func (o Offer) Publishable() map[string]string {
	sampled := map[string]string{}
	for name, value := range o.Samples {
		if isSecret(name, value) || credentialName.MatchString(Words(name)) {
			sampled[name] = TestSecret
		} else if plainValue.MatchString(value) && (value != o.Committed[name] || wordOrAddress.MatchString(value)) {
			sampled[name] = value
		}
	}
	return sampled
}

// Words is a setting's name in lower case, with its words joined by "_".
func Words(name string) string {
	return strings.Trim(separators.ReplaceAllString(strings.ToLower(name), "_"), "_")
}
