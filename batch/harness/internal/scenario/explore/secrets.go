package explore

import (
	"bytes"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// hideSecrets turns each into what a check takes for any value.
func hideSecrets(reply *scenario.Reply, secrets []string) {
	for _, secret := range secrets {
		reply.Log = strings.ReplaceAll(reply.Log, secret, scenario.Any)
		reply.Panic = strings.ReplaceAll(reply.Panic, secret, scenario.Any)
		reply.Body = bytes.ReplaceAll(reply.Body, []byte(secret), []byte(scenario.Any))
		reply.Facts = those(reply.Facts, func(fact scenario.Check) bool { return !strings.Contains(fact.Key+fact.Value, secret) })
		for name, value := range reply.Headers {
			reply.Headers[name] = strings.ReplaceAll(value, secret, scenario.Any)
		}
	}
}
