package runs_test

import (
	"maps"
	"reflect"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestASnapshotGivesTheBytesThatItDecoded(t *testing.T) {
	w := newRun(t, t.TempDir(), "shop")
	must(t, w.File(runs.LookupFile, []byte(`{"status": "fail"}`)))
	snapshot, examined := runs.Snapshot(w.Dir()), runs.Examine(w.Dir())
	must(t, w.File(runs.LookupFile, []byte(`{"status": "pass"}`)))
	for run, want := range map[*runs.Run]string{snapshot: `{"status": "fail"}`, examined: `{"status": "pass"}`} {
		if got := maps.Collect(run.Contents(run.Files))[runs.LookupFile]; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestASnapshotKnowsOnlyValidRecordsWithKnownFields(t *testing.T) {
	w := newRun(t, t.TempDir(), "shop")
	for content, known := range map[string]bool{
		`{"status": "pass"}` + "\r\n": true, `{"status": "pass", "later": 1}`: false, `{"status": "pass"} {}`: false, `{"status": "pass"}]`: false, `{"status": 1}`: false,
		`{"Status": "pass"}`: false, `{"status": "fail", "status": "pass"}`: false, "{\"error\": \"\xff\"}": false, `{"advisories": null}`: true,
	} {
		must(t, w.File(runs.LookupFile, []byte(content)))
		snapshot, examined := runs.Snapshot(w.Dir()), runs.Examine(w.Dir())
		if snapshot.KnownWhole(runs.LookupFile) != known || examined.KnownWhole(runs.LookupFile) {
			t.Errorf("%s: want known to be %t, and only to a snapshot", content, known)
		}
		if !reflect.DeepEqual(snapshot.Lookup, examined.Lookup) || !reflect.DeepEqual(snapshot.Damage, examined.Damage) {
			t.Errorf("%s: the snapshot has %+v and %v, and not %+v and %v", content, snapshot.Lookup, snapshot.Damage, examined.Lookup, examined.Damage)
		}
	}
}
