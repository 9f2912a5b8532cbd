package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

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

// SARIF has what is open in an estate of one. What is decided is marked as suppressed.
// files are its dependency files. A log of a repository that is known only in part says that it is no success.
func SARIF(repository report.Estate, standpoints []report.Standpoint, files []runs.DependencyFile) ([]byte, error) {
	log := sarifRun{Results: []result{}, Invocations: []invocation{{Successful: repository.Members()[0].AllLookedUp}}}
	log.Tool.Driver.Name, log.Tool.Driver.Rules = "fleetproof", []rule{}
	if !log.Invocations[0].Successful {
		log.Invocations[0].Notifications = []notification{{message{"Not all of this repository's advisories are known. Its page says why."}}}
	}
	for _, s := range standpoints {
		if !s.Shut.IsZero() || s.State == "cleared" {
			continue
		}
		r := rule{ID: s.ID, Description: message{cmp.Or(s.Summary, s.ID)}}
		if s.CVSS.Score > 0 {
			r.Properties = map[string]string{"security-severity": fmt.Sprintf("%.1f", s.CVSS.Score)}
		}
		level := map[bool]string{true: "error", false: "warning"}[s.Severity.Rank() >= runs.High.Rank() || s.Malicious || s.Exploited]
		log.add(r, level, s.Sentence, s.ID, fileOf(s.Ecosystem, files), 1, s.Decision)
	}
	for _, f := range repository.Flaws() {
		log.add(rule{ID: f.Class, Description: message{strings.ReplaceAll(f.Class, "-", " ")}}, "warning", f.Summary, f.ID(), cmp.Or(f.File, fileOf("", files)), max(f.Line, 1), f.Decision)
	}
	return json.MarshalIndent(map[string]any{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []sarifRun{log},
	}, "", " ")
}

// In a message, braces mark arguments and brackets mark links.
var asText = strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`)

func (log *sarifRun) add(r rule, level, text, id, file string, line int, decision *report.Decision) {
	if rules := &log.Tool.Driver.Rules; !slices.ContainsFunc(*rules, func(known rule) bool { return known.ID == r.ID }) {
		*rules = append(*rules, r)
	}
	found := result{Rule: r.ID, Level: level, Message: message{asText.Replace(cmp.Or(text, id))}, Fingerprints: map[string]string{"fleetproof/v1": id}}
	if file != "" {
		found.Locations = make([]location, 1)
		found.Locations[0].Physical.Artifact.URI, found.Locations[0].Physical.Region.Line = (&url.URL{Path: file}).String(), line
	}
	if decision != nil {
		found.Suppressions = []suppression{{"external", inWords(decision)}}
	}
	log.Results = append(log.Results, found)
}

// fileOf gives the first dependency file of an ecosystem, or else of any. A run does not record which file lists which package.
func fileOf(ecosystem string, files []runs.DependencyFile) string {
	if len(files) == 0 {
		return ""
	}
	return files[max(slices.IndexFunc(files, func(f runs.DependencyFile) bool { return ecosystem != "" && f.Ecosystem == ecosystem }), 0)].Path
}
