package analyze

import (
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

func TestJudge(t *testing.T) {
	usage := adapter.Usage{Complete: true, Imported: map[string]bool{"lib/a": true}, CallSites: map[string][]runs.CallSite{"lib/a": {{Symbol: "T.Used"}}}}
	for _, c := range []struct {
		named []runs.AdvisoryImport
		usage adapter.Usage
		want  string
	}{
		{[]runs.AdvisoryImport{{Path: "lib/a", Symbols: []string{"T.Used"}}}, usage, runs.VEXAffected},
		{[]runs.AdvisoryImport{{Path: "lib/a"}}, usage, runs.VEXAffected},
		{[]runs.AdvisoryImport{{Path: "lib/a", Symbols: []string{"Other"}}}, usage, runs.VEXUnderInvestigation},
		{nil, usage, runs.VEXUnderInvestigation},
		{[]runs.AdvisoryImport{{Path: "lib/b", Symbols: []string{"T.Used"}}}, usage, runs.VEXNotAffected},
		{nil, adapter.Usage{Complete: true}, runs.VEXNotAffected},
		{nil, adapter.Usage{}, runs.VEXUnderInvestigation},
	} {
		if got := Judge(runs.Advisory{Imports: c.named}, c.usage); got.Status != c.want || got.Basis == "" {
			t.Errorf("%+v is %s (%s), want %s", c.named, got.Status, got.Basis, c.want)
		}
	}
}
