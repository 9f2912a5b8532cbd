package batch

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const cleanDecision = `- advisory: CVE-2024-33663
  repositories: [billing]
  status: not-affected
  reason: No ECDSA keys
  by: security
  until: 2027-03-04
`

func TestDecisionsAsPeopleTypeThem(t *testing.T) {
	fleet := &Fleet{Repositories: []Repository{{Name: "billing", Formerly: []string{"invoices"}}, {Name: "cart"}}, Decisions: "decisions.yaml"}
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanDecision) }
	const same = "CVE-2024-33663 [billing] not-affected 2027-03-04"
	for content, want := range map[string]string{
		cleanDecision: same, "\ufeff" + edited("\n", "\r\n"): same, edited("CVE-2024-33663", "cve\u20112024\u201133663", "not-affected", "Not Affected"): same,
		edited("[billing]", "Invoices", "2027-03-04", "4 March 2027"): same, edited("2027-03-04", "2027-03-04T23:00:00-05:00"): same,
		edited("[billing]", "all"): "CVE-2024-33663 [] not-affected", edited("[billing]", "billing, cart"): "[billing cart]", "# none yet\n": "nothing",

		edited("billing", "biling"):                                `line 2: the fleet has no repository "biling"; did you mean "billing"?`,
		edited("2027-03-04", "03/04/2027"):                         `line 6: the date "03/04/2027" is ambiguous`,
		edited("2027-03-04", "2027-02-30"):                         "2027-02-30",
		edited("  until: 2027-03-04\n", ""):                        "line 1: this decision has no until",
		edited("No ECDSA keys", `""`):                              "line 4: this decision has no reason",
		edited("not-affected", "ignored"):                          `line 3: status cannot be "ignored"`,
		edited("  repositories: [billing]\n", ""):                  "line 1: this decision names no repositories",
		edited("  by:", "  finding: F-1\n  by:"):                   "line 1: a decision needs exactly one of advisory and finding",
		edited("33663", "33663, CVE-2024-33664"):                   "each id needs an entry of its own",
		cleanDecision + edited("CVE", "cve", "[billing]", "[all]"): "line 7: line 1 already decides on cve-2024-33663 for billing",
		"advisory: CVE-1\n":                                        "line 1: the file must be a list",
	} {
		got := "nothing"
		if decisions, err := fleet.parseDecisions([]byte(content)); err != nil {
			got = err.Error()
		} else if len(decisions) > 0 {
			d := decisions[0]
			got = fmt.Sprint(d.Subject(), " ", d.Repositories, " ", d.Status, " ", d.Until.Format(time.DateOnly))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s, want %s", content, got, want)
		}
	}
}

func TestRecipientsThatCouldGetNothingAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"notify: [{team: shpo, slack_env: A}]":                        `no repository has the team "shpo"; did you mean "shop"?`,
		"notify: [{team: shop, slack_env: 'https://example.com/T0'}]": "a webhook's address is a secret",
		"notify: [{team: shop, email: [a@example.com]}]":              "mail needs a server",
		"notify: [{operator: true}]":                                  "say where the messages go",
		"smtp: {address: example.com, from: a@example.com}":           "an address with its port",
		"gate: {overdue: true}":                                       "without fix_within",
		"gate: {severity: severe}":                                    `there is no severity "severe"`,
	} {
		if _, err := parse([]byte("repositories: [{url: a, team: shop}]\n"+settings), "."); err == nil || !strings.Contains(err.Error(), "line 2: ") ||
			!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "T0") {
			t.Errorf("%s gives %v, want %s", settings, err, want)
		}
	}
}
