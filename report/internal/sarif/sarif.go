// Package sarif writes logs in SARIF 2.1.0.
package sarif

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Result is one finding.
type Result struct {
	Rule, About string  // the rule's id and its description
	Score       float64 // the rule's CVSS, if it has one
	Level, Text string
	ID          string // the same in every log
	File        string
	Line        int
	Suppressed  string // why, if it is
}

// A Log is the results of one run.
type Log struct{ run sarifRun }

// These are the parts of SARIF 2.1.0 that code scanning services read.
type (
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string `json:"name"`
				Rules []rule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []invocation `json:"invocations"`
		Results     []result     `json:"results"`
	}
	message struct {
		Text string `json:"text"`
	}
	rule struct {
		ID          string            `json:"id"`
		Description message           `json:"shortDescription"`
		Properties  map[string]string `json:"properties,omitempty"`
	}
	invocation struct {
		Successful    bool           `json:"executionSuccessful"`
		Notifications []notification `json:"toolExecutionNotifications,omitempty"`
	}
	notification struct {
		Message message `json:"message"`
	}
	result struct {
		Rule         string            `json:"ruleId"`
		Level        string            `json:"level"`
		Message      message           `json:"message"`
		Locations    []location        `json:"locations,omitempty"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		Suppressions []suppression     `json:"suppressions,omitempty"`
	}
	location struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	suppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

// New starts a log. With a problem, it says that its run was no success.
func New(problem string) *Log {
	run := sarifRun{Results: []result{}, Invocations: []invocation{{Successful: problem == ""}}}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "fleetproof", []rule{}
	if problem != "" {
		run.Invocations[0].Notifications = []notification{{message{asText.Replace(problem)}}}
	}
	return &Log{run}
}

// In a message, braces mark arguments and brackets mark links.
var asText = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`)

// Add also adds the result's rule, if that is new.
func (l *Log) Add(r Result) {
	if rules := &l.run.Tool.Driver.Rules; !slices.ContainsFunc(*rules, func(known rule) bool { return known.ID == r.Rule }) {
		added := rule{ID: r.Rule, Description: message{cmp.Or(r.About, r.Rule)}}
		if r.Score > 0 {
			added.Properties = map[string]string{"security-severity": fmt.Sprintf("%.1f", r.Score)}
		}
		*rules = append(*rules, added)
	}
	found := result{Rule: r.Rule, Level: r.Level, Message: message{asText.Replace(cmp.Or(r.Text, r.ID))}, Fingerprints: map[string]string{"fleetproof/v1": r.ID}}
	if r.File != "" {
		found.Locations = make([]location, 1)
		found.Locations[0].Physical.Artifact.URI, found.Locations[0].Physical.Region.Line = (&url.URL{Path: r.File}).String(), max(r.Line, 1)
	}
	if r.Suppressed != "" {
		found.Suppressions = []suppression{{"external", r.Suppressed}}
	}
	l.run.Results = append(l.run.Results, found)
}

// JSON is the log as a file.
func (l *Log) JSON() ([]byte, error) {
	return json.MarshalIndent(map[string]any{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []sarifRun{l.run},
	}, "", " ")
}
