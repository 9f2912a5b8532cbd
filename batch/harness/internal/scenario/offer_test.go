package scenario

import (
	"maps"
	"slices"
	"testing"
)

func TestACommittedDotenvGivesNoSecretAway(t *testing.T) {
	committed := map[string]string{"API_KEY": "sk_live_4eC39", "DB_PW": "Xk29fjq81", "SMTP_AUTH": "bob:hunter2", "DB_HOST": "localhost"}
	offer := Offer{Samples: maps.Clone(committed), Committed: committed}
	offer.Samples["API_KEY"] = "changeme" // as in an example file
	if got, want := offer.Secrets(), []string{"Xk29fjq81", "sk_live_4eC39"}; !slices.Equal(got, want) {
		t.Errorf("the secrets are %q, want %q", got, want)
	}
	want := map[string]string{"API_KEY": TestSecret, "DB_PW": TestSecret, "DB_HOST": "localhost"}
	if got := offer.Publishable(); !maps.Equal(got, want) {
		t.Errorf("a test would get %q, want %q", got, want)
	}
}
