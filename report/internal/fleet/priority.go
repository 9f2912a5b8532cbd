package fleet

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Security is what the model knows of advisories beside the runs. None of it changes a run.
type Security struct {
	Exploits  Exploits
	Decisions []Decision
	// FixWithin gives an exposure its deadline, from the day on which it was first seen.
	FixWithin map[runs.Severity]time.Duration
}

// Exploits are CISA's list of flaws that are known to be exploited, and FIRST's EPSS. Both are by CVE.
// A list that is missing has no date.
type Exploits struct {
	Known                  map[string]time.Time // the day on which each was listed
	Chances                map[string]float64   // of being exploited within 30 days
	KnownAsOf, ChancesAsOf time.Time
}

// A threat is what Exploits say of one advisory, under any of its names.
type threat struct {
	exploited bool
	listed    time.Time
	chance    float64
	scored    bool
}

func (x Exploits) about(a OpenAdvisory) (t threat) {
	for _, name := range a.names() {
		if listed, known := x.Known[name]; known && (!t.exploited || listed.Before(t.listed)) {
			t.exploited, t.listed = true, listed
		}
		if chance, scored := x.Chances[name]; scored {
			t.scored, t.chance = true, max(t.chance, chance)
		}
	}
	return t
}

func (a OpenAdvisory) names() []string { return append([]string{a.ID}, strings.Fields(a.Aliases)...) }

func (a OpenAdvisory) severity() runs.Severity { return cmp.Or(a.Severity, runs.Unrated) }

// inProduction is false only if the files say so of every package that has the advisory.
func (x *exposure) inProduction() bool {
	for _, a := range x.found {
		if !a.Development {
			return true
		}
	}
	return len(x.found) == 0
}

// urgency adds up the reasons to take an exposure first, and says each. A step in severity is worth 2, so
// a reached flaw of medium severity comes before a high one that may not be reached, and after a critical one.
func (x *exposure) urgency() (points int, why Line) {
	add := func(holds bool, worth int, text string, tone Tone) {
		if holds {
			points, why = points+worth, line(why, Span{Text: text, Tone: tone}, " ")
		}
	}
	add(x.Malicious, 100, "malicious", Bad)
	add(x.threat.exploited, 20, "known to be exploited", Bad)
	add(true, x.severity().Rank(), x.rating().Text, x.rating().Tone)
	add(x.reached(), 3, "reached", Bad)
	add(x.proved(), 1, "proved", Bad)
	chance := fmt.Sprintf("EPSS %.1f%%", 100*x.threat.chance)
	add(x.threat.chance >= 0.1, 3, chance, Bad)
	add(x.threat.chance >= 0.01 && x.threat.chance < 0.1, 1, chance, Neutral)
	add(!x.inProduction(), -3, "only in development", Neutral)
	return points, why[:len(why)-1]
}

func (a OpenAdvisory) rating() Span {
	span := Span{Text: string(a.severity()), Tone: map[runs.Severity]Tone{runs.Critical: Bad, runs.High: Bad, runs.Unrated: Unknown}[a.severity()]}
	if span.Tone = cmp.Or(span.Tone, Neutral); a.CVSS.Score > 0 {
		span.Text += fmt.Sprintf(", CVSS %.1f", a.CVSS.Score)
	}
	return span
}

// byUrgency puts the most urgent first.
func byUrgency(a, b *exposure) int {
	return cmp.Or(b.points-a.points, cmp.Compare(b.threat.chance, a.threat.chance), cmp.Compare(b.CVSS.Score, a.CVSS.Score))
}

// sources says how far the ranking can be relied on.
func (x Exploits) sources(now time.Time) Line {
	// CISA adds to its list nearly every week, and EPSS is daily.
	const old = 30 * day
	dated := func(name string, asOf time.Time, without string) Line {
		if asOf.IsZero() {
			return line(Span{Text: "no data", Tone: Unknown}, " ", name, " is missing, so ", without, ". ")
		} else if now.Sub(asOf) > old {
			return line(Span{Text: "old data", Tone: Unknown}, " ", name, " is of ", words.Date(asOf), ". ")
		}
		return line(name, " is of ", words.Date(asOf), ". ")
	}
	said := line(dated("CISA's list", x.KnownAsOf, "it is not known which flaws are exploited"),
		dated("EPSS", x.ChancesAsOf, "the chance of an attack is not counted"))
	if now.Sub(earlier(x.KnownAsOf, x.ChancesAsOf)) > old {
		return line(said, code("fleetproof db update"), " fetches both.")
	}
	return said
}
