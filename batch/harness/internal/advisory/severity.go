package advisory

import (
	"slices"
	"strings"

	gocvss20 "github.com/pandatix/go-cvss/20"
	gocvss30 "github.com/pandatix/go-cvss/30"
	gocvss31 "github.com/pandatix/go-cvss/31"
	gocvss40 "github.com/pandatix/go-cvss/40"

	"github.com/ossf/osv-schema/bindings/go/osvschema"

	"github.com/fleetproof/fleetproof/runs"
)

// GitHub's records, and some others, also rate a flaw in a word.
var ratingWords = map[string]runs.Severity{
	"CRITICAL": runs.Critical, "HIGH": runs.High, "MODERATE": runs.Medium, "MEDIUM": runs.Medium, "LOW": runs.Low,
}

// rate gives the worst that any record of one issue says, by a score or in a word. It is empty if none says anything.
func rate(records []*osvschema.Vulnerability, item runs.Item) (worst runs.Severity, highest runs.CVSS) {
	raise := func(to runs.Severity) {
		if to != "" && (worst == "" || to.Rank() > worst.Rank()) {
			worst = to
		}
	}
	for _, record := range records {
		raise(ratingWords[strings.ToUpper(record.GetDatabaseSpecific().GetFields()["severity"].GetStringValue())])
		ratings := slices.Clone(record.GetSeverity())
		for _, affected := range affecting(record, item) {
			ratings = append(ratings, affected.GetSeverity()...)
		}
		for _, rating := range ratings {
			if score := scoreOf(rating.GetScore()); score > highest.Score {
				highest = runs.CVSS{Score: score, Vector: rating.GetScore()}
			}
		}
	}
	// These are the bands of CVSS 3 and 4.
	switch score := highest.Score; {
	case score >= 9:
		raise(runs.Critical)
	case score >= 7:
		raise(runs.High)
	case score >= 4:
		raise(runs.Medium)
	case score > 0:
		raise(runs.Low)
	}
	return worst, highest
}

// scoreOf is 0 for what is no vector of any version of CVSS.
func scoreOf(vector string) float64 {
	if v, err := gocvss40.ParseVector(vector); err == nil {
		return v.Score()
	} else if v, err := gocvss31.ParseVector(vector); err == nil {
		return v.BaseScore()
	} else if v, err := gocvss30.ParseVector(vector); err == nil {
		return v.BaseScore()
	} else if v, err := gocvss20.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	return 0
}
