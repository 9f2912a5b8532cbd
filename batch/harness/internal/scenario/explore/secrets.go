package explore

import (
	"bytes"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

var (
	credentialName = regexp.MustCompile(`(secret|key|token|pass|password|pwd|salt)$`)
	credentialWord = regexp.MustCompile(`secret|key|token|pass|pwd|salt|credential|private`)
	// A word or a duration would also be found where it is no secret.
	harmlessValue = regexp.MustCompile(`^([a-z]{0,10}|[\d.smh]{0,7})$`)
)

func isSecret(name, value string) bool {
	return credentialWord.MatchString(wordsOf(name)) && !harmlessValue.MatchString(value)
}

// secretsOf returns the credentials of files such as .env, which the service may read by itself and no record may have.
func secretsOf(offer scenario.Offer) (secrets []string) {
	for _, name := range slices.Sorted(maps.Keys(offer.Samples)) {
		value := offer.Samples[name]
		if address, err := url.Parse(value); err == nil && address.User != nil {
			name = "password"
			value, _ = address.User.Password()
		}
		if isSecret(name, value) && value != offer.Variables[name] {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// hideSecrets turns each into what a check takes for any value.
func hideSecrets(reply *scenario.Reply, secrets []string) {
	for _, secret := range secrets {
		reply.Log = strings.ReplaceAll(reply.Log, secret, scenario.Any)
		reply.Panic = strings.ReplaceAll(reply.Panic, secret, scenario.Any)
		reply.Body = bytes.ReplaceAll(reply.Body, []byte(secret), []byte(scenario.Any))
		for name, value := range reply.Headers {
			reply.Headers[name] = strings.ReplaceAll(value, secret, scenario.Any)
		}
	}
}
