package goals

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

const packetDeadline = 2 * time.Hour

func selfcheckCameFirst(j *judge) string {
	check := j.run.Selfcheck
	if !j.need(runs.SelfcheckFile, check != nil) {
		return ""
	}
	j.judged++
	if !check.Passed || len(check.Checks) == 0 || slices.ContainsFunc(check.Checks, func(c runs.Check) bool {
		return c.Status != runs.Pass
	}) {
		j.fail("Stage 0 did not pass.")
	}
	if check.Sandbox.Status != runs.Pass {
		j.fail("The sandbox probe is recorded as %q.", check.Sandbox.Status)
	}
	usedModel := slices.ContainsFunc(j.run.Packages, func(p *runs.Package) bool {
		return p.Manifest != nil && p.Manifest.Model != nil
	})
	if (usedModel || j.run.Record.Args.Model != nil) && check.Model.Status != runs.Pass {
		j.fail("A model was used, and its probe is recorded as %q.", check.Model.Status)
	}
	switch first := firstEvidence(j.run); {
	case first.IsZero() || check.Generated.IsZero():
		j.unknown("No dated evidence shows that stage 0 came first.")
	case check.Generated.After(first):
		j.fail("Stage 0 is dated %s, after evidence from %s.", words.Moment(check.Generated), words.Moment(first))
	}
	return fmt.Sprintf("All %s and the sandbox probe passed before the first evidence.",
		words.Count(len(check.Checks), "register check"))
}

func firstEvidence(run *runs.Run) time.Time {
	var times []time.Time
	if run.Worklist != nil {
		times = append(times, run.Worklist.Created)
	}
	for _, p := range run.Packages {
		if p.Facts != nil {
			times = append(times, p.Facts.Generated)
		}
		if p.Manifest != nil {
			times = append(times, p.Manifest.Generated)
		}
		if p.Results != nil {
			times = append(times, p.Results.Generated)
		}
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func acceptedAreAttested(j *judge) string {
	for _, p := range j.tested() {
		if !j.need(p.Path(runs.TriageFile), p.Triage != nil) || len(p.Accepted()) == 0 {
			continue
		}
		j.judged += len(p.Accepted())
		envelope := path.Join(path.Dir(p.Path(runs.ProvenanceFile)), runs.EnvelopeName)
		j.need(envelope, j.run.Has(envelope))
		if !j.need(p.Path(runs.ProvenanceFile), p.Provenance != nil) {
			continue
		}
		for _, name := range p.Accepted() {
			if !slices.ContainsFunc(p.Provenance.Records, func(r runs.ProvenanceRecord) bool {
				return strings.Contains(r.TestID, "::"+name+"::")
			}) {
				j.fail("%s has no provenance record.", name)
			}
		}
	}
	if j.judged == 0 {
		return "No test was accepted."
	}
	j.noteProblems()
	if len(j.verification.Statements) == 0 {
		j.unknown("No signature was verified.")
		return ""
	}
	return fmt.Sprintf("Each of %s has a provenance record, the signatures verify and every subject matches. %s",
		words.Count(j.judged, "accepted test"), WhoseKey(j.verification))
}

func (j *judge) noteProblems() {
	for _, problem := range j.verification.Problems {
		if problem.Match == runs.Absent {
			j.unknown("%s %s.", problem.File, problem.Detail)
		} else {
			j.fail("%s %s.", problem.File, problem.Detail)
		}
	}
}

// WhoseKey says who signed a run, and whether the reader trusts them.
func WhoseKey(v runs.Verification) string {
	var keys, names, identities []string
	development := false
	add := func(list *[]string, item string) {
		if item != "" && !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	for _, statement := range v.Statements {
		if statement.Valid {
			add(&keys, words.ShortKey(statement.KeyID))
			add(&names, statement.Signer)
			add(&identities, statement.Identity)
			development = development || statement.Kind == runs.DevelopmentKey
		}
	}
	key := fmt.Sprintf("The %s, %s,", map[bool]string{true: runs.DevelopmentKey, false: "key"}[development],
		strings.Join(keys, ", "))
	switch {
	case v.Trust == runs.Trusted && len(names) > 0 && !development:
		return fmt.Sprintf("It is signed by %s, a signer that you trust.", strings.Join(names, " and "))
	case v.Trust == runs.Trusted:
		return key + " is one that you trust."
	case len(identities) > 0:
		return fmt.Sprintf("Its certificate claims to be for %s, which no trusted signer of yours confirms: it proves "+
			"integrity, not who signed.", strings.Join(identities, " and "))
	}
	return key + " was found beside the signature: it proves integrity, not who signed."
}

func packetIsTimely(j *judge) string {
	j.needWholeRun()
	started := j.run.Record.Started
	var longest time.Duration
	for _, p := range j.packages() {
		if p.Depth > 1 || !j.need(runs.RecordFile, !started.IsZero()) || !j.need(p.Path(runs.PacketFile), p.Packet != nil) {
			continue
		}
		if p.Packet.Generated.Before(started) {
			j.unknown("The packet for %s is undated, or dated before the run began.", p.Package)
			continue
		}
		j.judged++
		longest = max(longest, p.Packet.Generated.Sub(started))
	}
	sentence := fmt.Sprintf("The last packet was ready %s after the start; the limit is 2 hours.",
		words.Seconds(longest.Seconds()))
	if longest > packetDeadline {
		j.fail("%s", sentence)
	}
	return j.either("No package at depth 0 or 1 is in scope.", "%s", sentence)
}

func pipelineGapsStated(j *judge) string {
	pipeline := j.run.Pipeline
	if pipeline == nil && !j.run.Has(runs.PipelineFile) {
		j.unknown("The run has no record of reading the repository's CI definitions.")
		return ""
	}
	if !j.need(runs.PipelineFile, pipeline != nil) {
		return ""
	}
	j.judged++
	var findings []runs.Finding
	if j.need(runs.PipelineTriageFile, j.run.PipelineTriage != nil) {
		findings = j.run.PipelineTriage.Findings
	}
	for _, file := range pipeline.Unread {
		j.unknown("The CI definition %s was not read: %s.", file.Subject, file.Reason)
	}
	for _, gap := range pipeline.Gaps {
		if len(j.missing) == 0 && !slices.ContainsFunc(findings, func(f runs.Finding) bool {
			return f.Subject == gap.Subject
		}) {
			j.fail("The pipeline gap in %s is not a finding.", gap.Subject)
		}
	}
	return fmt.Sprintf("The run read %s and found %s, each of which is a finding.",
		words.Count(len(pipeline.Files), "CI definition"), words.Count(len(pipeline.Gaps), "gap"))
}
